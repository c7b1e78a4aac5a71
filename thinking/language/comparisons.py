"""Tells a technology that a goal holds up for comparison from one that it asks for."""

import re

from thinking.language.words import Words

_REACH = 8
_COMPARED = (
    # "I'd like a Flask app" compares nothing.
    r"(?<!would )(?<!'d )(?<!\bi )(?<!\bwe )(?<!also )(?<!really )(?<!n't )like|unlike|as in"
    r"|(?:similar|akin|comparable|analogous|compared|alternative) to|inspired by|resembling"
    r"|modell?ed (?:on|after)|(?:style|manner|spirit|clone|equivalent) of|[aà] la|same as|the way"
    r"|(?<!rather )(?<!other )than"
)
_STAND_IN = (
    r"(?:the ones?|that|those|what|how|it is|it's|it works|we|you|they)"
    r"(?: (?!in\b|with\b|on\b)\w+){0,2}"
)
_BEFORE = re.compile(
    rf"\b(?:{_COMPARED})(?: {_STAND_IN} (?:in|with|on)| (?:the \w+|that|those) (?:of|from)"
    r"| in| what| how)?(?: an?| the)?$"
)
# "Like the router in Rails" says whose router; "like the demo in Python" says what to write in.
_BEFORE_ITS_PART = re.compile(rf"\b(?:{_COMPARED}) the \w+ in$")
_AFTER = re.compile(
    r"(?:- like|style|esque|clone|lookalike|(?:inspired|compatible)(?! by\b| with\b))\b"
)


def is_a_comparison(words: Words, start: int, end: int, is_a_language: bool) -> bool:
    before = " ".join(words[max(0, start - _REACH) : start])
    return bool(
        _BEFORE.search(before)
        or (not is_a_language and _BEFORE_ITS_PART.search(before))
        or _AFTER.match(" ".join(words[end : end + 2]))
    )
