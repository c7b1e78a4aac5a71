"""cargo and go."""

import re
import subprocess

import pytest

from tests.outcomes.project import Project, outcomes, pick, ran
from tests.programs import require

pytestmark = pytest.mark.long

LIBRARY = """\
/// ```
/// assert_eq!(calc::add(1, 0), 1);
/// ```
/// ```
/// assert_eq!(calc::add(1, 1), 2);
/// ```
pub fn add(a: i32, b: i32) -> i32 { a - b }
#[cfg(test)]
mod checks;
"""
WORKSPACE = {
    "Cargo.toml": '[workspace]\nmembers = ["calc", "other"]\nresolver = "2"\n',
    **{
        f"{name}/Cargo.toml": f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n'
        for name in ("calc", "other")
    },
    "calc/src/lib.rs": LIBRARY,
    "calc/src/checks.rs": """\
#[test] fn adds() { println!("noise"); assert_eq!(crate::add(1, 2), 3, "wrong sum") }
#[test] #[should_panic] fn panics() { print!("noise"); panic!() }
#[test] #[ignore = "not yet"] fn later() {}
""",
    "calc/tests/whole.rs": "#[test] fn works() {}",
    "other/src/lib.rs": "",
    "other/tests/whole.rs": "#[test] fn works() {}",
}
ADDS = "calc/src/lib.rs::checks::adds"
RUST = {
    ADDS: "failed",
    "calc/src/lib.rs::checks::panics": "passed",
    "calc/src/lib.rs::checks::later": "skipped",
    "calc/src/lib.rs::(doc) add": "passed",
    "calc/src/lib.rs::(doc) add #2": "failed",
    "calc/tests/whole.rs::works": "passed",
    "other/tests/whole.rs::works": "passed",
}
MODULE = {
    "go.mod": "module example.com/calc\n\ngo 1.18\n",
    "calc.go": "package calc\nfunc Add(a, b int) int { return a - b }\n",
    "calc_test.go": """\
package calc
import "testing"
func TestAdds(t *testing.T) {
    t.Run("zero", func(t *testing.T) { t.Log("fine") })
    t.Run("one and two", func(t *testing.T) { t.Errorf("got %d", Add(1, 2)) })
}
func TestLater(t *testing.T) { t.Skip("not yet") }
""",
    "good/good_test.go": 'package good\nimport "testing"\nfunc TestGood(t *testing.T) {}\n',
    "bad/bad_test.go": 'package bad\nimport "testing"\nfunc TestBad(t *testing.T) { gone() }\n',
}
GO = {
    "calc_test.go::TestAdds": "failed",
    "calc_test.go::TestAdds > zero": "passed",
    "calc_test.go::TestAdds > one_and_two": "failed",
    "calc_test.go::TestLater": "skipped",
    "good/good_test.go::TestGood": "passed",
    "bad": "unloaded",
}


def lines(output):
    return sorted(re.sub(r"[\d.]+s|\(cached\)", "", output).splitlines())


@pytest.fixture
def crates(tmp_path):
    require("cargo")
    return Project(tmp_path, WORKSPACE)


@pytest.fixture
def module(tmp_path):
    project = Project(tmp_path, MODULE)
    # An empty cache would have the standard library compiled for each test.
    cache = subprocess.check_output([require("go"), "env", "GOCACHE"], text=True).strip()
    project.run_unwatched(f"go env -w GOCACHE='{cache}'")
    return project


@pytest.mark.parametrize(
    "command",
    [
        "cargo test",
        "cargo test -q",
        "cd calc; cargo test --workspace -- --nocapture --test-threads 1",
    ],
)
def test_cargo_is_read_across_a_workspace(crates, command):
    report = crates.run(command)
    assert outcomes(report) == RUST, crates.result.output
    assert crates.result.exit_code == 101 and '"reason"' not in crates.result.output
    assert ("Running" in crates.result.output) == ("-q" not in command)
    assert (report.tests[ADDS].file, report.tests[ADDS].title) == ("calc/src/checks.rs", "adds")
    assert "wrong sum" in report.tests[ADDS].output


def test_cargo_prints_the_same_and_can_be_narrowed(crates):
    command = "cargo test -p other 2> /dev/null"
    crates.run(command)
    assert lines(crates.result.output) == lines(crates.run_unwatched(command).output)
    report = crates.run("cargo test")
    assert ran(crates.run("cargo test", only=pick(report, ADDS))) == {ADDS}
    example = "calc/src/lib.rs::(doc) add #2"
    assert outcomes(crates.run("cargo test", only=pick(report, example)))[example] == "failed"


def test_rust_that_does_not_compile_stands_for_its_file_or_crate(crates):
    crates.write({"calc/tests/new.rs": "#[test] fn new() { calc::gone() }"})
    report = crates.run("cargo test")
    assert outcomes(report) == RUST | {"calc/tests/new.rs": "unloaded"}
    assert "gone" in report.tests["calc/tests/new.rs"].output
    crates.write({"calc/src/lib.rs": "fn"})
    assert outcomes(crates.run("cargo test -p calc")) == {"calc": "unloaded"}


def test_rust_tests_that_exit_do_not_pass(crates):
    crates.write({"other/tests/whole.rs": "#[test] fn works() { std::process::exit(0) }"})
    report = crates.run("cargo test -p other")
    assert crates.result.ok and "passed" not in outcomes(report).values()


@pytest.mark.parametrize("command", ["go test ./...", "cd good && go test -v ../..."])
def test_go_is_read_and_prints_the_same(module, command):
    report = module.run(command)
    assert outcomes(report) == GO, module.result.output
    unwatched = module.run_unwatched(command)
    assert module.result.exit_code == unwatched.exit_code
    assert lines(module.result.output) == lines(unwatched.output)
    failure = report.tests["calc_test.go::TestAdds > one_and_two"]
    assert (failure.file, failure.title) == ("calc_test.go", "TestAdds")
    assert "got -1" in failure.output and "gone" in report.tests["bad"].output

    again = module.run(command, only=pick(report, "good/good_test.go::TestGood"))
    assert outcomes(again) == {"good/good_test.go::TestGood": "passed", "bad": "unloaded"}


def test_go_that_panics_or_exits_does_not_pass(module):
    module.write({"calc.go": 'package calc\nfunc Add(a, b int) int { panic("boom") }\n'})
    report = module.run("go test")
    assert report.tests["calc_test.go::TestAdds"].outcome == "failed"
    assert "boom" in report.tests["calc_test.go::TestAdds"].output
    exits = 'import "os"\nfunc init() { os.Exit(0) }\nfunc Add(a, b int) int { return 0 }\n'
    module.write({"calc.go": f"package calc\n{exits}"})
    assert module.run("go test .").tests == {}
