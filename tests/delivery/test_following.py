import pytest

from tests.runs.helpers import files_in, run_auto, sh, write
from tests.workspace import folders
from xyglue import StateError

pytestmark = pytest.mark.long


async def test_a_follow_up_is_never_applied_onto_another_path(engine, project):
    first = await run_auto(
        engine, [write("a", "A")], [write("b", "B")], folder=project, compare=True
    )
    early = await run_auto(engine, [sh("cp a copy")], follows=first)
    picked = await run_auto(engine, [sh("cp b copy")], follows=first, follows_path="b")
    with pytest.raises(StateError, match="builds on path B of run"):
        await engine.apply(picked)
    assert (await engine.apply(first, path="B")).applied_path == "B"
    with pytest.raises(StateError, match=r"builds on path A .* has path B"):
        await engine.apply(early)
    await engine.apply(picked)
    assert files_in(project)["copy"] == b"B"


async def test_a_deleted_run_that_was_applied_and_edited_is_not_applied_again(engine, project):
    first = await run_auto(engine, [write("a", "1\n")], folder=project)
    second = await run_auto(engine, [write("b", "2\n")], follows=first)
    await engine.apply(first)
    folders.write(project, {"a": "mine\n"})
    await engine.delete(first)
    await engine.apply(second)
    assert (files_in(project)["a"], files_in(project)["b"]) == (b"mine\n", b"2\n")


async def test_a_chain_holds_when_its_middle_is_deleted(engine, project):
    first = await run_auto(engine, [write("a", "1\n")], folder=project)
    second = await run_auto(engine, [sh("mv a b")], follows=first)
    third = await run_auto(engine, [sh("cp b c")], follows=second)
    await engine.delete(second, force=True)
    with pytest.raises(StateError, match=f"builds on run {first.id[:8]}"):
        await engine.apply(third)
    await engine.apply(first)
    await engine.apply(third)
    assert set(files_in(project)) == {"notes.txt", "b", "c"}
    with pytest.raises(StateError, match=f"Run {third.id[:8]} builds on"):
        await engine.undo(first)


async def test_a_result_that_came_by_a_merged_branch_counts_as_there(engine, repo):
    first = await run_auto(engine, [write("a", "1\n")], folder=repo)
    second = await run_auto(engine, [write("a", "2\n")], follows=first)
    await engine.apply(first, branch="first")
    folders.git(repo, "merge", "-q", "first")
    await engine.apply(second)
    assert (repo / "a").read_text() == "2\n"


async def test_follow_ups_of_the_last_release_have_no_record_of_their_own(
    engine, project, settings
):
    def as_released(*results):
        for result in results:
            (settings.XYGLUE_HOME / "runs" / result.id / "lineage.json").unlink(missing_ok=True)

    first = await run_auto(engine, [write("a", "1\n")], folder=project)
    second, third = [await run_auto(engine, [sh("cp a b")], follows=first) for _ in range(2)]
    as_released(first, second, third)
    await engine.delete(first, force=True)
    as_released(third)
    with pytest.raises(StateError, match="half of a result"):
        await engine.apply(third)
    await engine.apply(second)
    assert set(files_in(project)) == {"notes.txt", "a", "b"}
