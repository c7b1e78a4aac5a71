"""What checks alone decide, and what `protect` means."""

import pytest

from runs.verdict import verdict_of
from tests.proof.trial import BROKEN, CALC, PYTEST, Trial, assert_graded
from xyglue_core.brief.model import Check
from xyglue_core.errors import InputError
from xyglue_core.proof.model import Proof
from xyglue_core.proof.protection import Protection
from xyglue_core.proof.wording import error_in

DONE = {"done": ""}


def trial(tmp_path, *checks):
    named = [Check(name=f"c{n}", **check) for n, check in enumerate(checks)]
    return Trial(tmp_path, {"a": "1"}, *named, venv=False)


async def test_only_a_required_check_that_failed_before_verifies(tmp_path):
    guard, gain = {"run": "true"}, {"run": "test -f done"}
    proof = await trial(tmp_path / "1", guard, gain | {"required": False}, gain).prove(DONE)
    assert (proof.grade, proof.verified_by) == ("verified", ["c2"])
    assert proof.to_dict()["checks"][2] == {"name": "c2", "before": "failed", "after": "passed"}
    assert Proof.model_validate_json(proof.model_dump_json()) == proof
    proof = await trial(tmp_path / "2", guard, gain | {"required": False}).prove(DONE)
    assert_graded(proof, "unproven", "already passed")
    proof = await trial(tmp_path / "3", gain | {"required": False}).prove(DONE)
    assert_graded(proof, "unproven", "No check is required")


async def test_quality_is_the_weighted_share_and_optional_checks_may_fail(tmp_path):
    given = trial(
        tmp_path, {"run": "test -f done", "weight": 19}, {"run": "false", "required": False}
    )
    verdict = verdict_of(await given.prove(DONE), given.checks)
    assert (verdict.passed, verdict.quality, verdict.verified_by) == (True, 0.95, ["c0"])


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ({"run": "printf 'one\\n\\033[31mno route\\033[0m\\n'; exit 3"}, "exit code 3: no route"),
        ({"run": "sleep 60", "timeout": 0.2}, "timed out"),
        ({"run": "node_modules/.bin/jest"}, "runner is not installed"),
    ],
)
async def test_a_required_check_that_does_not_pass_breaks_the_change(tmp_path, check, words):
    assert_graded(
        await trial(tmp_path, {"run": "test -f done"}, check).prove(DONE), "broken", words
    )


@pytest.mark.parametrize("otherwise", ["sleep 60", "node_modules/.bin/jest"])
async def test_a_baseline_that_could_not_run_proves_only_setup(tmp_path, otherwise):
    check = {"run": f"test -f done || {otherwise}", "timeout": 1}
    assert_graded(await trial(tmp_path / "1", check).prove(DONE), "unproven", "not known")
    proof = await trial(tmp_path / "2", check | {"proves_setup": True}).prove(DONE, repeat=True)
    assert_graded(proof, "verified")


async def test_work_that_changes_no_file_is_verified_only_by_its_answer_or_effect(tmp_path):
    answered = {"run": 'grep -x 42 "$XYGLUE_ANSWER"'}
    assert_graded(
        await trial(tmp_path / "1", answered).prove({}, answer="42", repeat=True), "verified"
    )
    idle = await trial(tmp_path / "2", answered | {"needs_change": True}).prove({}, answer="42")
    assert_graded(idle, "unproven", "nothing to do")
    outside = trial(tmp_path / "3", {"run": f"test -f {tmp_path}/deployed"})
    assert_graded(await outside.prove({}), "broken")
    (tmp_path / "deployed").touch()
    assert_graded(await outside.prove({}), "unproven", "nothing changed")
    assert_graded(await outside.prove({}, acted_outside=True, repeat=True), "verified")


async def test_protect_guards_only_existing_files_and_no_check_is_run(tmp_path):
    files = [
        "tests/a.py",
        "tests/b.py",
        "tests/free.py",
        "tests/__pycache__/a.pyc",
        "x/é y.lock",
        "z",
    ]
    given = Trial(
        tmp_path, dict.fromkeys(files, "old") | {".gitignore": "*.lock"}, "true", venv=False
    )
    edits = dict.fromkeys([*files, "tests/new.py"], "new") | {"tests/b.py": None}
    proof = await given.prove(edits, ["./tests/**", "!tests/free.py", "*.lock"])
    assert (proof.grade, proof.checks[0].after) == ("broken", "not_run")
    assert proof.reasons == [
        "It changes the protected files tests/a.py, x/é y.lock.",
        "It deletes the protected file tests/b.py.",
    ]


@pytest.mark.parametrize(
    ("pattern", "path", "is_protected"),
    [
        ("*.spec.{ts,tsx}", "src/cart.spec.tsx", True),
        ("*.spec.{ts,tsx}", "src/cart.spec.js", False),
        ("{a,b/{c,d}}/**", "b/d/e", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("app/[user-id]/**", "app/[user-id]/page.tsx", True),
        ("app/[[...slug]]/*.{ts,tsx}", "app/[[...slug]]/page.tsx", True),
        ("{{cookiecutter.name}}/**", "{{cookiecutter.name}}/a.py", True),
        ("*.py[co]", "a.pyc", True),
        ("app/[id]/page.tsx", "app/other/page.tsx", False),
    ],
)
def test_a_pattern_takes_braces_and_an_exact_path_is_itself(pattern, path, is_protected):
    assert Protection([pattern]).protects(path) == is_protected
    assert Protection(["*", f"!{pattern}"]).releases(path) == is_protected


@pytest.mark.parametrize("pattern", ["tests\\", "{1..99999}"])
def test_a_line_that_is_no_pattern_is_refused(pattern):
    with pytest.raises(InputError, match="gitignore"):
        Protection([pattern])


@pytest.mark.parametrize(
    ("output", "error"),
    [
        (">  assert f() == 3\nE       assert 2 == 3\n\n1 failed in 0.1s\n", "assert 2 == 3"),
        ("Traceback (most recent call last):\nKeyError: 'a'\nValueError: bad\n", "ValueError: bad"),
        (
            "TypeError: x is not a function\n    at a.js:1\n\nNode.js v20.1\n",
            "TypeError: x is not a function",
        ),
        ("a.c:3:5: error: no ;\nmake: *** [Makefile:2: test] Error 1\n", "a.c:3:5: error: no ;"),
        ("no such table\nnpm error code 1\nnpm error A complete log is in x\n", "no such table"),
    ],
)
def test_a_summary_quotes_the_real_error_and_not_the_last_line(output, error):
    assert error_in(output) == error


@pytest.mark.parametrize(
    ("code", "grade"), [("import declared\n", "unproven"), ("raise KeyError\n", "broken")]
)
async def test_a_package_that_cannot_be_installed_here_excuses_only_its_own_absence(
    tmp_path, code, grade
):
    offline = Check(name="install", run="echo 'error: offline'; false")
    given = Trial(tmp_path, CALC, suite=PYTEST)
    edits = {"calc.py": code + BROKEN, "requirements.txt": "declared\n"}
    proof = await given.prove(edits, installs=[offline])
    assert proof.grade == grade and proof.tests.regressed and "offline" in proof.limits[0]
