"""Text that looks the same and is not."""

import re
import unicodedata

_PLAIN = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019\u201a\u201b\u2032\u02bc", "'"),
        **dict.fromkeys("\u201c\u201d\u201e\u201f", '"'),
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-"),
        # These show as nothing.
        **dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff"),
    }
)
# `translate` is slow on all of a long text.
_UNUSUAL = re.compile(f"[{''.join(map(chr, _PLAIN))}]+")
_MOST_NAMED = 4


def composed(text: str) -> str:
    """An accent may be part of its letter or follow it, and both are the same text."""
    return unicodedata.normalize("NFC", text)


def plain(text: str) -> str:
    """With the usual form of each space, quote, dash and letter. Lines keep their numbers."""
    if text.isascii():
        return text
    return _UNUSUAL.sub(lambda run: run[0].translate(_PLAIN), unicodedata.normalize("NFKC", text))


def difference(found: str, asked: str) -> str:
    """Names what is not ASCII and only in one of the two, as a sentence to append."""
    sentences = []
    for whose, one, other in (("It has", found, asked), ("You wrote", asked, found)):
        own = [each for each in dict.fromkeys(one) if not each.isascii() and each not in other]
        # Ordinary letters last: they are seldom what the eye misses.
        own.sort(key=lambda each: each.isalnum())
        if names := [f"U+{ord(c):04X} {unicodedata.name(c, '')}".strip() for c in own]:
            sentences.append(f" {whose} {', '.join(names[:_MOST_NAMED])}.")
    return "".join(sentences)
