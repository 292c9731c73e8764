// Vitest: its options, and a reporter that also narrows its files.
const { emit } = require("./events.cjs");
const { plan, chosen, choose, addOptions, without, hasOption, coverageFolder } = require("./plan.cjs");


/**
 * @typedef {{message: string, stack?: string}} Failure
 * @typedef {{errors(): Failure[]}} Suite
 * @typedef {Suite & {moduleId: string, children: {size: number, allSuites(): Iterable<Suite>}}} Module
 * @typedef {{state?: string, errors?: Failure[], duration?: number, retryCount?: number}} Result
 * @typedef {{fullName: string, module: Module, result(): Result, diagnostic(): Result | undefined}} Test
 * @typedef {{name: string, filepath: string, result?: Result, tasks?: Task[]}} Task
 * @typedef {string[] | {testFiles: string[], typecheckTestFiles: string[]}} Found
 * @typedef {{enabled?: boolean, thresholds?: object}} Coverage
 * @typedef {{bail?: number, shard?: object, coverage: Coverage, dangerouslyIgnoreUnhandledErrors?: boolean}} Config
 * @typedef {{config: {globalSetup?: string[]}, globTestFiles(filters?: string[]): Promise<Found>}} Project
 * @typedef {{config: Config, projects: Project[], coverageProvider?: {options: Coverage}}} Vitest
 */

/** @param {string} main */
function canMeasure(main) {
  return ["v8", "istanbul"].some((provider) => {
    try {
      return require.resolve(`@vitest/coverage-${provider}/package.json`, { paths: [process.cwd(), main] });
    } catch {
      return false;
    }
  });
}

/** @param {Project} project */
function narrow(project) {
  const find = project.globTestFiles.bind(project);
  project.globTestFiles = async (filters) => {
    const found = await find(filters);
    if (Array.isArray(found)) return choose(found);
    return { testFiles: choose(found.testFiles), typecheckTestFiles: choose(found.typecheckTestFiles) };
  };
}

/** @param {"problem" | "broken"} event @param {string} place @param {Failure[]} errors */
function tellErrors(event, place, errors = []) {
  errors.forEach((error) => emit(event, { message: `${place}\n${error.stack ?? error.message}` }));
}

module.exports = class {
  /** @param {string} main */
  static start(main) {
    if (["bench", "list", "init"].includes(process.argv[2])) return;
    emit("joined");
    const measures = plan.coverage && !plan.isListing && canMeasure(main);
    process.argv = process.argv.filter((word) => word !== "--watch");
    if (plan.pattern) process.argv = without(process.argv, ["--testNamePattern", "-t"]);
    if (measures) {
      // Vitest refuses `--coverage` beside the options below it.
      process.argv = without(process.argv, ["--coverage.reportsDirectory"]);
      process.argv = process.argv.filter((word) => !/^--coverage(\.enabled)?(=true)?$/.test(word));
      addOptions(["--coverage.enabled", "--coverage.reporter=lcovonly", "--coverage.reportOnFailure"]);
      addOptions([`--coverage.reportsDirectory=${coverageFolder()}`]);
    }
    addOptions([
      ...plan.args,
      !hasOption(process.argv, ["--watch", "--no-watch"]) && "--watch=false",
      plan.pattern && `--testNamePattern=${plan.pattern}`,
      !hasOption(process.argv, ["--reporter"]) && `--reporter=${plan.verbose ? "verbose" : "default"}`,
      `--reporter=${__filename}`,
    ]);
  }

  /** @type {Config | undefined} */
  config;
  hasFailure = false;
  /** Before version 3, a reporter hears of the results only at the end. */
  isLive = false;

  /** @param {Vitest} vitest */
  onInit({ config, projects, coverageProvider }) {
    this.config = config;
    const { coverage } = config;
    if (coverage.thresholds && (coverage.enabled || plan.coverage)) emit("threshold");
    if (plan.isPart || plan.isListing) {
      delete coverage.thresholds;
      delete coverageProvider?.options.thresholds;
    }
    if (coverage.enabled) emit("undivided", { reason: "the project has Vitest measure coverage" });
    if (config.shard) emit("undivided", { reason: "the script picks a shard of its own" });
    if (projects.some((project) => project.config.globalSetup?.length)) {
      emit("undivided", { reason: "Vitest has a global setup" });
    }
    if (chosen.length > 0 || plan.isListing) {
      Object.assign(config, { passWithNoTests: true });
      projects.forEach(narrow);
    }
  }

  /** @param {string} file @param {string} name @param {Result} result */
  tell(file, name, { state = "", errors = [], duration, retryCount = 0 }) {
    const verdict = state.startsWith("fail") ? "failed" : state.startsWith("pass") ? "passed" : "skipped";
    this.hasFailure ||= verdict === "failed";
    for (let attempt = 0; attempt <= retryCount; attempt++) {
      const isLast = attempt === retryCount;
      const status = isLast ? verdict : "failed";
      const error = status === "failed" ? (errors[attempt] ?? errors.at(-1)) : undefined;
      const why = { message: error?.message, detail: error?.stack };
      emit("result", { file, name, status, ms: isLast ? duration : undefined, retry: attempt > 0, ...why });
    }
  }

  /** @param {Test} test */
  onTestCaseReady(test) {
    emit("started", { file: test.module.moduleId, name: test.fullName });
  }

  /** @param {Test} test */
  onTestCaseResult(test) {
    this.tell(test.module.moduleId, test.fullName, { ...test.diagnostic(), ...test.result() });
  }

  /** @param {Module} module */
  onTestModuleEnd(module) {
    this.isLive = true;
    // A file that has tests did load, so the error is a hook's.
    tellErrors(module.children.size > 0 ? "problem" : "broken", module.moduleId, module.errors());
    for (const suite of module.children.allSuites()) tellErrors("problem", module.moduleId, suite.errors());
  }

  /** @param {object} _ @param {Failure[]} errors */
  onTestRunEnd(_, errors) {
    if (!this.config?.dangerouslyIgnoreUnhandledErrors) tellErrors("problem", "Outside any test:", errors);
    if (this.config?.bail && this.hasFailure) {
      emit("problem", { message: "The runner stopped at a failure, before its last test." });
    }
  }

  /** @param {Task[]} files @param {Failure[]} errors */
  onFinished(files = [], errors = []) {
    if (this.isLive) return;
    for (const file of files) {
      tellErrors(file.tasks?.length ? "problem" : "broken", file.filepath, file.result?.errors);
      file.tasks?.forEach((task) => this.tellTask(file.filepath, task.name, task));
    }
    this.onTestRunEnd(files, errors);
  }

  /** @param {string} file @param {string} name @param {Task} task */
  tellTask(file, name, { tasks, result = {} }) {
    if (!tasks) return this.tell(file, name, result);
    tellErrors("problem", file, result.errors);
    tasks.forEach((task) => this.tellTask(file, `${name} > ${task.name}`, task));
  }
};
