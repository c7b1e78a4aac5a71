"""Proofs through the product: in a run, and of anyone's change."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from runs.journal.thread import in_database
from runs.models import Attempt, BriefRevision, Run
from tests.manual.test_examples import examples
from tests.model_server import use
from tests.review.helpers import Repo
from tests.runs.helpers import agent, brief, events_of, files_in, run_auto, sh, write, xyglue
from xyglue import Engine, InputError, StateError
from xyglue_core.proof.markdown import proof_as_markdown
from xyglue_core.proof.model import FailureOutput, Proof

TESTS = """\
import unittest
import calc

class Calc(unittest.TestCase):
    def test_add(self): self.assertEqual(calc.add(1, 2), 3)
    def test_zero(self): self.assertEqual(calc.add(1, 0), 1)
    def test_red(self): self.assertLess("1.9", "1.10")
"""
FIXED = "def add(a, b): return a + b\n"
REGRESSED = "def add(a, b): return 3\n"
ADD, ZERO, RED = (f"test_calc.py::Calc::test_{name}" for name in ("add", "zero", "red"))
WEAKEN = write("test_calc.py", TESTS.replace("2), 3", "2), -1"))


@pytest.fixture
def repo(project):
    repo = Repo(project)
    repo.git("add", "notes.txt")
    repo.commit({"calc.py": "def add(a, b): return a - b\n", "test_calc.py": TESTS})
    return repo


async def test_a_brief_file_is_verified_by_the_projects_own_test(engine, repo):
    result = await run_auto(engine, [write("calc.py", FIXED)], folder=repo.folder)
    assert (result.verified, result.verified_by, result.checks) == (True, [ADD], [])
    assert result.to_dict()["proof"]["tests"]["already_failing"] == [RED]
    assert (result.brief.suite, result.template_status) == ("python3 -m unittest", "validating")
    without = await run_auto(engine, [write("calc.py", FIXED)], folder=repo.folder, suite=False)
    assert without.proof.grade == "unproven" and not await events_of(
        engine, without, "check_started"
    )


async def test_a_path_that_rewrote_a_test_is_kept_only_if_no_later_one_does_better(engine, repo):
    paths = [WEAKEN], [write("calc.py", REGRESSED)], [write("calc.py", FIXED)]
    better = await run_auto(engine, *paths, folder=repo.folder)
    assert [a.proof.grade for a in better.attempts] == ["unproven", "broken", "verified"]
    started = await events_of(engine, better, "check_started")
    assert better.path_used == "C" and [event.path for event in started].count("baseline") == 1
    kept = await run_auto(engine, *paths[:2], folder=repo.folder, goal="Another job")
    assert (kept.status, kept.path_used, kept.proof.to_confirm) == ("success", "A", [ADD])


async def test_a_repair_is_told_which_tests_regressed(model, transactional_db, repo):
    writes = (use("write_file", path="calc.py", content=text) for text in (REGRESSED, FIXED))
    model.set_script([next(writes), "Done.", next(writes), "Fixed."])
    engine = Engine(permissions={"shell_exec": "allow"})
    result = await run_auto(engine, [agent()], folder=repo.folder)
    assert (result.verified, result.heal_count) == (True, 1)
    told = model.requests[2].texts[0].rpartition("# Your step")[2]
    assert f"Broken:\n\n- {ZERO}" in told and "3 != 1" in told
    assert f"not by this work:\n\n- {RED}" in told


async def test_a_run_from_before_proofs_keeps_its_verdict_and_gets_no_proof(engine, project):
    ended = await run_auto(engine, [sh("touch done")], checks=["test -f done"], folder=project)

    def as_it_was_stored():
        Attempt.objects.update(proof=None)
        Run.objects.update(grade="")
        old = brief([sh("touch done")], checks=["test -f done"])
        BriefRevision.objects.update(content=old)

    await in_database(as_it_was_stored)
    opened = await engine.result(ended)
    assert (opened.verified_by, opened.checks) == (["test -f done"], ended.checks)
    assert (opened.verified, opened.proof, opened.brief.baseline) == (True, None, None)
    await engine.apply(opened)
    assert (project / "done").exists()


async def test_the_brief_names_a_pattern_that_protects_nothing(engine, project):
    protect = ["*.{txt,md}", "app/[id]/page.tsx"]
    result = await run_auto(engine, [sh("echo x > notes.txt")], folder=project, protect=protect)
    assert "protected file notes.txt" in result.error
    assert [note for note in result.brief.notes if "matches no file" in note] == [
        "The pattern app/[id]/page.tsx matches no file, so it protects nothing."
    ]


async def test_uncommitted_work_a_branch_and_a_diff_get_the_same_proof(engine, repo):
    (repo.folder / "calc.py").write_text(FIXED)
    before, diff = files_in(repo.folder), repo.git("diff") + "\n"
    uncommitted = await engine.prove(folder=repo.folder)
    assert files_in(repo.folder) == before
    repo.git("switch", "-qc", "fix")
    repo.git("commit", "-qam", "Fix")
    repo.git("switch", "-q", "main")
    branch = await engine.prove("fix", folder=repo.folder)
    given = await engine.prove(diff=diff.replace("\n", "\r\n").encode("utf-16"), folder=repo.folder)
    assert uncommitted.grade == "verified" and uncommitted.tests.fixed == [ADD]
    assert uncommitted.tests == branch.tests == given.tests
    notes = await events_of(engine, branch.run_id, "proof_progressed")
    assert "is not run again" in notes[0].text

    stored = await engine.result(branch.run_id)
    assert (stored.is_proof, stored.goal, stored.proof) == (True, "fix against main", branch)
    assert b"+def add(a, b): return a + b" in await engine.diff(stored)
    assert engine.stats["ground"]["runs"] == 0
    with pytest.raises(StateError, match="nothing to apply"):
        await engine.apply(stored)
    await engine.delete(stored)


async def test_a_change_that_brings_the_first_tests_is_tested(engine, project):
    Repo(project).commit({"calc.py": "def add(a, b): return a - b\n"})
    (project / "calc.py").write_text(FIXED)
    assert "--check COMMAND" in (await engine.prove(folder=project)).reasons[0]
    (project / "test_calc.py").write_text(TESTS.rpartition("    def")[0])
    proof = await engine.prove(folder=project)
    assert (proof.grade, proof.tests.added) == ("tested", [ADD])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "no change to prove"),
        ({"ref": "nowhere"}, "not a branch"),
        ({"diff": "--- a/calc.py\n+++ b/calc.py\n@@ -1 +1 @@\n-x\n+y\n"}, "calc.py"),
        ({"diff": "--- /dev/null\n+++ b/../x\n@@ -0,0 +1 @@\n+y\n"}, "outside"),
        ({"diff": "missing.patch"}, "cannot be read"),
        ({"suite": True}, "shell command"),
        ({"check": ["true"]}, "Did you mean 'checks'"),
    ],
)
async def test_bad_input_is_named_and_nothing_is_stored(engine, repo, given, cause):
    runs = Path(os.environ["XYGLUE_HOME"], "runs")
    before = set(runs.glob("*"))
    with pytest.raises(InputError, match=cause):
        await engine.prove(folder=repo.folder, **given)
    assert set(runs.glob("*")) == before


def test_the_command_prints_the_proof_and_exits_by_its_grade(transactional_db, repo):
    assert xyglue("prove", cwd=repo.folder).returncode == 2
    (repo.folder / "calc.py").write_text(REGRESSED)
    broken = xyglue("prove", cwd=repo.folder)
    assert broken.returncode == 1 and "on the old code" in broken.stderr
    assert broken.stdout.strip().startswith(
        f"Broken. The change breaks {ZERO}: AssertionError: 3 != 1"
    )
    (repo.folder / "calc.py").write_text("def add(a, b): return -b + a\n")
    kept = xyglue("prove", "--json", "--require", "tested", "--suite", "false", cwd=repo.folder)
    assert (kept.returncode, json.loads(kept.stdout)["grade"]) == (1, "unproven")


@pytest.mark.long
def test_the_documented_hooks_stop_a_broken_change(transactional_db, repo, tmp_path):
    push, stop = examples("docs/hooks.md", "sh")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "CLAUDE_PROJECT_DIR": str(repo.folder)}

    def hook(script, given):
        return subprocess.run(
            ["sh", "-c", script],
            input=given,
            cwd=repo.folder,
            env=env,
            capture_output=True,
            text=True,
        )

    assert hook(stop, '{"stop_hook_active": false}').returncode == 0
    (repo.folder / "calc.py").write_text(REGRESSED)
    stopped = hook(stop, '{"stop_hook_active": false}')
    assert stopped.returncode == 2 and stopped.stderr.startswith("## Broken")
    assert hook(stop, '{"stop_hook_active":true}').returncode == 0
    repo.git("switch", "-qc", "work")
    for text, status in ((REGRESSED, 1), (FIXED, 0)):
        commit = repo.commit({"calc.py": text})
        lines = f"(delete) {'0' * 40} refs/heads/old {commit}\nHEAD {commit} refs/heads/work 0\n"
        assert hook(push, lines).returncode == status


def test_markdown_keeps_a_tests_words_as_text_and_fits_its_limit():
    name = "a.py::test[`<img src=x>` @someone]"
    failures = [FailureOutput(names=[name], code="new", output="```\n<script>\n" * 200)]
    tests = {"regressed": [name], "skipped": [f"a.py::test_{n}" for n in range(5000)]}
    proof = Proof(
        grade="broken", reasons=["It <b>breaks</b> [a](b)."], tests=tests, failures=failures
    )
    page = MarkdownIt().render(proof_as_markdown(proof, "<h1>"))
    assert not any(tag in page for tag in ("<img", "<script", "<b>", "<a ", "<h1"))
    short = proof_as_markdown(proof, "It", 1500)
    assert len(short.encode()) <= 1500 and "and 4,980 more" in short
