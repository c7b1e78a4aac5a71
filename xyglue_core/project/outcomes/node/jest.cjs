// A jest reporter, added to the settings as jest reads them, so that the project's own stay.
"use strict";

const Module = require("module");
const records = require("./records.cjs");

const OUTCOMES = { passed: "passed", failed: "failed" };

class Reporter {
  constructor({ testNamePattern }) {
    this.selected = new RegExp(testNamePattern || "", "i");
    this.reports = new Map();
  }

  // Several projects may run the same file.
  reportFor({ context }) {
    if (!this.reports.has(context)) this.reports.set(context, new records.Report());
    return this.reports.get(context);
  }

  onTestStart(test) {
    this.reportFor(test).write({ file: test.path, test: "", outcome: "unloaded", unfinished: true });
  }

  onTestResult(test, { testExecError, failureMessage, testResults }) {
    const [report, file] = [this.reportFor(test), test.path];
    const output = testExecError && records.withoutForeignFrames(failureMessage || "");
    report.write({ file, test: "", outcome: testExecError ? "unloaded" : null, output });
    for (const result of testResults) {
      const identity = report.identify(file, [...result.ancestorTitles, result.title]);
      let outcome = OUTCOMES[result.status] || "skipped";
      if (outcome === "skipped" && !this.selected.test(result.fullName)) continue;
      if (outcome === "passed" && result.failing) outcome = "skipped";
      const output = records.withoutForeignFrames(result.failureMessages.join("\n"));
      report.write({ ...identity, outcome, output });
    }
  }
}

function adjust({ globalConfig, configs, ...rest }) {
  records.excludeChildren();
  const reporters = [...(globalConfig.reporters || [["default", {}]]), [__filename, {}]];
  const testNamePattern = records.namePattern() || globalConfig.testNamePattern;
  const settled = { bail: 0, updateSnapshot: "none" };
  if (records.only) {
    const others = `^(?!(?:${Object.keys(records.only).map(records.escape).join("|")})$)`;
    configs = configs.map((config) => ({
      ...config,
      testPathIgnorePatterns: [...config.testPathIgnorePatterns, others],
    }));
  }
  globalConfig = Object.freeze({ ...globalConfig, ...settled, reporters, testNamePattern });
  return { ...rest, globalConfig, configs };
}

Reporter.watch = () => {
  const load = Module._load;
  Module._load = function (request, parent) {
    const loaded = load.apply(this, arguments);
    if (request !== "jest-config" || !/\/@jest\/core\//.test(parent && parent.filename)) {
      return loaded;
    }
    const readConfigs = (argv, ...details) => {
      Object.assign(argv, { watch: false, watchAll: false });
      const read = loaded.readConfigs(argv, ...details);
      return read.then ? read.then(adjust) : adjust(read);
    };
    return Object.create(loaded, { readConfigs: { value: readConfigs } });
  };
};

module.exports = Reporter;
