import pytest

from tests.model_server import use
from tests.runs.helpers import agent, brief, brief_file, files_in, run_auto, sh, write, xyglue
from tests.workspace import folders
from tests.workspace.folders import BINARY, LINES, Script, state
from xyglue import InputError, StateError
from xyglue_core.delivery.dropping import ResultDiff
from xyglue_core.workspace.patch import lay

TOP = LINES.replace("line 1\n", "top\n")
BOTH = TOP.replace("line 20\n", "bottom\n")
FIXED = "grep -q top a.txt"


@pytest.fixture
async def result(engine, repo):
    steps = [write("a.txt", BOTH), write("extra/x.txt", "x\n")]
    return await run_auto(engine, steps, checks=[FIXED], folder=repo)


@pytest.mark.parametrize(
    ("start", "edits", "places", "kept"),
    [
        ({"a": LINES}, {"a": BOTH}, ["a:20"], {"a": TOP}),
        ({"a": LINES}, {"a": BOTH, "b": "b"}, ["./a:1", "a:18"], {"b": "b"}),
        ({"a": LINES}, {"a": Script("0\n" + LINES[:-1])}, ["a:1"], {"a": Script(LINES[:-1])}),
        ({"a": "1\r\n\r" + LINES}, {"a": "1\r\n\r"}, ["a:1"], {}),
        ({"a": LINES}, {"a": ""}, ["a:1"], {}),
        ({"a": LINES}, {"a": None, "b": BOTH}, ["b:20"], {"a": None, "b": TOP}),
        ({"d/a": LINES}, {"d": None, "e/b": LINES, "c": "c"}, ["e/b"], {"c": "c"}),
        ({"d/a": "a", "d/b": "b"}, {"d": None}, ["d/a"], {"d/b": None}),
        ({}, {"x:1": "x", "y.bin": BINARY, "z": "z"}, ["x:1", "y.bin:1"], {"z": "z"}),
        ({"d": "file"}, {"d": None, "d/a": "a"}, ["d/a"], {"d": None}),
    ],
)
def test_what_is_dropped_is_as_it_was(workspace, project, start, edits, places, kept):
    folders.write(project, start)
    workspace.capture(project)
    worked, reviewed = workspace.fresh_copy("A"), workspace.fresh_copy("B")
    folders.write(worked.path, edits)
    changes = ResultDiff(workspace, worked.checkpoint()).without(places)
    lay({path: after for path, (_, after) in changes.items()}, workspace, reviewed.path)
    folders.write(project, kept)
    assert state(reviewed.path) == state(project)


@pytest.mark.long
async def test_a_drop_is_proven_against_the_original_code(engine, result, repo):
    lean = await engine.amend(result, drop=["a.txt:20", "extra/x.txt"])
    assert lean.verified and lean.follows == result.id and lean.goal == result.goal
    broken = await engine.amend(lean.follows, drop=["a.txt:1"])
    assert (broken.status, broken.proof.grade, broken.heal_count) == ("failed", "broken", 0)
    await engine.apply(lean)
    assert (repo / "a.txt").read_text() == TOP and not (repo / "extra").exists()


@pytest.mark.long
async def test_amending_an_applied_result_takes_the_dropped_part_back_out(engine, result, repo):
    await engine.apply(result)
    lean = await engine.amend(result, drop=["extra/x.txt"])
    await engine.delete(result)
    leaner = await engine.amend(lean, drop=["a.txt:20"])
    await engine.apply(leaner)
    assert (repo / "a.txt").read_text() == TOP and not (repo / "extra").exists()
    await engine.undo(leaner)
    assert (repo / "a.txt").read_text() == BOTH and (repo / "extra/x.txt").exists()


@pytest.mark.long
async def test_an_amendment_does_not_strand_an_applied_follow_up(engine, result):
    user = await run_auto(engine, [sh("ln -s extra/x.txt user")], follows=result)
    await engine.apply(result)
    await engine.apply(user)
    with pytest.raises(StateError, match=f"Run {user.id[:8]} builds on"):
        await engine.apply(await engine.amend(result, drop=["extra/x.txt"]))


