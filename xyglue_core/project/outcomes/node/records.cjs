// Writes the records that ../records.py reads.
"use strict";

// Taken now, because tests replace them with mocks.
const { openSync, writeSync, existsSync, readFileSync } = require("fs");
const { stringify } = JSON;
const { inspect } = require("util");

const scratch = process.env.XYGLUE_WATCH;
const selection = `${scratch}/only.json`;
const only = existsSync(selection) ? JSON.parse(readFileSync(selection, "utf8")) : null;

class Report {
  constructor() {
    const name = `${process.pid}-${process.hrtime().join("")}-${Math.random()}`;
    this.descriptor = openSync(`${scratch}/reports/${name}.jsonl`, "a");
    this.seen = new Map();
  }

  write(record) {
    writeSync(this.descriptor, `${stringify(record)}\n`);
  }

  // Call it once for each test, in the order of the file, so that namesakes keep their numbers.
  identify(file, titles) {
    const name = titles.map((title) => title || "unnamed").join(" > ");
    const count = (this.seen.get(`${file}::${name}`) || 0) + 1;
    this.seen.set(`${file}::${name}`, count);
    return { file, test: count > 1 ? `${name} #${count}` : name, title: titles[titles.length - 1] };
  }
}

// A runner that one of the tests starts is that test's own business.
function excludeChildren() {
  delete process.env.XYGLUE_WATCH;
}

function wants(file, test) {
  if (!only) return true;
  const tests = only[file];
  return Boolean(tests) && (test === undefined || tests.includes("") || tests.includes(test));
}

function escape(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

// For runners that select by the titles joined with spaces. Null where a whole file is wanted.
function namePattern() {
  const names = only ? [].concat(...Object.values(only)) : [""];
  if (names.includes("")) return null;
  const spell = (name) =>
    escape(name).replace(/ > /g, "(?: >)? ?").replace(/ #\d+$|unnamed/g, "(?:$&)?");
  return `(?:^| )(?:${names.map(spell).join("|")})$`;
}

function describeError(error) {
  if (!error || !(error.stack || error.message)) return inspect(error);
  const stack = String(error.stack || "");
  const text = stack.includes(error.message) ? stack : `${error.message}\n${stack}`;
  return withoutForeignFrames(text);
}

function withoutForeignFrames(text) {
  const foreign = (line) =>
    /^\s+at /.test(line) && (/node_modules|node:|<anonymous>\)$/.test(line) || line.includes(__dirname));
  return text.split("\n").filter((line) => !foreign(line)).join("\n");
}

module.exports = {
  Report, only, wants, escape, namePattern, excludeChildren, describeError, withoutForeignFrames,
};
