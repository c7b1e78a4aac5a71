// A vitest reporter. Naming it on the command line displaces the project's own, so it restores them.
"use strict";

const path = require("path");
const { pathToFileURL } = require("url");
const records = require("./records.cjs");

const REPORTER = path.join(__dirname, "vitest_reporter.mjs");
let installation, displaced;

function addTo(argv, script) {
  if (!/\/vitest\.mjs$/.test(script) || ["bench", "list", "init"].includes(argv[2])) return;
  installation = path.dirname(script);
  displaced = !argv.some((word) => /^--reporter(=|$)/.test(word));
  const added = [`--reporter=${REPORTER}`];
  if (!argv.includes("--run")) added.push("--run");
  argv.splice(argv.includes("--") ? argv.indexOf("--") : argv.length, 0, ...added);
  records.excludeChildren();
}

async function ownReporters(vitest) {
  const load = (name) => import(pathToFileURL(path.join(installation, "dist", name)));
  const builtIn = (await load("node.js")).ReportersMap || (await load("reporters.js")).ReportersMap;
  const listed = [].concat(((vitest.vite || vitest.server).config.test || {}).reporters || []);
  // From vitest 5 on, these include the command line's, and this one would add itself forever.
  const configured = listed.filter((entry) => [].concat(entry)[0] !== REPORTER);
  const create = async (entry) => {
    const [name, options = {}] = [].concat(entry);
    if (typeof name !== "string") return name;
    const id = name === "html" ? "@vitest/ui/reporter" : name;
    const { runner } = vitest;
    const Kind = builtIn[id] || (await (runner.executeId || runner.import).call(runner, id)).default;
    return new Kind(options);
  };
  return Promise.all((configured.length ? configured : ["default"]).map(create));
}

function narrow(project) {
  const glob = project.globTestFiles.bind(project);
  const keep = (files) => files.filter((file) => records.wants(file));
  project.globTestFiles = async (...details) => {
    const found = await glob(...details);
    if (Array.isArray(found)) return keep(found);
    return { testFiles: keep(found.testFiles), typecheckTestFiles: keep(found.typecheckTestFiles) };
  };
}

function errorsOf({ result }) {
  const describe = (error) => [records.describeError(error), error.diff].filter(Boolean).join("\n");
  return ((result && result.errors) || []).map(describe).join("\n");
}

class Reporter {
  async onInit(vitest) {
    this.vitest = vitest;
    for (const { config } of [vitest, ...vitest.projects]) {
      config.bail = 0;
      config.snapshotOptions.updateSnapshot = "none";
    }
    const pattern = records.namePattern();
    if (pattern) vitest.configOverride.testNamePattern = new RegExp(pattern);
    if (records.only) vitest.projects.forEach(narrow);
    for (const reporter of displaced ? await ownReporters(vitest) : []) {
      vitest.reporters.push(reporter);
      if (reporter.onInit) await reporter.onInit(vitest);
    }
  }

  // Its name up to vitest 3.
  onFinished() {
    this.onTestRunEnd();
  }

  onTestRunEnd() {
    if (this.ended) return;
    this.ended = true;
    const reports = new Map();
    for (const file of this.vitest.state.getFiles()) {
      const run = `${file.projectName} ${Boolean(file.meta && file.meta.typecheck)}`;
      if (!reports.has(run)) reports.set(run, new records.Report());
      const [report, output] = [reports.get(run), errorsOf(file)];
      if (output) report.write({ file: file.filepath, test: "", outcome: "unloaded", output });
      for (const task of output ? [] : file.tasks) this.record(report, file.filepath, task, [], "");
    }
  }

  // `inherited` is the error of a group's hook, for which vitest shows the tests as skipped.
  record(report, file, task, groups, inherited) {
    const titles = [...groups, task.name];
    const output = errorsOf(task) || inherited;
    if (task.type === "suite" && (task.tasks.length || !output)) {
      for (const part of task.tasks) this.record(report, file, part, titles, output);
      return;
    }
    const identity = report.identify(file, titles);
    const state = (task.result || {}).state;
    const pattern = this.vitest.configOverride.testNamePattern || this.vitest.config.testNamePattern;
    if (state === "fail" || inherited) {
      report.write({ ...identity, outcome: "failed", output });
    } else if (state === "pass") {
      report.write({ ...identity, outcome: task.fails ? "skipped" : "passed" });
    } else if (!pattern || titles.join(" ").match(pattern)) {
      const skipped = [state, task.mode].some((word) => word === "skip" || word === "todo");
      report.write({ ...identity, outcome: skipped ? "skipped" : "not_run" });
    }
  }
}

module.exports = { addTo, Reporter };
