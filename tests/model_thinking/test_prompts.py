import re
import shlex
import sys

import pytest

from xyglue_core.agents.prompts import prompt
from xyglue_core.brief.model import Check
from xyglue_core.environment.environment import Environment
from xyglue_core.proof.running import run_check

EXAMPLES = re.findall(r"`([^`]*python[^`]*)`", prompt("physicist", "thinking.model.prompts"))
TEST = """\
import export

def test_it():
    assert export.DONE

if __name__ == "__main__":
    test_it()
"""


@pytest.mark.parametrize("example", [0, 1], ids=["pytest", "script"])
@pytest.mark.parametrize("module", ["export.py", "src/export.py"])
async def test_the_commands_that_a_physicist_copies_work_in_any_layout(tmp_path, example, module):
    project = tmp_path / "project"
    (project / "src").mkdir(parents=True)
    python = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {shlex.quote(sys.executable)}"
    run = EXAMPLES[example].replace("python3", python)
    check = Check(name="exports", run=run, files={"test_export.py": TEST})
    for done, status in ((False, "failed"), (True, "passed")):
        (project / module).write_text(f"DONE = {done}\n")
        result = await run_check(check, Environment(project, tmp_path / "home"))
        assert result.status == status and ("assert export.DONE" in result.output) != done
    # In the sandbox nothing else can be written, and pytest's complaints would bury the failure.
    assert all(cache.parent == project for cache in tmp_path.rglob(".pytest_cache"))
