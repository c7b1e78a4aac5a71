"""jest, vitest, mocha and `node --test`."""

import re
import subprocess

import pytest

from tests.outcomes.project import Project, outcomes, pick, ran
from tests.programs import require

TESTS = """
describe("calc", () => {
  it("adds", () => { assert.strictEqual(add(1, 2), 3) });
  it("keeps (zero)", () => { assert.strictEqual(add(1, 0), 1) });
  it("keeps (zero)", () => {});
  it.skip("later", () => {});
});
"""
REQUIRES = 'const assert = require("assert"), { add } = require("../calc.js");'
IMPORTS = 'import assert from "assert"; import { add } from "../calc.js";'
A = "test/a.test.js::calc > "
EXPECTED = {
    f"{A}adds": "failed",
    f"{A}keeps (zero)": "passed",
    f"{A}keeps (zero) #2": "passed",
    f"{A}later": "skipped",
    "test/0.test.js": "unloaded",
    "test/b.test.js::other": "passed",
}
COMMANDS = {
    "jest": ["jest --bail -i", "NODE_OPTIONS=--no-warnings jest -w 2", "jest --watchAll"],
    "mocha": ["mocha --bail", "mocha --parallel --jobs 2", "mocha --no-warnings --watch -R dot"],
    "vitest": ["vitest --globals --bail 1", "vitest watch --globals --reporter=dot"],
}
RELEASES = ["jest@26", "jest@30", "mocha@8", "mocha@12", "vitest@1", "vitest@3", "vitest@4"]


def sample(folder, heading, first=""):
    require("node")
    files = {
        "package.json": "{}",
        "calc.js": "exports.add = (a, b) => a - b;",
        "test/0.test.js": 'throw new Error("cannot start");',
        "test/a.test.js": first + heading + TESTS,
        "test/b.test.js": first + 'it("other", () => {});',
    }
    return Project(folder, files)


def assert_read_and_narrowed(project, command):
    project.write({"package.json": f'{{"scripts": {{"test": "{command}"}}}}'})
    report = project.run("npm test")
    assert outcomes(report) == EXPECTED, project.result.output
    assert project.result.exit_code
    failure = report.tests[f"{A}adds"]
    assert (failure.file, failure.title) == ("test/a.test.js", "adds")
    assert "-1" in failure.output and "\x1b" not in failure.output
    assert "cannot start" in report.tests["test/0.test.js"].output

    again = project.run("npm test", only=pick(report, f"{A}keeps (zero) #2", "test/0.test.js"))
    assert outcomes(again)["test/0.test.js"] == "unloaded"
    assert outcomes(again)[f"{A}keeps (zero) #2"] == "passed"
    assert "test/b.test.js::other" not in ran(again)
    return report


def without_times(output):
    return sorted(re.sub(r"\(?[\d:.]+ ?m?s\)?|[\d:.]+", "", output).split())


def node_sample(folder):
    return sample(folder, REQUIRES, 'const { describe, it } = require("node:test");')


@pytest.mark.parametrize("command", ["node --test", "node --test --test-reporter=dot test/*.js"])
def test_nodes_own_runner_is_read_and_narrowed(tmp_path, command):
    assert_read_and_narrowed(node_sample(tmp_path), command)


def test_a_file_of_node_tests_is_read_when_it_is_run_as_a_script(tmp_path):
    report = node_sample(tmp_path).run("cd test && node a.test.js > /dev/null")
    assert outcomes(report) == {name: way for name, way in EXPECTED.items() if A in name}


def test_a_file_that_exits_as_it_loads_is_no_passing_test(tmp_path):
    project = node_sample(tmp_path)
    project.write({"calc.js": "process.exit(0)"})
    assert project.run("node --test test/a.test.js").tests == {}
    assert project.result.ok


def test_a_runner_that_a_node_test_starts_is_not_reported(tmp_path):
    project = node_sample(tmp_path)
    nested = 'require("child_process").spawnSync("node", ["--test", "test/a.test.js"])'
    project.write({"outer.js": f'require("node:test")("outer", () => {{ {nested} }})'})
    assert outcomes(project.run("node --test outer.js")) == {"outer.js::outer": "passed"}


@pytest.mark.network
@pytest.mark.parametrize("release", RELEASES)
def test_installed_runners_are_read_without_changing_what_they_do(tmp_path, release):
    runner = release.partition("@")[0]
    project = sample(tmp_path, IMPORTS if runner == "vitest" else REQUIRES)
    install = [require("npm"), "install", "--no-audit", "--no-fund", "--no-save", release]
    subprocess.run(install, cwd=project.folder, check=True, capture_output=True)
    for command in COMMANDS[runner]:
        report = assert_read_and_narrowed(project, command)

    plain = "vitest run --globals" if runner == "vitest" else runner
    assert ran(project.run(plain, only=pick(report, f"{A}adds"))) == {f"{A}adds"}
    (project.folder / "test/0.test.js").unlink()
    selected = project.run(f"{plain} {'-g' if runner == 'mocha' else '-t'} other")
    assert outcomes(selected) == {"test/b.test.js::other": "passed"}

    project.write({"vitest.config.mjs": "export default { test: { reporters: ['tap'] } }"})
    project.run(f"{plain} test/b.test.js")
    unwatched = project.run_unwatched(f"{plain} test/b.test.js")
    assert project.result.ok and unwatched.ok
    assert without_times(project.result.output.replace(", estimated", "")) == without_times(
        unwatched.output.replace(", estimated", "")
    )

    hook = "before" if runner == "mocha" else "beforeAll"
    failing = (
        f'describe("g", () => {{ {hook}(() => {{ throw Error("no db") }}); it("t", () => {{}}) }})'
    )
    project.write({"test/b.test.js": failing, "calc.js": "process.exit(0)"})
    assert "no db" in project.run(f"{plain} test/b.test.js").tests["test/b.test.js::g > t"].output
    assert not ran(project.run(f"{plain} test/a.test.js"))

    if runner != "mocha":
        project.write({"test/b.test.js": 'it("s", () => { expect(1).toMatchSnapshot() })'})
        project.run(f"{plain} test/b.test.js -u")
        assert not list((project.folder / "test").rglob("*.snap"))


@pytest.mark.network
def test_vitest_5_does_not_take_the_reader_for_one_of_the_projects_reporters(tmp_path):
    """Its other features need a newer Node than the rest of these tests do."""
    project = sample(tmp_path, IMPORTS)
    project.write({"test/one.test.js": 'test("one", () => {})'})
    install = [require("npm"), "install", "--no-audit", "--no-fund", "--no-save", "vitest@5"]
    subprocess.run(install, cwd=project.folder, check=True, capture_output=True)
    report = project.run("node_modules/.bin/vitest run --globals test/one.test.js")
    assert outcomes(report) == {"test/one.test.js::one": "passed"}
