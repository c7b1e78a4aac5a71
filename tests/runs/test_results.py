import os
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from runs.actions import housekeeping, results
from runs.journal.reading import find_run
from runs.journal.thread import in_database
from runs.models import Run
from tests.runs.helpers import brief, call, files_in, run_auto, sh, write
from xyglue import InputError, NotFoundError, StateError


async def test_each_steps_own_change_can_be_read(engine):
    steps = [write("a", "1"), call("list_dir"), sh("mv a b; echo 2 > c"), sh("touch d; false")]
    run = await in_database(find_run, (await run_auto(engine, steps)).id)

    async def changed_by(step):
        changes = await in_database(results.step_changes, run, "a", step)
        return {change.path: change.status for change in changes}

    assert await changed_by("s1") == {"a": "added"}
    assert await changed_by("s2") == {}
    assert await changed_by("s3") == {"b": "renamed", "c": "added"}
    assert await changed_by("s4") == {"d": "added"}
    with pytest.raises(NotFoundError, match="No step 's5'"):
        await changed_by("s5")


async def test_a_follow_up_starts_from_a_result_and_is_applied_after_it(engine, project, tmp_path):
    first = await run_auto(engine, [write("a", "1\n")], folder=project)
    second = await run_auto(engine, [sh("cat a notes.txt > b")], follows=first)
    assert (second.follows, second.folder) == (first.id, first.folder)
    assert (await engine.diff(second)).count(b"diff --git") == 1
    with pytest.raises(StateError, match=f"builds on run {first.id[:8]}"):
        await engine.apply(second)
    await engine.apply(second, to=tmp_path / "new")
    await engine.apply(first)
    await engine.apply(second)
    assert files_in(project) == files_in(tmp_path / "new")
    assert files_in(project)["b"] == b"1\none\ntwo\nthree\n"


async def test_only_a_success_can_be_followed_and_then_with_no_folder(engine, project):
    failed = await run_auto(engine, [sh("false")])
    with pytest.raises(StateError, match="no result to start from"):
        await engine.run("More", follows=failed)
    with pytest.raises(InputError, match="takes no folder"):
        await engine.run("More", follows=failed, folder=project)


async def test_deleting_never_drops_a_live_run_or_an_unapplied_result_without_force(engine):
    done = await run_auto(engine, [write("a", "1")])
    follow_up = await engine.run("More", brief=brief([sh("true")]), follows=done)
    for run, message in [(follow_up, "Cancel it"), (done, "starts from the result")]:
        with pytest.raises(StateError, match=message):
            await engine.delete(run, force=True)
    await engine.delete(await engine.cancel(follow_up))
    with pytest.raises(StateError, match="never applied"):
        await engine.delete(done)
    await engine.delete(done, force=True)
    assert await in_database(Run.objects.count) == 0 and not Path(done.workspace).exists()


async def test_pruning_frees_old_copies_and_their_results_can_still_be_applied(engine, project):
    old, recent = [await run_auto(engine, [write("a", "1")], folder=project) for _ in range(2)]
    patch, long_ago = await engine.diff(old), timezone.now() - timedelta(days=8)
    await in_database(lambda: Run.objects.filter(pk=old.id).update(finished_at=long_ago))
    assert await in_database(housekeeping.prune) == [old.id]
    assert not Path(old.workspace).exists() and Path(recent.workspace).exists()
    assert (await engine.result(old)).pruned and await engine.diff(old) == patch
    await engine.apply(old)
    assert files_in(project)["a"] == b"1"
    await engine.undo(old)
    with pytest.raises(StateError, match="was removed"):
        await engine.run("More", follows=old)


async def test_apply_refuses_to_delete_a_file_that_was_moved_out_of_the_diff(engine, project):
    (project / ".gitignore").write_text("*.bak\n")
    result = await run_auto(engine, [sh("mv notes.txt notes.bak")], folder=project)
    with pytest.raises(StateError, match=r"delete notes\.txt and leave out notes\.bak"):
        await engine.apply(result)
    assert (project / "notes.txt").read_text() == "one\ntwo\nthree\n"


async def test_past_their_room_the_oldest_copies_go_but_no_result_that_was_not_taken(
    engine, project
):
    home = Path(os.environ["XYGLUE_HOME"])
    (project / "large").write_bytes(os.urandom(2**20))
    untaken = await run_auto(engine, [write("a.txt", "a")], folder=project)
    waiting = await engine.run("Wait", brief=brief([sh("true")]), folder=project)
    older, newer = [await run_auto(engine, [sh("true")], folder=project) for _ in range(2)]
    try:
        # Each that has ended holds the file twice.
        (home / "config.toml").write_text('max_copies = "7MB"')
        os.utime(home / "pruned-at", (0, 0))
        newest = await run_auto(engine, [sh("true")], folder=project)
    finally:
        (home / "config.toml").unlink()
    runs = [await engine.result(run) for run in (untaken, waiting, older, newer, newest)]
    assert [run.id for run in runs if run.pruned] == [older.id]
    assert not Path(older.workspace).exists() and Path(untaken.workspace).exists()
