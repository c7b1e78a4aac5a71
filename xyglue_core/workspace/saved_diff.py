"""Reads a diff as people save and send it, into patches that `git apply` takes."""

import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from xyglue_core import limits
from xyglue_core.errors import InputError
from xyglue_core.text import decode
from xyglue_core.workspace.files import printable
from xyglue_core.workspace.git import GitError, run_git, split_paths, unquote

_MAIL = re.compile(rb"\s*(From .*\n)?([\w-]+:.*\n([ \t].*\n)*)*?subject:", re.IGNORECASE)
_HEADER_WITH_CR = re.compile(rb"^(diff --git |index \w+\.\.|@@ -\d|Subject: ).*\r$", re.MULTILINE)
_NAME = rb'("(?:[^"\\\n]|\\.)*"|[^\t\n]+)'
_FIRST_FILE = re.compile(
    rb"^diff --git (?P<both>.+)\n(?:(?:old|new|similarity) .*\n)*(?:(?:rename|copy) from (.+)\n)?"
    rb"|^--- %b.*\n\+\+\+ %b.*\n@@ " % (_NAME, _NAME),
    re.MULTILINE,
)
# What a diff can mention without holding it.
_OMISSIONS = {
    rb"^Only in (.+): (.+)": "Make it with `diff -ruN`",
    rb"^Binary files .+ and .+ differ$": "Make it with `git diff --binary`",
    rb"^(?:[-+]Subproject commit|Submodule \S+) [0-9a-f]{7,}.*": "Prove the branch instead",
    rb"^diff --(?:cc|combined) .+": "Make it with `git diff HEAD`",
}


@dataclass(frozen=True)
class DiffText:
    text: bytes
    # How many leading folders of each name, such as `a/`, are no part of the path.
    strip: int
    # Of every file that it reads or writes.
    paths: frozenset[str]


def read_diff(data: bytes, name: str, folder: Path, prefix: str) -> list[DiffText]:
    """One patch for each commit. `prefix` leads to `folder` from the top of its repository."""
    if len(data) > limits.MAX_DIFF_BYTES:
        raise InputError(f"{name} is over {limits.MAX_DIFF_BYTES >> 20} MB, the limit for a diff.")
    try:
        text = _with_own_line_ends(decode(data, "surrogateescape").encode(errors="surrogateescape"))
    except UnicodeError:
        raise InputError(f"{name} starts as UTF-16, but is cut short or damaged.") from None
    if not text.strip():
        raise InputError(f"{name} is empty, so there is no change to prove.")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            texts = _from_mail(text, Path(scratch)) if _MAIL.match(text) else [text]
            patches = [
                _patch(text, name, folder, prefix, Path(scratch))
                for text in texts
                if _holds_diff(text, name)
            ]
        except GitError as error:
            reason = error.reason.removeprefix("error: ")
            raise InputError(f"{name} is cut short or damaged: {reason}.") from None
    if not patches:
        hint = "Make one with `git diff` or `diff -u`."
        if b"\r" in text and b"\n" not in text:
            hint = "Its lines end in CR alone: save it with LF or CRLF."
        elif b"\0" in text:
            hint = "It is binary, or UTF-16 with no BOM: save it as UTF-8."
        raise InputError(f"{name} is not a unified diff. {hint}")
    return patches


def _with_own_line_ends(text: bytes) -> bytes:
    """No diff tool ends its headers with CRLF, so where one has it, the saving added it."""
    return text.replace(b"\r\n", b"\n") if _HEADER_WITH_CR.search(text) else text


def _from_mail(text: bytes, scratch: Path) -> list[bytes]:
    (scratch / "mail").mkdir()
    _git(scratch, "mailsplit", "-b", "-d9", "--keep-cr", "-omail", feed=text.lstrip())
    texts = []
    for mail in sorted((scratch / "mail").iterdir()):
        _git(scratch, "mailinfo", "-n", "message", "patch", feed=mail.read_bytes())
        texts.append(_with_own_line_ends((scratch / "patch").read_bytes()))
    return texts


def _holds_diff(text: bytes, name: str) -> bool:
    if re.search(rb"^\x1b\[", text, re.MULTILINE):
        raise InputError(f"{name} has colour codes. Make it with `git diff --no-color`.")
    for pattern, advice in _OMISSIONS.items():
        if found := re.search(pattern, text, re.MULTILINE):
            said = decode(found[0])
            raise InputError(f"{name} names a change that it does not hold ({said}). {advice}.")
    return _FIRST_FILE.search(text) is not None


def _patch(text: bytes, name: str, folder: Path, prefix: str, scratch: Path) -> DiffText:
    # Editors drop the last newline, and with it the blank lines of context before it.
    text = text.removesuffix(b"\n") + b"\n" * 4
    strip = _leading_folders(text)
    paths = _paths(text, strip, scratch)
    for path in sorted(paths):
        parts = path.lower().split("/")
        if path.startswith("/") or ".." in parts:
            raise InputError(f"{name} reaches outside the folder, to {printable(path)}.")
        if ".git" in parts:
            raise InputError(f"{name} reaches into .git, to {printable(path)}.")
    # `git diff` in a subfolder still names files from the top of the repository.
    if prefix and any(p.startswith(prefix) for p in paths) and not (folder / prefix).exists():
        if outside := sorted(path for path in paths if not path.startswith(prefix)):
            raise InputError(f"{name} reaches outside the folder, to {printable(outside[0])}.")
        strip += prefix.count("/")
        paths = frozenset(path.removeprefix(prefix) for path in paths)
    return DiffText(text, strip, paths)


def _leading_folders(text: bytes) -> int:
    """1 where the two sides are in folders of their own, such as `a/` and `b/`."""
    first = _FIRST_FILE.search(text)
    assert first
    both, moved, old, new = first.groups()
    if both:
        half = both[: len(both) // 2]
        is_bare = both.startswith(moved + b" ") if moved else both == half + b" " + half
        return 0 if is_bare else 1
    old, new = unquote(old), unquote(new)
    if b"/dev/null" in (old, new):
        return 1 if old.startswith(b"a/") or new.startswith(b"b/") else 0
    if new.startswith(b"./"):
        return 1
    (old_top, _, old_rest), (new_top, _, new_rest) = old.partition(b"/"), new.partition(b"/")
    return 1 if old_top != new_top and old_rest and old_rest == new_rest else 0


def _paths(text: bytes, strip: int, scratch: Path) -> frozenset[str]:
    listing = ("apply", "--numstat", "-z", f"-p{strip}")
    # Only the reverse names the file that a rename starts from.
    entries = _git(scratch, *listing, feed=text) + _git(scratch, *listing, "-R", feed=text)
    return frozenset(entry.split("\t", 2)[2] for entry in split_paths(entries))


def _git(scratch: Path, *arguments: str, feed: bytes) -> bytes:
    return run_git(scratch, f"--git-dir={os.devnull}", *arguments, feed=feed)
