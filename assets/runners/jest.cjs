// Jest: its options, and a reporter.
const { join } = require("node:path");
const { emit } = require("./events.cjs");
const { plan, chosen, addOptions, without, hasOption, coverageFolder } = require("./plan.cjs");

/**
 * @typedef {{path: string}} File
 * @typedef {{fullName: string, status: string, duration?: number, failureMessages: string[],
 *   invocations?: number, retryReasons?: string[]}} Case
 * @typedef {{collectCoverage: boolean, coverageThreshold?: Record<string, object>, globalSetup?: string,
 *   shard?: object}} Config
 */

module.exports = class {
  static start() {
    emit("joined");
    const isNarrowed = chosen.length > 0 || plan.isListing;
    const measures = plan.coverage && !plan.isListing;
    if (plan.pattern) process.argv = without(process.argv, ["--testNamePattern", "-t"]);
    if (measures) process.argv = without(process.argv, ["--coverageDirectory"]);
    addOptions([
      ...plan.args,
      "--watch=false",
      "--watchAll=false",
      plan.verbose && "--verbose",
      plan.pattern && `--testNamePattern=${plan.pattern}`,
      ...(isNarrowed ? [`--filter=${join(__dirname, "jest-filter.cjs")}`, "--passWithNoTests"] : []),
      ...(measures ? ["--coverage", "--coverageReporters=lcovonly", `--coverageDirectory=${coverageFolder()}`] : []),
      !hasOption(process.argv, ["--reporters"]) && "--reporters=default",
      `--reporters=${__filename}`,
    ]);
  }

  /** The files whose tests were told one by one. @type {Set<string>} */
  live = new Set();
  filesDone = 0;

  /** @param {Config} config */
  constructor(config) {
    const thresholds = config.coverageThreshold ?? {};
    const groups = Object.keys(thresholds);
    if (groups.length > 0 && (config.collectCoverage || plan.coverage)) emit("threshold");
    if (plan.isPart) groups.forEach((group) => delete thresholds[group]);
    if (config.collectCoverage) emit("undivided", { reason: "the project has Jest measure coverage" });
    if (config.globalSetup) emit("undivided", { reason: "Jest has a global setup" });
    if (config.shard) emit("undivided", { reason: "the script picks a shard of its own" });
  }

  onRunStart() {
    // The filter has listed the files, and all that is left is to report coverage of nothing.
    if (plan.isListing) process.exit(0);
    emit("began");
  }

  /** @param {object} _ @param {{numTotalTestSuites: number}} run */
  onRunComplete(_, run) {
    if (this.filesDone >= run.numTotalTestSuites) emit("ended");
  }

  /** @param {File} file @param {Case} test */
  tell({ path: file }, test) {
    const name = test.fullName;
    const earlier = (test.invocations ?? 1) - 1;
    for (let attempt = 0; attempt < earlier; attempt++) {
      const detail = test.retryReasons?.[attempt];
      emit("result", { file, name, status: "failed", detail, retry: attempt > 0 });
    }
    const status = ["passed", "failed"].includes(test.status) ? test.status : "skipped";
    const detail = test.failureMessages.join("\n");
    // Jest reports a failed `beforeAll` as a failure of each test behind it.
    const isInHook = /at (async )?_callCircusHook .*\n\s*at (async )?_runTestsForDescribeBlock/.test(detail);
    if (isInHook) emit("problem", { message: `A beforeAll hook failed in ${file}` });
    emit("result", { file, name, status, ms: test.duration, detail, retry: earlier > 0 });
  }

  /** @param {File} file @param {{fullName: string}} test */
  onTestCaseStart(file, test) {
    emit("started", { file: file.path, name: test.fullName });
  }

  /** @param {File} file @param {Case} test */
  onTestCaseResult(file, test) {
    // Whether a failure is retried is known only when its file is done.
    if (test.status === "passed") {
      this.live.add(file.path);
      this.tell(file, test);
    }
  }

  /** @param {File} file @param {{testResults: Case[], testExecError?: object, failureMessage?: string}} result */
  onTestResult(file, result) {
    const wasLive = this.live.delete(file.path);
    for (const test of result.testResults) {
      if (!wasLive || test.status !== "passed") this.tell(file, test);
    }
    this.filesDone++;
    if (!result.testExecError) return;
    const message = `${file.path}\n${result.failureMessage}`;
    // A file whose hook failed, or whose worker died, did load.
    const hasLoaded = wasLive || result.testResults.length > 0 || /jest worker/i.test(message);
    emit(hasLoaded ? "problem" : "broken", { message });
  }
};
