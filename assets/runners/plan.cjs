// What testdeck asks of this pass, and the means to tell a runner of it.
const { existsSync, readFileSync, realpathSync } = require("node:fs");
const { dirname, join, resolve } = require("node:path");
const { emit } = require("./events.cjs");

/**
 * `Selection` in src/automated/runners/plan.rs says what these mean.
 * @type {{dir: string, paths: string[], units: string[], pattern: string | null, args: string[],
 *   isListing: boolean, isPart: boolean, isCompound: boolean, coverage: boolean, parallel: boolean,
 *   verbose: boolean}}
 */
const plan = JSON.parse(readFileSync(join(__dirname, "plan.json"), "utf8"));

/** @param {string} path */
function real(path) {
  return existsSync(path) ? realpathSync(path) : resolve(path);
}

/** The files and folders to run. With none, all are. */
const chosen = (plan.units.length > 0 ? plan.units : plan.paths).map((path) => real(resolve(plan.dir, path)));
const chosenSet = new Set(chosen);

/** @param {string} file */
function isChosen(file) {
  for (let path = real(file); path !== dirname(path); path = dirname(path)) {
    if (chosenSet.has(path)) return true;
  }
  return chosen.length === 0;
}

/**
 * Of the files that a runner would run, those that it is to run. A listing runs none.
 * @param {string[]} files
 */
function choose(files) {
  const kept = files.filter(isChosen);
  if (!plan.isListing) return kept;
  emit("listed", { units: kept });
  return [];
}

/**
 * Options go behind the script's own words, where they cannot take one of those for their value.
 * @param {(string | false | null)[]} options
 */
function addOptions(options) {
  const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
  process.argv.splice(end, 0, ...options.filter((option) => typeof option === "string"));
}

/**
 * The words without the options of these names, each of which is known to take one value.
 * @param {string[]} words @param {string[]} names
 */
function without(words, names) {
  return words.filter((word, at) => !names.includes(word.split("=")[0]) && !names.includes(words[at - 1]));
}

/** @param {string[]} words @param {string[]} names */
function hasOption(words, names) {
  return words.some((word) => names.includes(word.split("=")[0]));
}

/** A script may start several runners, so each has a folder of its own for its `lcov.info`. */
function coverageFolder() {
  const folder = join(__dirname, `measured-${process.pid}`);
  emit("coverage", { file: join(folder, "lcov.info"), base: process.cwd() });
  return folder;
}

module.exports = { plan, chosen, isChosen, choose, addOptions, without, hasOption, coverageFolder };
