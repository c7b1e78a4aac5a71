// Listens to the events of `node:test`, in the process that runs the tests.
"use strict";

const EventEmitter = require("events");
const path = require("path");
const { Readable } = require("stream");
const { fileURLToPath } = require("url");
const records = require("./records.cjs");

const EVENTS = new Set(["test:enqueue", "test:start", "test:pass", "test:fail"]);

// The stream of events is not exported, and a reporter cannot be added without naming all others.
function onEvent(listener) {
  const emit = function (type, data) {
    if (EVENTS.has(type) && data && data.nesting !== undefined) listener(type, data);
    return EventEmitter.prototype.emit.apply(this, arguments);
  };
  Object.defineProperty(Readable.prototype, "emit", { value: emit, writable: true, configurable: true });
}

// Returns the outcome that it recorded, if any.
function record(report, file, titles, type, { name, nesting, skip, todo, details }) {
  if (type === "test:start") titles.splice(nesting, Infinity, name);
  if (type !== "test:pass" && type !== "test:fail") return null;
  const { error, type: kind } = details || {};
  if (kind === "suite" && (!error || error.failureType === "subtestsFailed")) return null;
  const identity = report.identify(file, [...titles.slice(0, nesting), name]);
  if (skip === "test name does not match pattern") return null;
  const excuse = [skip, todo].find((value) => value !== undefined && value !== false);
  let [outcome, output] = ["passed", ""];
  if (excuse !== undefined) {
    [outcome, output] = ["skipped", excuse === true ? "" : String(excuse)];
  } else if (type === "test:fail") {
    [outcome, output] = ["failed", records.describeError((error && error.cause) || error)];
  }
  report.write({ ...identity, outcome, output });
  return outcome;
}

// One of the processes that `node --test` starts.
exports.watchFile = (file) => {
  if (!records.wants(file)) process.exit(0);
  records.excludeChildren();
  const [report, titles] = [new records.Report(), []];
  let [anyFailed, output] = [false, ""];
  report.write({ file, test: "", outcome: "unloaded", unfinished: true });
  onEvent((type, data) => {
    if (record(report, file, titles, type, data) === "failed") anyFailed = true;
  });
  process.on("uncaughtExceptionMonitor", (error) => (output = records.describeError(error)));
  process.on("exit", (status) => {
    const unexplained = (status || output) && !anyFailed;
    output = output || `The process ended with status ${status}.`;
    report.write({ file, test: "", outcome: unexplained ? "unloaded" : null, output });
  });
};

// Any other program may turn out to hold tests, or to run files of them.
exports.watchScript = () => {
  const titles = [];
  let report;
  onEvent((type, data) => {
    if (!data.file) return;
    records.excludeChildren();
    report = report || new records.Report();
    const file = data.file.startsWith("file:") ? fileURLToPath(data.file) : data.file;
    if (path.resolve(data.name) !== file) {
      record(report, file, titles, type, data);
    } else if (type === "test:fail") {
      const output = records.describeError(data.details.error);
      report.write({ file, test: "", outcome: "unloaded", output });
    }
  });
};
