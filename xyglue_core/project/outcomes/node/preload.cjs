// Loaded when any Node starts. Finds out which runner this process is, if any.
"use strict";

function watch() {
  const fs = require("fs");
  let script = null;
  try {
    fs.accessSync(`${process.env.XYGLUE_WATCH}/reports`, fs.constants.W_OK);
  } catch (_) {
    return;
  }
  try {
    if (process._eval === undefined) script = require.resolve(process.argv[1]);
  } catch (_) {
    // The program comes on standard input, or Node is about to say that there is no such file.
  }
  const [, root, runner] = /^(.*\/node_modules\/(mocha|vitest))\//.exec(script) || [];
  const isolated = !process.execArgv.join("=").includes("test-isolation=none");
  if (runner === "mocha") {
    require("./mocha.cjs")(root);
  } else if (runner === "vitest") {
    require("./vitest.cjs").addTo(process.argv, script);
  } else if (process.env.NODE_TEST_CONTEXT && script) {
    require("./node_test.cjs").watchFile(script);
  } else if (!process.execArgv.includes("--test") || !isolated) {
    require("./jest.cjs").watch();
    require("./node_test.cjs").watchScript();
    if (!/\/node_modules\//.test(script)) require("./exits.cjs")(script);
  }
}

if (process.env.XYGLUE_WATCH && require("worker_threads").isMainThread) watch();
