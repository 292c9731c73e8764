// `node --test`: its options, and a reporter.
const { spawnSync } = require("node:child_process");
const { mkdirSync, readFileSync, statSync } = require("node:fs");
const { join, resolve } = require("node:path");
const { pathToFileURL } = require("node:url");
const { emit } = require("./events.cjs");
const { plan, chosen, isChosen, without, hasOption, coverageFolder } = require("./plan.cjs");

/**
 * @typedef {Error & {cause?: Error, failureType?: string, exitCode?: number}} Failure
 * @typedef {{name: string, nesting: number, file?: string, skip?: unknown, todo?: unknown, message?: string,
 *   details?: {duration_ms: number, type?: string, error?: Failure}}} Data
 */

const THRESHOLDS = ["lines", "branches", "functions"].map((measure) => `--test-coverage-${measure}`);

/** A file appears as a test of its own if it has none, or does not load. @param {Data} data */
function isWholeFile({ name, nesting, file }) {
  return nesting === 0 && resolve(name) === file;
}

/**
 * Node counts a file without tests as one that passed. By itself, that makes a run green only if
 * the file is a script of assertions.
 * @param {string} file @param {boolean} haveTestsRun
 */
function countsAsTest(file, haveTestsRun) {
  if (plan.isListing || plan.pattern || !isChosen(file)) return false;
  const source = readFileSync(file, "utf8");
  const isScript = source.includes("assert") && !source.includes("node:test");
  return isScript || (plan.paths.length === 0 && (haveTestsRun || plan.units.length > 0));
}

/** @param {AsyncIterable<{type: string, data: Data}>} events */
async function* report(events) {
  /** @type {string[]} */
  const titles = [];
  const files = new Set();
  const loaded = new Set();
  const withoutTests = [];
  let printed = "";
  for await (const { type, data } of events) {
    if (type === "test:enqueue" && isWholeFile(data)) files.add(data.file);
    if (type === "test:stderr") printed = (printed + data.message).slice(-4000);
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;

    const { file = "", details } = data;
    const cause = details?.error?.cause ?? details?.error;
    const name = titles.slice(0, data.nesting + 1).join(" › ");
    const status = data.skip || data.todo ? "skipped" : type === "test:pass" ? "passed" : "failed";
    if (isWholeFile(data) && status === "passed") {
      withoutTests.push({ file, name: "(the whole file)", status, ms: details?.duration_ms });
    } else if (isWholeFile(data)) {
      emit(loaded.has(file) ? "problem" : "broken", { message: `${file}\n${printed || cause?.stack}` });
    } else if (details?.type !== "suite") {
      loaded.add(file);
      // Where a helper declares the test, Node does not say which file it ran for it.
      const about = { file, name, hasNoUnit: files.size > 0 && !files.has(file) };
      emit("result", { ...about, status, ms: details?.duration_ms, message: cause?.message, detail: cause?.stack });
    } else if (status === "failed" && details.error?.failureType !== "subtestsFailed") {
      emit("problem", { message: `${file}: ${name}\n${cause?.stack ?? cause}` });
    }
  }
  withoutTests.filter(({ file }) => countsAsTest(file, loaded.size > 0)).forEach((test) => emit("result", test));
  yield "";
}

/** Each reporter needs a destination once there are two. @param {string[]} theirs */
function reporters(theirs) {
  /** @param {string} name @param {string} destination */
  const pair = (name, destination) => [`--test-reporter=${name}`, `--test-reporter-destination=${destination}`];
  const options = [];
  if (!hasOption(theirs, ["--test-reporter"])) options.push("--test-reporter=spec");
  if (!hasOption(theirs, ["--test-reporter-destination"])) options.push("--test-reporter-destination=stdout");
  if (plan.coverage && !plan.isListing) {
    const folder = coverageFolder();
    mkdirSync(folder);
    options.push("--experimental-test-coverage", ...pair("lcov", join(folder, "lcov.info")));
  }
  return [...options, ...pair(pathToFileURL(__filename).href, "stdout")];
}

/** Node has read its options by now, and told them from its files, so it is started again with ours. */
report.start = () => {
  const given = [...(process.env.NODE_OPTIONS ?? "").split(" "), ...process.execArgv];
  emit("joined", { printsTap: hasOption(given, ["--test-reporter"]) });
  if (hasOption(given, THRESHOLDS)) emit("threshold");
  if (hasOption(given, ["--test-shard"])) emit("undivided", { reason: "the script picks a shard of its own" });
  if (hasOption(given, ["--test-global-setup"])) emit("undivided", { reason: "Node has a global setup" });

  const theirs = process.execArgv.filter((word) => word !== "--watch");
  const options = [
    `--require=${join(__dirname, "node-file.cjs")}`,
    ...(plan.isPart || plan.isListing ? without(theirs, THRESHOLDS) : theirs),
    ...reporters(given),
    ...(plan.pattern ? [`--test-name-pattern=${plan.pattern}`] : []),
    ...plan.args,
  ];
  // Otherwise each file that is not chosen is started, and ends at once. Node 22 takes names for globs.
  const isPlainFile = (/** @type {string} */ path) => !/[*?[\]{}()]/.test(path) && statSync(path).isFile();
  const canName = !plan.isCompound && chosen.length > 0 && chosen.every(isPlainFile);
  const files = canName ? chosen : process.argv.slice(1);
  const { status } = spawnSync(process.execPath, [...options, ...files], { stdio: "inherit" });
  process.exit(status ?? 1);
};

module.exports = report;
