// Paths are relative to the repository, from where .ci/lint runs.
import js from "@eslint/js";
import globals from "globals";

export default [
    js.configs.recommended,
    {rules: {"eqeqeq": "error", "no-var": "error", "prefer-const": "error"}},
    {rules: {"no-unused-vars": ["error", {caughtErrors: "none"}]}},
    {files: ["export/**/*.js"], languageOptions: {sourceType: "module", globals: globals.browser}},
    {files: ["tests/**/*.js"], languageOptions: {sourceType: "commonjs", globals: globals.node}},
    // Some of their functions run in the page.
    {files: ["tests/browser/*.js"], languageOptions: {globals: globals.browser}},
];
