"""Reads slips of the fingers as the words that were meant.

There is no dictionary to tell a slip from another word, so only the slips that seldom make one
count: "lnit" is "lint", and "link" is not.
"""

import re
from collections.abc import Collection, Container, Iterable

# Letters that stand alone, unlike those in a file's name, in code or in quotation marks.
_PLAIN_WORD = re.compile(r"(?<![^\s(])[A-Za-z]{3,}(?=[,.;:!?)]*(?:\s|$))")
_KNOWN = {
    **{"teh": "the", "hte": "the", "adn": "and", "nad": "and", "taht": "that", "thsi": "this"},
    **{"dont": "don't", "cant": "can't", "wont": "won't", "doesnt": "doesn't", "whats": "what's"},
    **{"pkgs": "packages", "libs": "libraries", "reqs": "requirements", "errs": "errors"},
    **{"upto": "up to", "uptodate": "up to date", "lastest": "latest", "pleas": "please"},
}
_WORDS_TOO = {"form", "liner", "liners", "liter", "lining", "pined", "commend", "exiting", "sable"}
_VOWELS = set("aeiou")
# A longer goal is no request for a chore, and every word of it would be compared.
_LONGEST_GOAL = 2_000


def slips_in(goal: str, known: Collection[str], keywords: Container[str]) -> dict[str, str]:
    """Each slip, with the known word that it stands for. A short one has to be a keyword."""
    slips = {}
    typed = _PLAIN_WORD.findall(goal) if len(goal) <= _LONGEST_GOAL else []
    for word in dict.fromkeys(map(str.lower, typed)):
        if word in known or word in _WORDS_TOO:
            continue
        if word in _KNOWN:
            meant = [_KNOWN[word]] if _KNOWN[word].split()[-1] in known else []
        else:
            near = (w for w in known if w[0] == word[0] and (len(w) > 5 or w in keywords))
            meant = [w for w in near if _is_a_slip(word, w)]
        if len(meant) == 1:
            slips[word] = meant[0]
    return slips


def corrected(goal: str, slips: dict[str, str]) -> str:
    return _PLAIN_WORD.sub(lambda word: slips.get(word[0].lower(), word[0]), goal)


def _is_a_slip(typed: str, word: str) -> bool:
    if len(typed) == len(word):
        wrong = [place for place in range(len(word)) if typed[place] != word[place]]
        if len(wrong) == 2:
            return typed[wrong[0] : wrong[1] + 1] == word[wrong[1]] + word[wrong[0]]
        if len(wrong) > 2 or wrong[0] >= len(word) - 2:
            return False
        return len(word) > 8 or (len(word) > 6 and {typed[wrong[0]], word[wrong[0]]} <= _VOWELS)
    if len(typed) < len(word):
        return len(word) > 5 and typed in _less_an_inner_letter(word)
    doubled = (word[: place + 1] + word[place:] for place in range(len(word)))
    return typed in doubled or (len(word) > 6 and word in _less_an_inner_letter(typed))


def _less_an_inner_letter(word: str) -> Iterable[str]:
    return (word[:place] + word[place + 1 :] for place in range(1, len(word) - 1))
