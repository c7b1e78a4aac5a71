import pytest

from tests.proof.trial import write
from thinking.agents import Request
from thinking.model.relevant_files import places_for
from thinking.rules.scout import RuleScout
from xyglue_core.environment.environment import Environment
from xyglue_core.tools.context import ToolContext
from xyglue_core.tools.executor import execute
from xyglue_core.tools.toolbox import Toolbox

PROJECT = {
    "src/sizes.py": "def naturalsize(n): ...\n",
    "tests/test_sizes.py": "def naturalsize(): ...\n",
    "examples/demo.js": "function matchBase() {}\n",
    "lib/match.js": "\n" * 300 + "lib.matchBase = (input, glob) => {}\n",
    "slices.go": "func (f *Flags) UintSlice(name string) {}\n",
    "slices_test.go": "",
    "other.py": "def should(): ...\n",
}


@pytest.mark.parametrize(
    ("goal", "places"),
    [
        ("naturalsize is off by one", ["src/sizes.py", "tests/test_sizes.py"]),
        ("matchBase should ignore case", ["lib/match.js:301-381"]),
        ("A UintSlice should take hex", ["slices.go", "slices_test.go"]),
        ("It is too slow", []),
    ],
)
async def test_a_goal_leads_to_the_code_that_it_names(tmp_path, goal, places):
    write(tmp_path / "project", PROJECT)
    context = ToolContext(Environment(tmp_path / "project", tmp_path / "home"), print)

    async def call_tool(call):
        return await execute(Toolbox().get(call.name), call.params, context)

    request = Request(goal, tmp_path / "project")
    assert await places_for(request, await RuleScout().survey(request), call_tool) == places
