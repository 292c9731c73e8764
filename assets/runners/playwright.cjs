// Playwright Test: its options, and a reporter.
const { createRequire } = require("node:module");
const { sep } = require("node:path");
const { emit } = require("./events.cjs");
const { plan, chosen, addOptions } = require("./plan.cjs");

/**
 * @typedef {{message?: string, stack?: string, location?: {file: string, line: number}}} Failure
 * @typedef {{type: string, location: {file: string}, parent?: Suite}} Suite
 * @typedef {{location: {file: string}, parent: Suite, expectedStatus: string, titlePath(): string[]}} Test
 */

/** The file that Playwright loaded, which is not the test's own where a helper declares it. @param {Test} test */
function unitOf(test) {
  let suite = test.parent;
  while (suite.parent && suite.type !== "file") suite = suite.parent;
  return (suite.location ?? test.location).file;
}

/**
 * Playwright runs the files that match any of its filters, so ours is made part of each of the script's.
 * @param {string[]} filters
 */
function narrowed(filters) {
  // On Windows, Playwright tries a filter on the path with slashes too.
  const paths = chosen.map((path) => path.replaceAll(sep, "/").replace(/[^\w/]/g, "\\$&"));
  const ours = `^(?=(?:${paths.join("|")})(?:/|$))`;
  if (filters.length === 0) return [`/${ours}/`];
  return filters.map((filter) => {
    const [, theirs, line] = /^(.*?)((?::\d+){0,2})$/s.exec(filter) ?? [];
    const [, source, flags] = /^\/(.*)\/([gi]*)$/.exec(theirs) ?? ["", theirs, "i"];
    return `/${ours}.*(?:${source})/${flags}${line}`;
  });
}

/** @param {Test} test */
function about(test) {
  const [, project, , ...titles] = test.titlePath();
  const name = titles.join(" › ") + (project ? ` [${project}]` : "");
  return { file: unitOf(test), name };
}

module.exports = class {
  /** @param {string} main */
  static start(main) {
    if (process.argv[2] !== "test") return;
    emit("joined");
    addOptions([
      ...plan.args,
      plan.pattern && `--grep=${plan.pattern}`,
      plan.isListing ? "--list" : plan.parallel && "--fully-parallel",
      (plan.isPart || plan.isListing) && "--pass-with-no-tests",
      `--reporter=list,${__filename}`,
    ]);
    if (chosen.length === 0) return;
    // Its own parser knows which of the script's words are filters.
    const { program } = createRequire(main)("playwright/lib/program");
    /** @type {(program: object, command: {processedArgs: string[][]}) => void} */
    const narrow = (_, command) => {
      command.processedArgs[0] = narrowed(command.processedArgs[0]);
    };
    program.hook("preAction", narrow);
  }

  printsToStdio() {
    return false;
  }

  /** @param {object} _ @param {{allTests(): Test[]}} suite */
  onBegin(_, suite) {
    const tests = suite.allTests();
    if (plan.isListing) emit("listed", { units: [...new Set(tests.map(unitOf))] });
    else emit("collected", { total: tests.length });
  }

  /** @param {Test} test */
  onTestBegin(test) {
    emit("started", about(test));
  }

  /** @param {Test} test @param {{status: string, duration: number, retry: number, error?: Failure}} result */
  onTestEnd(test, { status, duration, retry, error }) {
    if (status === "interrupted") return;
    const verdict = status === "skipped" ? status : status === test.expectedStatus ? "passed" : "failed";
    const why = { message: error?.message, detail: error?.stack, location: error?.location };
    emit("result", { ...about(test), status: verdict, ms: duration, retry: retry > 0, ...why });
  }

  /** @param {Failure} error */
  onError(error) {
    emit(error.location ? "broken" : "problem", { message: error.stack ?? error.message });
  }
};
