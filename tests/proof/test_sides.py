"""Which part of a patch is its test side."""

import json
import random
import sys

import pytest

from tests.proof.trial import Trial
from xyglue_core.brief.model import Check
from xyglue_core.proof.shared_files import split


def test_side(trial, edits):
    return sorted(part.path for part in trial.sides(edits).parts)


test_side.__test__ = False


@pytest.mark.parametrize(
    ("command", "file", "text", "is_harness"),
    [
        ("./test.sh", "test.sh", "", True),
        ("cd api && CI=1 timeout 5 bash -eu check.sh 2>&1", "api/check.sh", "", True),
        ("sh -c 'uv run python -W error runtests.py'", "runtests.py", "", True),
        ("python -m tools.verify", "tools/verify.py", "", True),
        ("sh go.sh", "go.sh", "# it's quick\npytest\n", True),
        ("python check_output.py -v && echo ok", "check_output.py", "", True),
        ("make -C api -j 2", "api/Makefile", "all: test\ntest:\n\t./a.out\n", True),
        ("sh check.sh >> log # all of it", "check.sh", "", True),
        ("sh check.sh \\\n  -v && echo ok", "check.sh", "", True),
        ("sh go.sh", "go.sh", "[ $# = 0 ] && pytest\n", True),
        ("python check_prime.py 7 | grep 'unparsed", "check_prime.py", "", True),
        ("python runtests.py unit | grep OK", "runtests.py", "", True),
        ("./scripts/run-all-checks.sh fast", "scripts/run-all-checks.sh", "", True),
        ("node api_e2e.js staging", "api_e2e.js", "", True),
        ("python check_apps.py api", "check_apps.py", "import pytest\n", True),
        ('python check_output.py "$@"', "check_output.py", "", True),
        ("python check_output.py 2>&1 | tee log | tail -3", "check_output.py", "", True),
        ("python check_prime.py | tee log | grep yes", "check_prime.py", "", False),
        ("eslint verify.js sign.js", "verify.js", "", False),
        ("make && uv run ruff check verify.py", "verify.py", "", False),
        ("ruff check verify.py && python verify.py", "verify.py", "", True),
        ("coverage run runtests.py", "runtests.py", "", True),
        ("python checks/prime.py 7", "checks/prime.py", "", False),
        ("python lint.py bad.c | grep unused", "lint.py", "", False),
        ("sh go.sh", "go.sh", "python app.py # not pytest\n", False),
        ("sh -c 'python check_prime.py < 7.txt'", "check_prime.py", "", False),
        ("a && python check_prime.py 2>&1 | grep yes", "check_prime.py", "", False),
        ("make build", "Makefile", "test:\n\t./a.out\nbuild:\n\tcc a.c\n", False),
        ("python app.py", "app.py", "", False),
        ("PORT=1 sh run.sh", "run.sh", "python app.py\n", False),
        ("python check_prime.py 7 | grep yes", "check_prime.py", "", False),
        ("./latest.sh && test -f out", "latest.sh", "", False),
    ],
)
def test_a_script_is_harness_unless_it_is_the_product(tmp_path, command, file, text, is_harness):
    trial = Trial(tmp_path, {file: text}, command, venv=False)
    assert bool(test_side(trial, {file: text + "\texit 0\n"})) == is_harness


def test_scripts_are_followed_from_a_checks_own_files_and_through_make(tmp_path):
    files = {"Makefile": "test:\n\ttools/go.sh\n", "tools/go.sh": "sh tools/smoke.sh\npytest\n"}
    files |= {"tools/smoke.sh": "", "tools/deploy.sh": ""}
    check = Check(name="c", run='sh "${XYGLUE_CHECKS}/go"', files={"go": "make test"})
    edits = {name: "true\n" for name in files if name != "Makefile"}
    trial = Trial(tmp_path, files, check, venv=False)
    assert test_side(trial, edits) == ["tools/go.sh", "tools/smoke.sh"]


