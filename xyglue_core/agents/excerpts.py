"""Parts of files for a model's first message, which save it the calls to read them."""

import re
from collections.abc import Iterable

from xyglue_core.agents.calls import CallTool
from xyglue_core.models.messages import ToolCall
from xyglue_core.prompt_text import fenced

_MOST_CHARACTERS = 16_000
_MOST_PLACES = 12


async def excerpts(places: Iterable[str], call_tool: CallTool) -> str:
    """Each place is `path` or `path:first-last`. One that is unreadable or too long is left out.

    They are read by the model's own tool, so the user's permission rules hold for them.
    """
    parts, room = [], _MOST_CHARACTERS
    for place in list(dict.fromkeys(places))[:_MOST_PLACES]:
        params: dict[str, str | int] = {"path": place}
        if lines := re.fullmatch(r"(.+):(\d{1,9})-(\d{1,9})", place):
            params = {"path": lines[1], "start_line": int(lines[2]), "end_line": int(lines[3])}
        read = await call_tool(ToolCall(id="excerpt", name="read_file", params=params))
        if read.success and 0 < len(read.output) <= room:
            parts.append(f"{place}\n{fenced(read.output)}")
            room -= len(read.output)
    return "\n\n".join(parts)
