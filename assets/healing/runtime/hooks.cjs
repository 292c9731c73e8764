// Waits until the process loads Playwright or cucumber-js.
"use strict";
const Module = require("node:module");
const path = require("node:path");
const runners = require("./runners.cjs");
const session = require("./session.cjs");

const OLDEST_MINOR = 53;

/** @param {any} playwright @param {string} file */
function onPlaywright(playwright, file) {
  const { version } = require(path.join(path.dirname(file), "package.json"));
  const [major, minor] = version.split(".").map(Number);
  const unsupported = () =>
    session.notice(
      `Playwright ${version} is not supported (1.${OLDEST_MINOR} or a later 1.x is); ` +
        "the tests run without healing",
    );
  if (major !== 1 || minor < OLDEST_MINOR || !playwright._instrumentation) return unsupported();
  if (session.plan.mode === "observe") return;
  playwright._instrumentation.addListener({
    /** @param {import("playwright-core").BrowserContext} context */
    runAfterCreateBrowserContext: async (context) => require("./patch.cjs").watch(context, unsupported),
  });
}

/** @type {[RegExp, (exports: any, file: string) => any][]} A hook may return other exports. */
const HOOKS = [
  [/playwright-core.index\.js$/, onPlaywright],
  [/playwright.lib.(common.)?globals\.js$/, runners.onPlaywrightTest],
  [/cucumber.lib.runtime.test_case_runner\.js$/, runners.onCucumberScenario],
  [/cucumber.lib.time\.js$/, runners.onCucumberTime],
];

const modules = /** @type {{ load: import("./types").Method }} */ (/** @type {unknown} */ (Module.prototype));
const load = modules.load;
modules.load = function (/** @type {string} */ file) {
  load.call(this, file);
  const hook = HOOKS.find(([pattern]) => pattern.test(file))?.[1];
  if (hook) this.exports = hook(this.exports, file) ?? this.exports;
};
runners.rememberCucumberOptions();
