"""A chore, and then an `agent` step for what no tool can do."""

import pytest

from tests.model_server import use
from tests.model_thinking.answers import survey
from tests.playbooks.chore_projects import changed_in, wheel
from tests.thinking.briefs import fill

GOAL = "upgrade the dependencies and fix what breaks"


def script_edits(model, *edits):
    writes = [use("write_file", path=path, content=content) for path, content in edits]
    model.set_script([survey(playbook_fits=True, files=[]), *writes, "Done."])


def shop(folder):
    wheel(folder / "wheels", "xyg_till", "1.0.0", "def total(): return 3")
    wheel(folder / "wheels", "xyg_till", "2.0.0", "def amount(): return 3")
    files = {
        "requirements.txt": "--find-links wheels\nxyg_till==1.0.0\n",
        "shop.py": "from xyg_till import total\n",
        "test_shop.py": "def test_total():\n    import shop\n    assert shop.total() == 3\n",
    }
    return fill(folder, files)


@pytest.mark.network
async def test_the_model_fixes_what_an_upgrade_breaks(model, engine, tmp_path):
    script_edits(model, ("shop.py", "from xyg_till import amount as total\n"))
    result = await engine.run(
        GOAL, folder=shop(tmp_path / "shop"), mode="auto", allow=["shell_exec"]
    )
    assert (result.path_used, result.verified) == ("A", True), result.error
    assert "it breaks test_shop.py::test_total" in " ".join(model.requests[1].texts)
    assert "xyg-till 1.0.0 → 2.0.0" in result.output
    assert await changed_in(engine, result) == ["requirements.txt", "shop.py"]


@pytest.mark.network
@pytest.mark.parametrize(
    ("edit", "status"),
    [
        (("requirements.txt", "--find-links wheels\nxyg_till==1.0.0\n"), "failed"),
        # A person must say whether a rewritten test was meant.
        (("test_shop.py", "def test_total(): pass\n"), "success"),
    ],
)
async def test_taking_the_upgrade_back_or_gutting_a_test_fixes_nothing(
    model, engine, tmp_path, edit, status
):
    script_edits(model, edit)
    result = await engine.run(
        GOAL, folder=shop(tmp_path / "shop"), mode="auto", allow=["shell_exec"], path="A"
    )
    assert not result.verified and result.attempts[0].status == status


@pytest.mark.network
@pytest.mark.parametrize(("code", "holds"), [("print(1)\n", True), ("print(y)  # noqa\n", False)])
async def test_the_model_fixes_the_lint_that_is_left_and_silences_none(
    model, engine, tmp_path, code, holds
):
    script_edits(model, ("a.py", code))
    folder = fill(tmp_path / "shop", {"a.py": "import os\nprint(y)\n"})
    result = await engine.run(
        "fix the lint and the rest by hand",
        folder=folder,
        mode="auto",
        allow=["shell_exec"],
        path="A",
    )
    assert "F821 Undefined name `y`" in " ".join(model.requests[1].texts)
    assert result.verified == holds, result.error
