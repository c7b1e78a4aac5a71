from tests.learning.helpers import db
from xyglue_apps.learning.memory import entries
from xyglue_apps.learning.memory.entries import MemoryScope


async def remember(text, *place):
    return await db(entries.add, text, MemoryScope(*map(str, place)), by="ada")


async def proposals():
    return await db(lambda: list(entries.proposed().reverse()))


def physics(brief):
    return [constraint.name for constraint in brief.constraints if constraint.kind == "physics"]


def noted(brief, words):
    return any(words in note for note in brief.notes)


def put(folder, name, content):
    file = folder / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
