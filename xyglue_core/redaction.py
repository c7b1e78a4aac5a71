"""Taking secrets out of text before it is stored or sent to a model.

Only known values, unmistakable token formats and private keys are taken. A guess that hit
ordinary source code would leave a model unable to edit it.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from xyglue_core.known_secrets import (
    SHORTEST_SECRET,
    is_distinctive,
    is_secret_name,
    machine_secrets,
    project_secrets,
)

MARKER = "[xyglue:redacted]"
# Databases refuse NUL and lone surrogates. Their stand-ins are rare enough to count as markers.
_NUL, _SURROGATE = "\u2400", "\u2426"

_Span = tuple[int, int]

# Each token format's prefixes, and what follows them.
_TOKENS = {
    ("sk-ant-", "sk-or-v1-"): r"[\w-]{20,}",
    ("sk-proj-", "sk-svcacct-", "sk-admin-", "nvapi-", "github_pat_", "pypi-AgE"): r"[\w-]{40,}",
    ("sk-",): r"[A-Za-z0-9]{32,}",
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "npm_", "hf_"): r"[A-Za-z0-9]{34,}",
    ("glpat-", "xoxb-", "xoxp-", "xoxa-", "xoxr-"): r"[\w-]{20,}",
    ("sk_live_", "rk_live_"): r"[A-Za-z0-9]{20,}",
    ("AIzaSy",): r"[\w-]{33,}",
    ("AKIA",): r"[A-Z0-9]{16,}",
}
_PREFIXES = [prefix for prefixes in _TOKENS for prefix in prefixes]
_TOKEN = "|".join(f"(?:{'|'.join(prefixes)}){rest}" for prefixes, rest in _TOKENS.items())
_TOKEN_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_SHORTEST_TOKEN = 20

# Between a key's lines there may be escaped line ends, quotes, diff marks and line numbers.
_GAP = r"""(?:[\s"',+>#-]|\\+[rn]|\d+[\t:])*"""
_BASE64 = "[A-Za-z0-9+/=]"
_BEGIN = "-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_LAST_LINES = f"(?:{_GAP}{_BASE64}+){{0,2}}{_GAP}-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_KEY_HEADERS = rf"(?:{_GAP}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,100}})*"
# Cut output can hold either end of a key alone.
_KEY_FROM_ITS_START = f"{_BEGIN}{_KEY_HEADERS}(?:{_GAP}{_BASE64}{{20,}})+(?:{_LAST_LINES})?"
_KEY_FROM_ITS_END = f"{_BASE64}{{60,}}(?:{_GAP}{_BASE64}{{60,}})*{_LAST_LINES}"
_KEY_OPENING = "-----BEGIN "
# How far past its last sure line a key may still go on.
_KEY_SLACK = 300
_MOST_HELD = 64 * 1024

# An error may have cut what it quotes, and nobody edits one, so there a guess does no harm.
_SURE_START = 16
_REST_OF_IT = r"""[^\s'"&]*"""
# XYGLUE's own tokens and Telegram's, too.
_MORE_PREFIXES = [*_PREFIXES, "xyglue_[0-9a-f]{8}", "[0-9]{6,12}:AA"]
_TOKEN_START = rf"(?<![\w.-])(?:{'|'.join(_MORE_PREFIXES)})[\w-]{{8,}}"
_URL_LOGIN = r"""(?<=://)(?!USER:PASSWORD@)(?:[^\s/@:]{0,200}:[^\s]{0,500}|[\w-]{20,200})(?=@)"""
_SETTING = r"""(?<![\w-])([\w-]+)=(?=([^\s'"&]{1,500}))"""


class Redactor:
    """Replaces secrets with MARKER. Short and dictionary-like values are never taken for one."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        bare = (_storable(secret).replace(_NUL, "").strip() for secret in secrets)
        forms = {form for secret in bare for form in _forms(secret)}
        self._known = sorted(forms)

    @classmethod
    def for_run(
        cls, folder: Path | None, secret_files: Sequence[str], extra: Iterable[str] = ()
    ) -> Self:
        """`secret_files` are relative to `folder`, the user's own project."""
        in_project = project_secrets(folder, secret_files) if folder and secret_files else ()
        return cls([*machine_secrets(), *in_project, *extra])

    def text(self, text: str) -> str:
        text = _storable(text)
        if len(text) < SHORTEST_SECRET:
            return text
        spans = self._spans(text)
        return _replace(text, spans) if spans else text

    def value(self, value: Any) -> Any:
        """A copy of a JSON value with every string redacted, keys included."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.value(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        return value

    def stream(self) -> "RedactingStream":
        return RedactingStream(self)

    @staticmethod
    def holds_marker(value: Any) -> bool:
        """Whether redaction may have altered this JSON value, which must then not be replayed."""
        if isinstance(value, str):
            return MARKER in value or _NUL in value or _SURROGATE in value
        if isinstance(value, dict):
            value = [*value, *value.values()]
        return isinstance(value, list | tuple) and any(map(Redactor.holds_marker, value))

    def _spans(self, text: str) -> list[_Span]:
        """Where the secrets are: in order, with overlapping ones joined."""
        spans = self._found_in(text)
        if _NUL in text:
            # A command that prints UTF-16 as it is puts a NUL beside every letter.
            bare, place_of = _without_nuls(text)
            spans += [(place_of(a), place_of(b - 1) + 1) for a, b in self._found_in(bare)]
        return _joined(spans) if spans else spans

    def _found_in(self, text: str) -> list[_Span]:
        spans = []
        for secret in self._known:
            start = text.find(secret)
            while start >= 0:
                spans.append((start, start + len(secret)))
                start = text.find(secret, start + len(secret))
        if len(text) >= _SHORTEST_TOKEN:
            if _token_prefix().search(text):
                found = _linear(_TOKEN).finditer(text)
                spans += [match.span() for match in found if _looks_issued(match.group())]
            spans += _private_keys(text)
        return spans


class RedactingStream:
    """Redacts text that comes in chunks, holding back only what may be the start of a secret."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._openings = [*redactor._known, *_PREFIXES, _KEY_OPENING]
        self._held = ""

    def feed(self, chunk: str) -> str:
        text = self._held + _storable(chunk)
        spans = self._redactor._spans(text)
        bare, place_of = _without_nuls(text)
        cut = min(map(place_of, self._possible_starts(bare)), default=len(text))
        cut = next((start for start, end in spans if start < cut < end), cut)
        if len(text) - cut > _MOST_HELD:
            cut = len(text)
        self._held = text[cut:]
        return _replace(text[:cut], [span for span in spans if span[1] <= cut])

    def flush(self) -> str:
        held, self._held = self._held, ""
        return self._redactor.text(held)

    def _possible_starts(self, text: str) -> Iterator[int]:
        for opening in self._openings:
            start = text.find(opening[0], max(len(text) - len(opening) + 1, 0))
            while start >= 0 and not opening.startswith(text[start:]):
                start = text.find(opening[0], start + 1)
            if start >= 0:
                yield start
        if token := _token_prefix().search(text, len(text.rstrip(_TOKEN_CHARACTERS))):
            yield token.start()
        start = text.rfind(_KEY_OPENING)
        if start >= 0 and _key_may_go_on(text[start:]):
            yield start


def hide_secrets(message: str) -> str:
    """For a message about bad input: also takes tokens that were cut, and any URL's password."""
    secrets = [secret for secret in machine_secrets() if is_distinctive(secret)]
    starts = [re.escape(s[:_SURE_START]) + _REST_OF_IT for s in secrets if len(s) > _SURE_START]
    spans = Redactor(secrets)._found_in(message)
    tokens = re.finditer(_TOKEN_START, message)
    spans += [token.span() for token in tokens if _looks_issued(token[0])]
    for pattern in (_URL_LOGIN, *starts):
        spans += [found.span() for found in re.finditer(pattern, message)]
    for found in re.finditer(_SETTING, message):
        if is_secret_name(found[1].replace("-", "_")) and is_distinctive(found[2]):
            spans.append(found.span(2))
    return _replace(message, _joined(spans))


def hide_private_keys(text: str) -> str:
    """Mark every line of each key, for callers that go on to pick out lines by number."""
    pieces, place = [], 0
    for start, end in _joined(_private_keys(text)):
        pieces += [text[place:start], MARKER, f"\n{MARKER}" * text.count("\n", start, end)]
        place = end
    return "".join(pieces) + text[place:]


def _forms(secret: str) -> Iterator[str]:
    """A secret as it shows in plain text, JSON, URLs and raw UTF-16, and each of its lines."""
    if is_distinctive(secret):
        yield from (secret, json.dumps(secret)[1:-1], quote(secret, safe=""))
        if not secret.isascii():
            for encoding in ("utf-16-le", "utf-16-be"):
                yield secret.encode(encoding).decode(errors="replace").replace("\0", "")
        if "\n" in secret:
            lines = map(str.strip, secret.splitlines())
            yield from (line for line in lines if len(line) >= 20 and not line.startswith("-----"))


def _without_nuls(text: str) -> tuple[str, Callable[[int], int]]:
    """Also gives the way back, from a place in the shorter text to its place in this one."""
    pieces = text.split(_NUL)
    nuls = list(accumulate(map(len, pieces[:-1])))
    return "".join(pieces), lambda place: place + bisect_right(nuls, place)


def _storable(text: str) -> str:
    if "\0" in text:
        text = text.replace("\0", _NUL)
    return text if text.isascii() else re.sub("[\ud800-\udfff]", _SURROGATE, text)


@cache
def _token_prefix() -> re.Pattern[str]:
    """Far quicker to rule a short string out with than a call into RE2."""
    return re.compile("|".join(_PREFIXES))


@cache
def _linear(pattern: str) -> Any:
    import re2

    return re2.compile(pattern)


def _looks_issued(token: str) -> bool:
    """Not a placeholder from documentation, nor a long name such as task-ant-colony-simulation."""
    body = token[-_SHORTEST_TOKEN:]
    is_words = token.islower() and not re.search("[0-9]", token)
    return not (is_words or "EXAMPLE" in token or len(set(body)) < 3)


def _private_keys(text: str) -> list[_Span]:
    if "PRIVATE KEY" not in text:
        return []
    patterns = (_KEY_FROM_ITS_START, _KEY_FROM_ITS_END)
    return [match.span() for pattern in patterns for match in _linear(pattern).finditer(text)]


def _key_may_go_on(text: str) -> bool:
    """For text that starts at a BEGIN line."""
    if not _linear(_BEGIN).match(text):
        return bool(re.fullmatch(r"-----BEGIN [A-Z0-9 ]{0,40}-{0,4}", text))
    key = _linear(_KEY_FROM_ITS_START).match(text)
    if key and key.group().endswith("-----"):
        return False
    return len(text) - (key.end() if key else 0) < _KEY_SLACK


def _joined(spans: list[_Span]) -> list[_Span]:
    joined: list[_Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def _replace(text: str, spans: list[_Span]) -> str:
    pieces, place = [], 0
    for start, end in spans:
        pieces += [text[place:start], MARKER]
        place = end
    return "".join(pieces) + text[place:]