@pytest.mark.long
async def test_comments_go_to_the_worker_as_one_follow_up(model, engine, repo):
    model.set_script([use("write_file", path="a.txt", content=BOTH), "Done."])
    first = await run_auto(engine, [agent(), write("x", "x")], checks=[FIXED], folder=repo)
    model.set_script(
        [use("shell_exec", command="sed -i.b s/bottom/end/ a.txt && rm a.txt.b"), "Renamed it."]
    )
    comments = [
        {"file": "a.txt", "line": 20, "text": "Call it end."},
        {"file": "a.txt", "line": 1, "side": "old", "text": "Why did this go?"},
    ]
    second = await engine.amend(first, comments=comments, drop=["x"])
    told = model.requests[-1].texts[0]
    assert "a.txt:20:\n```\nbottom\n```\nCall it end." in told and "line 1\n```\nWhy did" in told
    assert "must stay out:\n- x" in told
    assert second.verified and second.output == "Renamed it."
    await engine.apply(second)
    assert (repo / "a.txt").read_text() == BOTH.replace("bottom", "end")
    assert not (repo / "x").exists()


@pytest.mark.long
async def test_an_amendment_faces_the_suite_of_the_earlier_brief(engine, repo):
    steps = [write("a.txt", TOP), sh("rm b.txt; touch instead")]
    given = brief(steps, checks=[FIXED], suite="test -e b.txt || test -e instead")
    first = await engine.run("Do it", brief=given, folder=repo, mode="auto")
    assert first.verified and (await engine.amend(first, drop=["instead"])).proof.grade == "broken"


async def test_a_review_that_cannot_be_followed_starts_nothing(engine, result):
    for review, words in [
        ({}, "nothing to amend"),
        ({"drop": ["a.tx"]}, "Did you mean 'a.txt'"),
        ({"drop": ["a.txt:10"]}, "No hunk of a.txt holds line 10"),
        ({"drop": ["a.txt", "extra/x.txt"]}, "whole diff"),
        ({"comments": [{"line": 1, "text": "Where?"}]}, "needs its file"),
        ({"comments": [{"file": "a.txt", "line": 99, "text": "?"}]}, "no line 99"),
        ({"comments": [{"text": " "}]}, "text"),
    ]:
        with pytest.raises(InputError, match=words):
            await engine.amend(result, **review)
    with pytest.raises(StateError, match="need a model"):
        await engine.amend(result, comments=[{"text": "Shorter."}])
    assert (await engine.result("last")).id == result.id


@pytest.mark.long
async def test_a_failed_paths_follow_up_answers_for_what_that_path_broke(engine, repo):
    steps = [write("a.txt", TOP), sh("rm b.txt")]
    failed = await run_auto(engine, steps, checks=[FIXED], suite="test -e b.txt", folder=repo)
    assert failed.status == "failed"
    assert (await run_auto(engine, [write("n", "n")], follows=failed)).proof.grade == "broken"
    repaired = await run_auto(engine, [write("b.txt", "b\n")], follows=failed)
    assert repaired.verified
    await engine.apply(repaired)
    assert (repo / "a.txt").read_text() == TOP and (repo / "b.txt").exists()


@pytest.mark.long
def test_the_commands_show_warn_and_amend(transactional_db, project, tmp_path):
    steps = [write("notes.txt", "one\n2\n"), sh("printf '\\0' > bad.bin")]
    given = brief_file(tmp_path, steps, checks=["grep 2 notes.txt && test ! -e bad.bin"])
    ran = xyglue("run", "Count", "--brief", given, "--folder", project, "--mode", "auto")
    assert ran.returncode == 1 and xyglue("diff", "LAST", "--stat").stdout == (
        " bad.bin   | Bin\n notes.txt |   3 +--\n 2 files changed, 1 insertion(+), 2 deletions(-)\n"
    )
    before, refused = files_in(project), xyglue("apply", "last")
    assert refused.returncode == 2 and files_in(project) == before
    assert "may be broken or half done" in refused.stderr and "--force" in refused.stderr
    assert "Path A failed" in xyglue("apply", "last", "--force").stdout
    amended = xyglue("amend", "last", "--drop", "bad.bin")
    assert amended.returncode == 0 and "Verified on path A" in amended.stdout
    xyglue("apply", "last")
    assert files_in(project) == {"notes.txt": b"one\n2\n"}
