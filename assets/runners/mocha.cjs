// Mocha: its options, and a listener beside the project's own reporter.
const { existsSync, realpathSync, statSync } = require("node:fs");
const { createRequire } = require("node:module");
const { emit } = require("./events.cjs");
const { plan, chosen, choose, addOptions } = require("./plan.cjs");

/**
 * @typedef {{title: string, type?: string, file?: string, duration?: number, ctx?: {currentTest?: Test},
 *   fullTitle(): string, currentRetry?(): number}} Test
 * @typedef {{file?: string, suites: Suite[], tests: Test[], bail(): boolean,
 *   eachTest(visit: (test: Test) => void): void}} Suite
 * @typedef {{suite: Suite, failures: number, _grep?: RegExp, _invert?: boolean,
 *   on(event: string, listener: (test: Test, error?: Error) => void): void}} Runner
 * @typedef {{failZero?: boolean, reporter?: string}} Options
 * @typedef {{options: Options, files: string[], _reporter: new (runner: Runner, options: Options) => object}} Mocha
 */

const STATUSES = { pass: "passed", fail: "failed", retry: "failed", pending: "skipped" };
const isNarrowed = chosen.length > 0 || plan.isListing;
/** A named file need not be among those of the script, unless it is meant for another runner. */
const named = plan.isCompound || plan.paths.length === 0 ? [] : chosen.filter((path) => statSync(path).isFile());

/** @param {Mocha} mocha */
function addNamed(mocha) {
  const own = new Set(mocha.files.map((file) => realpathSync(file)));
  mocha.files.push(...named.filter((file) => !own.has(file)));
}

/** Every file has been loaded, so the root hooks of those that do not run still hold. @param {Suite} root */
function narrow(root) {
  const files = [...root.suites, ...root.tests].flatMap((part) => part.file ?? []);
  const kept = new Set(choose([...new Set(files)]));
  root.suites = root.suites.filter((suite) => kept.has(suite.file ?? ""));
  root.tests = root.tests.filter((test) => kept.has(test.file ?? ""));
}

/** Mocha says nothing of the tests behind a failed hook. @param {Runner} runner @param {Set<Test>} told */
function tellLeftOut(runner, told) {
  runner.suite.eachTest((test) => {
    const isAskedFor = (test.fullTitle().search(runner._grep ?? /^/) >= 0) !== Boolean(runner._invert);
    if (told.has(test) || !isAskedFor) return;
    emit("result", { file: test.file, name: test.fullTitle(), status: "skipped", message: "a hook failed before it" });
  });
}

/** @param {Runner} runner */
function follow(runner) {
  /** @type {Set<Test>} */
  const told = new Set();
  let hasHookFailed = false;
  emit("began");
  if (isNarrowed) runner.on("start", () => narrow(runner.suite));
  runner.on("test", (test) => emit("started", { file: test.file, name: test.fullTitle() }));
  for (const [event, status] of Object.entries(STATUSES)) {
    runner.on(event, (source, error) => {
      // A hook that fails does so for the test that it was run for.
      const test = (source.title.startsWith('"before each"') && source.ctx?.currentTest) || source;
      hasHookFailed ||= source.type === "hook" && event === "fail";
      // A test that fails after its end, as by calling `done` twice, is still one test.
      const retry = told.has(test) || (test.currentRetry?.() ?? 0) > 0;
      told.add(test);
      const why = { message: error?.message, detail: error?.stack };
      emit("result", { file: test.file, name: test.fullTitle(), status, ms: test.duration, retry, ...why });
    });
  }
  runner.on("end", () => {
    if (runner.failures > 0 && runner.suite.bail()) return;
    if (hasHookFailed) tellLeftOut(runner, told);
    emit("ended");
  });
}

/** Mocha may move to a second process, so this is called through its option `--require`. */
exports.listen = () => {
  const loaded = createRequire(require.resolve(process.argv[1]))("mocha");
  const { prototype } = loaded.default ?? loaded;
  const { run, loadFilesAsync } = prototype;
  /** @this {Mocha} @param {unknown[]} args */
  prototype.loadFilesAsync = function (...args) {
    prototype.loadFilesAsync = loadFilesAsync;
    addNamed(this);
    return loadFilesAsync.apply(this, args);
  };
  /** @this {Mocha} @param {unknown[]} args */
  prototype.run = function (...args) {
    // Any later Mocha is one that the tests themselves run.
    prototype.run = run;
    addNamed(this);
    emit("joined", { printsTap: /tap/i.test(this._reporter.name) });
    if (isNarrowed) this.options.failZero = false;
    this._reporter = new Proxy(this._reporter, {
      construct(Reporter, [runner, options]) {
        follow(runner);
        return new Reporter(runner, options);
      },
    });
    return run.apply(this, args);
  };
};

exports.start = () => {
  process.argv = process.argv.filter((word) => word !== "--watch" && !(isNarrowed && /^(-p|--parallel)$/.test(word)));
  addOptions([
    ...plan.args,
    plan.pattern && `--grep=${plan.pattern}`,
    // In parallel mode, the files are loaded where they cannot be narrowed.
    isNarrowed ? "--no-parallel" : plan.parallel && "--parallel",
    // `--spec` would take the place of Mocha's usual folder, and of the root hooks in it.
    ...(existsSync("test") ? [] : named.map((file) => `--spec=${file}`)),
    `--require=${require.resolve("./mocha-listen.cjs")}`,
  ]);
};
