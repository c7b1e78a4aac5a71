"""The things that a goal names, in the user's own words."""

import re
from functools import cache
from itertools import zip_longest

from thinking.knowledge import KNOWLEDGE
from thinking.language.words import stem_of
from xyglue_core.yaml_files import read_shipped

MOST_NOUNS = 4
_MOST_WORDS = 4
_LONGEST = 60
# A name may hold dots, slashes and dashes (src/app.py, --dry-run), but does not end in them.
_TOKEN = re.compile(r"(?:--|/|\.(?=\w))?\w(?:[\w./:+#'’-]*[\w+#])?|\n|\S")
_ARTICLES = {"a", "an", "the", "my", "our", "your", "their", "its"}
_INTRODUCING = {*_ARTICLES, "every", "each", "of"}
_BEFORE_A_VERB = {"i", "we", "should", "must", "can", "cannot", "can't", "won't", "doesn't"}


@cache
def _lists() -> tuple[frozenset[str], frozenset[str]]:
    data = read_shipped(KNOWLEDGE / "not_nouns.yaml")
    return frozenset(data["never"].split()), frozenset(map(stem_of, data["verbs"].split()))


def nouns_in(goal: str) -> list[str]:
    """Runs of words between the verbs and the grammar: "fix the CSV importer" has one."""
    never, verbs = _lists()
    runs: list[list[str]] = [[]]
    previous = ""
    tokens = _TOKEN.findall(goal)
    for token, following in zip_longest(tokens, tokens[1:], fillvalue=""):
        word = token.lower().replace("’", "'")
        # After "the", a word that could be a verb is not one: "the build", "a sign-up form".
        is_a_verb = previous in _BEFORE_A_VERB or (
            previous not in _INTRODUCING
            and (stem_of(word) in verbs or (following.lower() in _ARTICLES and not runs[-1]))
        )
        is_a_manner = word.endswith("ly") and len(word) > 5 and previous not in _INTRODUCING
        if word in never or is_a_verb or is_a_manner or not any(map(str.isalnum, word)):
            runs.append([])
        else:
            runs[-1].append(token)
        previous = word
    names = (" ".join(run[-_MOST_WORDS:]) for run in runs if run and not run[0][0].isdigit())
    return list(dict.fromkeys(name for name in names if 1 < len(name) <= _LONGEST))[:MOST_NOUNS]
