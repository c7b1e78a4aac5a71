"""Running one check."""

import pytest

from tests.proof.trial import CALC, PYTEST, make_venv, write
from xyglue_core.brief.model import Check
from xyglue_core.environment.environment import Environment
from xyglue_core.errors import InputError
from xyglue_core.proof.running import CheckRun, run_check


@pytest.fixture
def run(tmp_path):
    (tmp_path / "copy").mkdir()
    environment = Environment(tmp_path / "copy", tmp_path / "home")

    def run(command, on_output=None, answer="", **fields):
        check = Check(name="c", run=command, **fields)
        return run_check(check, environment, answer=answer, on_output=on_output)

    return run


async def test_a_run_lists_its_tests_and_leaves_nothing_behind(run, tmp_path):
    write(tmp_path / "copy", CALC)
    make_venv(tmp_path / "copy/.venv")
    result = await run(PYTEST)
    assert (result.status, result.failing) == ("failed", ["tests/test_calc.py::test_add"])
    assert CheckRun.model_validate_json(result.model_dump_json()) == result
    assert not list(tmp_path.glob("check-*")) and not list(tmp_path.rglob("xyglue*"))


async def test_a_lacking_runner_is_told_apart_from_a_lacking_product(run):
    assert (await run("node_modules/.bin/vitest run")).status == "no_runner"
    assert (await run("./hello.sh")).status == "failed"


async def test_a_checks_files_are_written_afresh_and_read_only(run):
    command = 'f="$XYGLUE_CHECKS/in/a"; ls -l "$f"; cat "$f"; chmod +w "$f"; echo spoiled > "$f"'
    for _ in range(2):
        heard = []
        result = await run(command, heard.append, files={"in/a": "fresh\r\n"})
        assert result.output.startswith("-r--r--r--") and "fresh" in result.output
        assert "fresh" in "".join(heard)


async def test_a_check_can_read_the_answer_and_names_files_as_the_project_does(run):
    result = await run('cat "$XYGLUE_ANSWER"; echo " $PWD/a.py"', answer="It was $(b).")
    assert result.output == "It was $(b). a.py\n"


async def test_clashing_file_names_get_a_clear_error(run):
    with pytest.raises(InputError, match="cannot have 'a/b'"):
        await run("true", files={"a": "", "a/b": ""})


async def test_a_check_that_times_out_keeps_its_output(run):
    result = await run("echo begun; sleep 60", timeout=0.5)
    assert (result.status, result.output.strip()) == ("timed_out", "begun")


async def test_a_long_list_of_tests_is_read_whole_and_only_its_tail_is_kept(run, tmp_path):
    listing = "1..9000\n" + "".join(f"ok {n} - case {n}\n" for n in range(9000))
    write(tmp_path / "copy", {"listing": listing})
    result = await run("cat listing")
    assert len(result.tests) == 9000
    assert len(result.output) < 10_000 and result.output.rstrip().endswith("case 8999")
