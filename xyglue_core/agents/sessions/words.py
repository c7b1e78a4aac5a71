"""What a search of transcripts takes for a match, in every store alike."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from xyglue_core.models.messages import Message

_MOST_WORDS = 32
_LONGEST_WORD = 200
_WORDS_BEFORE = 6
_EXCERPT_CHARACTERS = 160


def folded(text: str) -> str:
    """Without case, and without the accents of Latin, Greek and Cyrillic letters."""
    if text.isascii():
        return text.lower()
    accents = dict.fromkeys(range(0x300, 0x370))
    return unicodedata.normalize("NFKD", text).casefold().translate(accents)


def words_of(text: str) -> list[str]:
    """Whatever is typed is text to look for, never query syntax."""
    text = text.encode(errors="replace").decode().replace("\0", " ")
    words = (word.strip('"')[:_LONGEST_WORD] for word in folded(text).split())
    return list(dict.fromkeys(filter(None, words)))[:_MOST_WORDS]


def searched_text(message: Message) -> str:
    """What people, the model and tools said. The loop's own notes are left out."""
    if message.note:
        return ""
    calls = (text for call in message.calls for text in (call.name, *_values(call.params)))
    return "\n".join([message.text, *calls]).strip()


def excerpt(texts: Sequence[str], words: Sequence[str]) -> str:
    """One line, from the first of the texts that hold the most words."""
    best = max(texts, key=lambda text: sum(map(folded(text).__contains__, words)), default="")
    parts = best.split()
    hits = (n for n, part in enumerate(parts) if any(map(folded(part).__contains__, words)))
    start = max(next(hits, 0) - _WORDS_BEFORE, 0)
    line = ("…" if start > 0 else "") + " ".join(parts[start : start + _EXCERPT_CHARACTERS])
    return line if len(line) <= _EXCERPT_CHARACTERS else f"{line[: _EXCERPT_CHARACTERS - 1]}…"


def _values(data: Any) -> Iterator[str]:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _values(item)
    else:
        yield str(data)
