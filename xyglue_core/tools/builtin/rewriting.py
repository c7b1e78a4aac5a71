"""Replacing all of a file's text, in the form in which the file was saved."""

import codecs
from collections import defaultdict, deque
from itertools import takewhile

from xyglue_core.errors import ToolError
from xyglue_core.tools.builtin.editing import split_lines

_REPLACEMENT = "\ufffd"
_INSTEAD = "Use edit_file on the ASCII text around it, or convert the file with iconv first."


def rewritten(old: bytes, text: str) -> bytes:
    """Lines that read as before keep their bytes. Others end as most of the file's lines do."""
    mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    is_utf8, crlf = is_valid_utf8(old), old.count(b"\r\n")
    text = text.removeprefix("\ufeff") if mark else text
    if is_utf8 and not crlf:
        return mark + text.encode()
    line_end = "\r\n" if 2 * crlf >= old.count(b"\n") and crlf else "\n"
    body = old.removeprefix(mark).decode(errors="surrogateescape")
    stored = [line.encode(errors="surrogateescape") for line in split_lines(body)]
    before = [line.decode(errors="replace").replace("\r\n", "\n") for line in stored]
    after = split_lines(text.replace("\r\n", "\n"))

    head = _in_common(before, after)
    tail = _in_common(before[head:][::-1], after[head:][::-1])
    middle, changed = slice(head, len(before) - tail), after[head : len(after) - tail]
    unused: dict[str, deque[bytes]] = defaultdict(deque)
    for line, data in zip(before[middle], stored[middle], strict=True):
        unused[line].append(data)
    written = []
    for number, line in enumerate(changed, head + 1):
        if unused[line]:
            written.append(unused[line].popleft())
        elif is_utf8 or line.isascii():
            written.append(line.replace("\n", line_end).encode())
        else:
            raise ToolError(
                f"The file is not UTF-8, so a new or changed line must be plain ASCII, and line "
                f"{number} is not. {_INSTEAD}"
            )
    if not is_utf8:
        _refuse_look_alikes(before, stored, after, unused)
    return mark + b"".join([*stored[:head], *written, *stored[middle.stop :]])


def refuse_replacement_characters(old: bytes, text: str) -> None:
    if _REPLACEMENT in text and not is_valid_utf8(old):
        raise ToolError(
            f"{_REPLACEMENT} stands for bytes of the file that are not UTF-8. {_INSTEAD}"
        )


def is_valid_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _in_common(first: list[str], second: list[str]) -> int:
    return sum(
        1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    )


def _refuse_look_alikes(
    before: list[str], stored: list[bytes], after: list[str], unused: dict[str, deque[bytes]]
) -> None:
    """Lines that differ only in unreadable bytes read the same: either may have been meant."""
    forms, kept = defaultdict(set), set(after)
    for line, data in zip(before, stored, strict=True):
        forms[line].add(data.rstrip(b"\r\n"))
    if doubtful := [line for line in kept if unused.get(line) and len(forms[line]) > 1]:
        raise ToolError(
            f"The file is not UTF-8, and several different lines read as {min(doubtful)!r:.80}. "
            f"It is unclear which of them to keep. {_INSTEAD}"
        )
