"""Keeps a run's searchable text up to date: when it is created, and whenever it ends or waits."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from runs.models import BriefRevision, Run, SearchEntry
from xyglue_core.project.outcomes.text import without_colour

# PostgreSQL refuses a document whose words take more than a megabyte.
_MOST_CHARACTERS = {"brief": 50_000, "errors": 50_000, "transcript": 200_000}
# Indexing holds up the commit with which a run ends or waits.
_MOST_STREAMED = 4_000_000
_WORD = re.compile(r"[^\x00-/:-@\[-`{-\x7f]+")
_SPOKEN = ("message_added", "step_finished", "call_finished", "check_finished")
# The text of the files that a Brief writes, and words that every Brief has.
_UNSEARCHED = {"content", "files", "source", "tool", "kind", "voices", "risk", "past", "goal"}


def index_goal(run: Run) -> None:
    SearchEntry.objects.create(run=run, goal=run.goal)


def index_run(run: Run) -> None:
    briefs = BriefRevision.objects.filter(run=run, revision=run.revision or 0)
    errors, transcript = [run.error, *run.attempts.values_list("error", flat=True)], []
    for data in run.events.filter(type__in=_SPOKEN).order_by("seq").values_list("data", flat=True):
        errors.append(data.get("error") or "")
        message = data.get("message", {})
        transcript += [data.get("output") or data.get("report", {}).get("output", "")]
        if message.get("role") == "assistant":
            transcript += [message["text"], *_texts([c["params"] for c in message["calls"]])]
        elif message.get("role") == "tool":
            transcript.append(message["text"])
    parts = {
        "brief": list(_texts(briefs.values_list("content", flat=True).first(), _UNSEARCHED)),
        "errors": errors,
        "transcript": [*transcript, *_streamed(run)],
    }
    texts = {name: _joined(part, _MOST_CHARACTERS[name]) for name, part in parts.items()}
    if not SearchEntry.objects.filter(run=run).update(**texts):
        SearchEntry.objects.create(run=run, goal=run.goal, **texts)


def _streamed(run: Run) -> list[str]:
    """What steps and checks printed. The events that end them hold only its start and its end."""
    chunks, room = defaultdict(list), _MOST_STREAMED
    printed = run.events.filter(type="output").order_by("seq").values_list("data", flat=True)
    for data in printed.iterator(chunk_size=100):
        if data["of"] != "thinking":
            chunks[data["path"], data["of"], data["name"]].append(data["text"][:room])
            if (room := room - len(data["text"])) <= 0:
                break
    return [without_colour("".join(each)) for each in chunks.values()]


def _texts(data: Any, without: set[str] | None = None) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict):
        yield from _texts([v for k, v in data.items() if k not in (without or ())], without)
    elif isinstance(data, list):
        for item in data:
            yield from _texts(item, without)


def _joined(texts: list[str], most: int) -> str:
    """Each line once. Of too many, the first and the last, and each word of the rest once."""
    text = "\n".join(dict.fromkeys(line for text in texts for line in text.splitlines()))
    if len(text) <= most:
        return text
    edge = most // 8
    words = dict.fromkeys(_WORD.findall(" ".join(dict.fromkeys(text.split()))))
    # Counters, times and hashes are most of a long log's words, and the least sought.
    likeliest = sorted(
        words, key=lambda word: (not word.isalpha(), word[0].isdigit(), len(word) > 30)
    )
    return "\n".join([text[:edge], text[-edge:], " ".join(likeliest)[: most - 2 * edge]])
