// Run from the repository's root with --config, so that it reaches the console's source too.
import js from "@eslint/js";
import globals from "globals";

const consoleSource = ["**/bridge/web/console/assets/**"];

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-shadow": "error", "prefer-const": "error" } },
  { ignores: consoleSource, languageOptions: { globals: globals.nodeBuiltin } },
  // The console's tests have functions that run in the page.
  { files: [...consoleSource, "**/console/*.js"], languageOptions: { globals: globals.browser } },
];
