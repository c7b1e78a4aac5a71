"""Syntax colours for the lines of a diff."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import PurePosixPath

from django.utils.safestring import SafeString, mark_safe
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Token, is_token_subtype

from runs.web.presenters.text import exact

# Some lexers take very long over minified code.
_LONGEST_LINE = 500
# The first that fits. The classes are those of a terminal's colours.
_CLASSES = [
    (Token.Comment, "fg-grey"),
    (Token.Literal.String, "fg-blue"),
    (Token.Literal.Number, "fg-cyan"),
    (Token.Keyword, "fg-magenta"),
    (Token.Operator.Word, "fg-magenta"),
    (Token.Name.Function, "fg-violet"),
    (Token.Name.Class, "fg-violet"),
    (Token.Name.Tag, "fg-violet"),
    (Token.Name.Decorator, "fg-yellow"),
    (Token.Name.Builtin, "fg-yellow"),
    (Token.Name.Attribute, "fg-yellow"),
    (Token.Generic.Heading, "bold"),
    (Token.Generic.Subheading, "bold"),
]


def highlighted(file_name: str, lines: Sequence[tuple[str, str]]) -> list[SafeString]:
    """The HTML of each (kind, text). A hunk's old side and its new side are read apart."""
    shown = [exact(text) for _, text in lines]
    lexer = _lexer_for(PurePosixPath(file_name).name)
    if lexer is None or any(len(text) > _LONGEST_LINE for _, text in lines):
        return shown
    for is_heading, group in groupby(range(len(lines)), lambda place: lines[place][0] == "hunk"):
        hunk = [] if is_heading else list(group)
        for own, other in (("removed", "added"), ("added", "removed")):
            side = [place for place in hunk if lines[place][0] != other]
            if side and (own == "added" or any(lines[place][0] == own for place in side)):
                coloured = _coloured(lexer, [lines[place][1] for place in side])
                for place, html in zip(side, coloured, strict=False):
                    shown[place] = html
    return shown


@lru_cache(maxsize=512)
def _lexer_for(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found() if found else None


def _coloured(lexer: Lexer, texts: list[str]) -> list[SafeString]:
    source = "\n".join(texts) + "\n"
    tokens = list(lexer.get_tokens_unprocessed(source))
    if "".join(text for _, _, text in tokens) != source:
        # What is shown must be the file's own text, whatever a lexer made of it.
        return []
    lines = [""]
    for _, token, text in tokens:
        name = next((name for kind, name in _CLASSES if is_token_subtype(token, kind)), None)
        for number, part in enumerate(text.split("\n")):
            if number:
                lines.append("")
            lines[-1] += (
                f'<span class="{name}">{exact(part)}</span>' if name and part else exact(part)
            )
    return list(map(mark_safe, lines))
