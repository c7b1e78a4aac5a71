// Notices a script that is ended, with status 0, by the project's code that it was to check.
"use strict";

const { readFileSync } = require("fs");
const { fileURLToPath } = require("url");
const records = require("./records.cjs");

const FOLDER = `${process.env.XYGLUE_WATCHED}/`;
const ASSERTION = /\b(assert\w*|expect|throw|\w*[eE]qual)\b/;
const VERDICT = /(\bif\b|[=!]=|\?)[^]*\bexit|\bexit[^]*([=!]=|\?)/;

function callSites() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, sites) => sites, stackTraceLimit: Infinity });
  const sites = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites;
}

function fileOf(site) {
  const name = site.getFileName() || "";
  return name.startsWith("file:") ? fileURLToPath(name) : name;
}

function isTopLevel(site) {
  return site.getEnclosingLineNumber() === 1 && site.getEnclosingColumnNumber() === 1 && !site.getFunctionName();
}

// From the start of the statement that is running.
function restOf(source, site) {
  const ends = [...source.slice(0, site.getPosition()).matchAll(/;|[^(,\s]\s*\n/g)];
  const last = ends[ends.length - 1];
  return source.slice(last ? last.index + last[0].length : 0);
}

function endedEarlyBy(script) {
  const isScript = (site) => fileOf(site) === script || /\[(eval\d*|stdin)\]$/.test(fileOf(site));
  const isProject = (site) =>
    fileOf(site).startsWith(FOLDER) && !fileOf(site).slice(FOLDER.length).includes("node_modules/");
  const sites = callSites().filter((site) => !fileOf(site).startsWith(__dirname));
  const innermost = sites.find((site) => isScript(site) || isProject(site));
  if (!innermost || isScript(innermost)) return null;
  const importing = sites.some((site) => isProject(site) && !isScript(site) && isTopLevel(site));
  const source = script ? readFileSync(script, "utf8") : process._eval || "";
  const rests = sites.filter(isScript).map((site) => restOf(source, site));
  const unfinished = rests.some((rest) => ASSERTION.test(rest) || VERDICT.test(rest));
  return importing || unfinished ? fileOf(innermost) : null;
}

module.exports = (script) => {
  // `process.exit` ends here, once its listeners have had their say on the status.
  const reallyExit = process.reallyExit;
  process.reallyExit = function (status) {
    try {
      const by = !Number(status) && process.env.XYGLUE_WATCH && endedEarlyBy(script);
      if (by) new records.Report().write({ script, by });
    } finally {
      reallyExit.apply(this, arguments);
    }
  };
};
