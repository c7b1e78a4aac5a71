// Listens to mocha's runner, in its own process or in each of its parallel workers.
"use strict";

const fs = require("fs");
const path = require("path");
const records = require("./records.cjs");

function testsIn(suite) {
  return [].concat(suite.tests, ...suite.suites.map(testsIn));
}

function eachSuite(suite, visit) {
  visit(suite);
  for (const inner of suite.suites) eachSuite(inner, visit);
}

// One file that cannot load would end the run. It becomes a failing test instead.
function loadOneByOne(Mocha, report) {
  const load = Mocha.prototype.loadFilesAsync;
  Mocha.prototype.loadFilesAsync = async function (...details) {
    const files = this.files;
    for (const name of files) {
      const whole = { file: path.resolve(name), test: "" };
      // Other files are loaded even where few tests are wanted: they may hold hooks for all.
      report.write({ ...whole, outcome: "unloaded", unfinished: true });
      this.files = [name];
      try {
        await load.apply(this, details);
        report.write({ ...whole, outcome: null });
      } catch (error) {
        report.write({ ...whole, outcome: "unloaded", output: records.describeError(error) });
        const standIn = new Mocha.Test(path.relative(".", name), () => Promise.reject(error));
        this.suite.addTest(Object.assign(standIn, { isStandIn: true }));
        this.hasUnloaded = true;
      }
    }
    this.files = files;
  };
}

function listen(mocha, report, start) {
  const identities = new Map();
  const settled = new Map();
  // A test that is tried again is a copy of the first.
  const original = (test) => (test._retriedTest ? original(test._retriedTest) : test);
  const identify = (test) => {
    if (!identities.has(test)) {
      identities.set(test, report.identify(path.resolve(test.file || "."), test.titlePath()));
    }
    return identities.get(test);
  };
  const record = (test, outcome, details) => {
    test = original(test);
    if (test.isStandIn || settled.get(test) === "failed") return;
    if (outcome !== "not_run" && !(details && details.unfinished)) settled.set(test, outcome);
    report.write({ ...identify(test), outcome, ...details });
  };

  const { grep, invert } = mocha.options;
  const matches = (test) => !grep || (test.fullTitle().search(grep) >= 0) !== Boolean(invert);
  const wanted = (test) => test.isStandIn || records.wants(identify(test).file, identify(test).test);
  eachSuite(mocha.suite, (suite) => {
    suite.bail(false);
    suite.tests = suite.tests.filter(wanted);
  });
  for (const test of testsIn(mocha.suite).filter(matches)) record(test, "not_run");

  return start()
    .on("test", (test) => record(test, "failed", { unfinished: true }))
    .on("pass", (test) => record(test, "passed"))
    .on("pending", (test) => record(test, "skipped"))
    .on("fail", (failed, error) => {
      let tests = [failed];
      if (failed.type === "hook") {
        const within = testsIn(failed.parent).filter(matches);
        const waiting = within.filter((test) => !settled.has(test) && !test.isPending());
        tests = waiting.length ? waiting : within.slice(-1);
      }
      const output = records.describeError(error);
      for (const test of tests) if (test.type === "test") record(test, "failed", { output });
    });
}

module.exports = (installation) => {
  const main = ["lib/mocha.cjs", "lib/mocha.js"].map((name) => path.join(installation, name));
  if (!main.some(fs.existsSync)) return;
  const Mocha = require(main.find(fs.existsSync));
  const report = new records.Report();
  process.argv = process.argv.filter((word) => word !== "--watch" && word !== "-w");
  if (Mocha.prototype.loadFilesAsync) loadOneByOne(Mocha, report);
  const run = Mocha.prototype.run;
  Mocha.prototype.run = function (done) {
    if (this.options.parallel && !this.isWorker) return run.call(this, done);
    records.excludeChildren();
    // --grep or `.only` may leave out the test that stands for a file.
    const finish = (failures) => done(failures || (this.hasUnloaded && !this.isWorker ? 1 : 0));
    return listen(this, report, () => run.call(this, done && finish));
  };
};
