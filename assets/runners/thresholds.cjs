// Keeps c8 and nyc from holding a part of the tests to a threshold that is meant for all of them.
const { emit } = require("./events.cjs");
const { plan } = require("./plan.cjs");

exports.start = () => {
  if (!plan.isPart && !plan.isListing) return;
  const words = process.argv.slice(2);
  /** @param {string} word */
  const isCheck = (word) => /^--(check-coverage|100)(=|$)/.test(word);
  if (words[0] === "check-coverage" || words.some(isCheck)) emit("threshold");
  if (words[0] === "check-coverage") process.exit(0);

  const kept = words.filter((word, at) => !isCheck(word) && !(word === "true" && isCheck(words[at - 1])));
  process.argv.splice(2, Infinity, "--check-coverage=false", "--100=false", ...kept);
};
