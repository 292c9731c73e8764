// Loaded by every Node.js process of the project's own command. Where the process is a test runner,
// that runner's module adds its reporter and narrows its files. The script itself is never rewritten.
const { basename, delimiter, join, sep } = require("node:path");
const { isMainThread } = require("node:worker_threads");

/** The main file of each runner, and its module. @type {[RegExp, string][]} */
const RUNNERS = [
  [/\/jest(-cli)?\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/, "./jest.cjs"],
  [/\/vitest\/vitest\.mjs$/, "./vitest.cjs"],
  [/\/mocha\/bin\/_?mocha(\.js)?$/, "./mocha.cjs"],
  [/\/(@playwright\/test|playwright)\/cli\.js$/, "./playwright.cjs"],
];
const COVERAGE_TOOLS = /\/(c8|nyc)\/bin\/\1\.js$/;
const OTHER_RUNNERS = /\/node_modules\/(ava|tap|tape|jasmine|uvu|karma|qunit|@cucumber\/cucumber)\//;
const YARN = /^yarn(pkg|-[\d.]+)?(\.c?js)?$/;

/** Tests get the environment that the script gave them, and runners that they start are not ours. */
function leaveEnvironment() {
  const { env } = process;
  const folders = (env.PATH ?? "").split(delimiter);
  env.PATH = folders.filter((folder) => folder !== join(__dirname, "bin")).join(delimiter);
  env.NODE_OPTIONS = (env.NODE_OPTIONS ?? "").replaceAll(`--require ${JSON.stringify(__filename)}`, "").trim();
  if (!env.NODE_OPTIONS) delete env.NODE_OPTIONS;
}

function mainFile() {
  try {
    return require.resolve(process.argv[1]);
  } catch {
    // Code that was given with --eval has no file.
    return "";
  }
}

function enter() {
  const main = mainFile();
  const path = main.replaceAll(sep, "/");
  const runner = process.execArgv.includes("--test") ? "./node.cjs" : RUNNERS.find(([file]) => file.test(path))?.[1];
  if (runner) {
    leaveEnvironment();
    require(runner).start(main);
  } else if (COVERAGE_TOOLS.test(path)) {
    require("./thresholds.cjs").start();
  } else if (OTHER_RUNNERS.test(path) || process.env.NODE_TEST_CONTEXT) {
    leaveEnvironment();
  } else if (YARN.test(basename(main)) && process.platform !== "win32") {
    // Yarn puts a `node` of its own first on the PATH, which starts whatever this names.
    // On Windows ours is a script, which Node.js cannot start in its own place.
    process.execPath = join(__dirname, "bin", "node");
  }
}

if (isMainThread) enter();
