import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  { files: ["assets/reports/*.js", "assets/demo/site/*.js", "assets/{replay,shop}/*.js", "benches/*/*.js", "tests/playwright/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["{assets,tests}/healing/**/*.{cjs,mjs}"], languageOptions: { globals: globals.node } },
  { files: ["assets/{runners,sandbox}/*.cjs", "tests/{migration,projects}/**/*.{js,mjs}"], languageOptions: { globals: globals.node } },
  { files: ["assets/healing/runtime/capture.cjs"], languageOptions: { globals: globals.browser } },
  { files: ["assets/helix/*.cjs"], languageOptions: { globals: globals.node } },
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts"] })),
];
