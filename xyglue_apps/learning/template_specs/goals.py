"""Reduces a goal to its shape: what is left once harmless wording and slot values are set aside.

Only differences that cannot change the job are forgiven. Word order, negation, numbers and quoted
text all count, because a miss costs some thinking and a wrong hit costs a wrong result.
"""

import hashlib
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from xyglue_core.quotations import own_words, quotations_in

_TOKEN = re.compile(r"""```.*?```|`[^`]*`|"[^"]*"|(?<!\w)'[^']*'(?!\w)|\S+""", re.DOTALL)
_STRAIGHT_QUOTES = str.maketrans("“”‘’", "\"\"''")
_COURTESIES = [
    phrase.split()
    for phrase in (
        *("please", "kindly", "can you", "could you", "would you", "will you", "help me"),
        *("i want you to", "i need you to", "i'd like you to", "i would like you to"),
        *("i want to", "i need to", "i'd like to", "i would like to", "let's", "go ahead and"),
    )
]
_CLOSINGS = [["please"], ["thanks"], ["thank", "you"], ["for", "me"]]
# "Build the docs" is not "write the docs", so these are one verb only before "a" or "an".
_MAKING = {"build", "make", "write", "generate", "implement", "develop", "create"}
_SAME_VERB = {"repair": "fix", "mend": "fix", "delete": "remove"}
_ARTICLES = {"a", "an", "the"}
# Before one of these, "a" is a name: "rename a to b".
_JOINTS = {"to", "and", "or", "with", "from", "in", "into", "for", "of", "by", "as", "is", "on"}
_NEVER_VALUES = {
    *_JOINTS,
    *_ARTICLES,
    *("no", "not", "none", "nothing", "all", "each", "every", "any", "some", "only", "now"),
    *("me", "us", "it", "them", "this", "that", "these", "those", "my", "our", "its"),
}
_NAMING = {"named", "called"}
# ASCII letters and digits alone, so that a value means nothing to a shell or to any other syntax.
_VALUE = re.compile(r"[A-Za-z][A-Za-z0-9]{1,59}")
_SLOT = "\0"


@dataclass(frozen=True)
class GoalShape:
    shape: str
    # The words that could be slots, in order: one after "for", "named" or "called", or in quotes.
    values: tuple[str, ...]


@lru_cache(maxsize=64)
def read_goal(text: str) -> GoalShape:
    written = _tokens(own_words(text))
    # In "rename foo to Foo", case is the whole point.
    spellings = Counter(word.casefold() for word in set(written[1:]))
    words = [
        (word if _is_quoted(word) or spellings[word.casefold()] > 1 else word.casefold(), word)
        for word in written
    ]
    words = [(w.casefold() if w.casefold() in _NEVER_VALUES else w, raw) for w, raw in words]
    shape: list[str] = []
    values = []
    for word, raw in _without_articles(_with_plain_verb(_without_courtesies(words))):
        if value := _value(word, raw, shape[-1] if shape else ""):
            values.append(value)
        shape.append(_SLOT if value else "rest" if word == "restful" else word)
    # What is quoted from an issue has no slots, and matches only itself.
    shape += quotations_in(text)
    digest = hashlib.sha256("\n".join(shape).encode(errors="replace")).hexdigest()
    return GoalShape(digest[:32], tuple(values))


_Words = list[tuple[str, str]]


def _tokens(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES).strip()
    text = re.sub(r"(?<=[\w\"'`)])[.!?]{1,3}$", "", text)
    tokens = [
        re.sub(r"(?<=\w)[.,:;]$", "", token)
        for token in _TOKEN.findall(re.sub(r"(?<=\w[\"'`])[.,](?=\s)", "", text))
    ]
    return tokens or [text]


def _is_quoted(word: str) -> bool:
    return len(word) > 1 and word[0] == word[-1] and word[0] in "\"'`"


def _without_courtesies(words: _Words) -> _Words:
    plain = [word.casefold() for word, _ in words]
    start, end = 0, len(words)
    while found := next((p for p in _COURTESIES if plain[start : start + len(p)] == p), None):
        start += len(found)
    while found := next((p for p in _CLOSINGS if plain[:end][-len(p) :] == p), None):
        # "Print thanks" has no courtesy in it.
        if end - len(found) - start < 3:
            break
        end -= len(found)
    return words[start:end] or words


def _with_plain_verb(words: _Words) -> _Words:
    verb, rest = words[0][0].casefold(), words[1:]
    if verb in _MAKING:
        after = rest[1:] if rest and rest[0][0] in ("me", "us") else rest
        if after and after[0][0] in ("a", "an"):
            verb, rest = "create", after
    return words if _is_quoted(verb) else [(_SAME_VERB.get(verb, verb), words[0][1]), *rest]


def _without_articles(words: _Words) -> _Words:
    following = [*(word for word, _ in words[1:]), ""]
    return [
        pair
        for pair, after in zip(words, following, strict=True)
        if pair[0] not in _ARTICLES or after in _JOINTS or not re.match(r"[\w\"'`]", after)
    ]


def _value(word: str, raw: str, before: str) -> str | None:
    if _is_quoted(word):
        value = word[1:-1]
    elif before in _NAMING:
        value = raw
    elif before == "for":
        value = word
    else:
        return None
    return value if _VALUE.fullmatch(value) and value.lower() not in _NEVER_VALUES else None