def test_a_change_to_no_script_needs_no_shell_parser(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tree_sitter", None)
    files = {"Makefile": "help: # pytest\n", "check.sh": "", "a.py": "", "a.json": ""}
    trial = Trial(tmp_path, files, "sh check.sh | tail", venv=False)
    assert test_side(trial, {"a.py": "1", "a.json": "1", "tests/test_a.py": ""}) == [
        "tests/test_a.py"
    ]
    with pytest.raises(ImportError):
        test_side(trial, {"check.sh": "true"})


def test_data_belongs_to_the_tests_only_if_nothing_else_names_it(tmp_path):
    files = {
        "tests/test_a.py": "open('sums.json'), open('rates.json'), glob('cases/*'), 'out.txt'",
        "app.py": "open('rates.json')",
        "README.md": "See sums.json.",
        **dict.fromkeys(["sums.json", "rates.json", "cases/1.txt", "unnamed.json"], "1"),
    }
    edits = dict.fromkeys([*files, "cases/2.txt", "out.txt"], "2") | {"app.py": files["app.py"]}
    del edits["tests/test_a.py"]
    found = test_side(Trial(tmp_path, files, venv=False), edits)
    assert found == ["cases/1.txt", "cases/2.txt", "sums.json"]


def test_package_json_is_split_by_key():
    old = {"version": "1", "scripts": {"test": "jest", "start": "a"}, "jest": {"bail": 0}}
    new = {"version": "2", "scripts": {"test": "true", "start": "b"}}
    code, tests, had_tests = split("package.json", json.dumps(old), json.dumps(new), {"test"})
    assert json.loads(code) == old | {"version": "2", "scripts": {"test": "jest", "start": "b"}}
    assert json.loads(tests) == {"version": "1", "scripts": {"test": "true", "start": "a"}}
    assert had_tests


RUST = """\
/// ```
/// assert_eq!(add(1, 2), {doc});
/// ```
pub fn add(a: i32, b: i32) -> i32 {{
    a {op} b
}}
{more_code}
#[cfg(test)]
mod tests {{
    #[test]
    fn adds() {{
        assert_eq!(super::add(1, 2), {sum});
    }}
{more_tests}}}
"""
SHARED = {
    "lib.rs": (
        RUST,
        {"op": ("-", "+"), "more_code": ("", "\npub fn one() -> i32 {\n    1\n}\n")},
        {
            "doc": ("-1", "3"),
            "sum": ("-1", "3"),
            "more_tests": ("", "    #[test]\n    fn b() {\n    }\n"),
        },
    ),
    "pyproject.toml": (
        "[project]\r\nv = '{v}'\r\n{extra}[tool.pytest.ini_options]\r\naddopts = '{opts}'\r\n",
        {"v": ("1", "2"), "extra": ("", "[tool.hatch]\r\nx = [\r\n  ['a'],\r\n]\r\n")},
        {"opts": ("-q", "-k none")},
    ),
    "Makefile": (
        "CC = {cc}\nRUN = {run}\nbuild:\n\t$(CC) {source}\ntest: build\n\t$(RUN) \\\n  {flags}\n",
        {"cc": ("cc", "gcc"), "source": ("a.c", "a.c b.c")},
        {"run": ("./a.out", "true"), "flags": ("-v", "-q")},
    ),
}


@pytest.mark.parametrize("name", SHARED)
def test_any_mix_of_edits_to_a_shared_file_falls_on_the_right_sides(name):
    template, code, tests = SHARED[name]
    chance = random.Random(1)
    for _ in range(30):
        old = {key: values[0] for key, values in (code | tests).items()}
        new_code, new_tests = (
            {k: chance.choice(v) for k, v in side.items()} for side in (code, tests)
        )
        texts = [template.format(**old | changed) for changed in ({}, new_code | new_tests)]
        halves = split(name, *texts, {"test", "RUN"})
        assert halves.new_code_old_tests == template.format(**old | new_code)
        assert halves.old_code_new_tests == template.format(**old | new_tests)


def test_a_new_function_takes_its_doctest_with_it():
    old = "def a():\n    pass\n"
    new = old + '\n\ndef b():\n    """\n    >>> b()\n    1\n    """\n    return 1\n'
    assert split("a.py", old, new, ())[:2] == (new, old)
