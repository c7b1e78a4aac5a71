import pytest

from tests.runs.helpers import run_auto, sh, write
from xyglue_core.brief.model import Step


async def test_a_step_runs_its_own_files_and_they_stay_out_of_the_diff(engine, project):
    files = {"lib/make.sh": 'echo made > made.txt; echo "$XYGLUE_FILES"'}
    step = sh('sh "$XYGLUE_FILES/lib/make.sh"', files=files, answers=True)
    after = sh('test -z "$XYGLUE_FILES" && echo more', answers=True)
    result = await run_auto(engine, [step, sh("echo noise"), after, sh("echo x")], folder=project)
    place, more = result.output.split("\n\n")
    assert more == "more"
    assert place.startswith("/")
    assert not project.joinpath(place).exists()
    diff = (await engine.diff(result)).decode().splitlines()
    assert [line for line in diff if line.startswith("+++")] == ["+++ b/made.txt"]


@pytest.mark.parametrize(("edit", "verified"), [("echo four >> notes.txt", True), ("true", False)])
async def test_a_check_that_needs_a_change_verifies_no_idle_path(engine, project, edit, verified):
    run = 'test -s "$XYGLUE_ANSWER" && test "$(tail -1 "$XYGLUE_START/notes.txt")" = three'
    check = {"name": "done", "run": run, "needs_change": True}
    steps = [sh(f"echo done; {edit}", answers=True)]
    result = await run_auto(engine, steps, checks=[check], folder=project)
    assert (result.status, result.verified) == ("success", verified)


@pytest.mark.parametrize(
    "step", [sh("true", "s", files={"../x": ""}), write("a", "b", "s", files={"x": ""})]
)
def test_files_that_leave_their_folder_or_that_no_command_can_read_are_refused(step):
    with pytest.raises(ValueError, match=r"relative file name|only a shell_exec"):
        Step.model_validate(step)
