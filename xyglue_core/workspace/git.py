"""Runs git so that nobody's configuration, hooks or GIT_* variables have a say."""

import codecs
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from xyglue_core.errors import SetupError, XyglueError
from xyglue_core.text import decode

_CONFIG_LOCATIONS = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")
_OLDEST_VERSION = (2, 30)


class GitError(XyglueError):
    def __init__(self, command: str, complaint: bytes) -> None:
        self.complaint = decode(complaint).strip()
        self.reason = self.complaint.partition("\n")[0]
        super().__init__(f"git {command} failed: {self.reason or 'it gave no reason'}")


def git_version() -> str:
    """SetupError unless it will do. An older git takes options that it lacks for other things."""
    if not (program := shutil.which("git")):
        raise SetupError("XYGLUE needs git, and it is not on the PATH.")
    return _version_of(program)


@cache
def _version_of(program: str) -> str:
    asked = subprocess.run([program, "--version"], capture_output=True, check=False)
    said = decode(asked.stdout or asked.stderr).strip()
    if not (number := re.match(r"git version (\d+)\.(\d+)", said)):
        raise SetupError(f"XYGLUE needs git, and {program} does not run: {said:.200}")
    if (int(number[1]), int(number[2])) < _OLDEST_VERSION:
        oldest = ".".join(map(str, _OLDEST_VERSION))
        raise SetupError(f"XYGLUE needs git {oldest} or later, and {program} is {said}.")
    return said


def start_git(
    folder: Path, *arguments: str, as_user: bool = False, variables: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """`as_user` lets git see the user's configuration, for questions about their repository."""
    environment = {
        **(variables or {}),
        "PATH": os.environ.get("PATH", os.defpath),
        "LC_ALL": "C",
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_NO_LAZY_FETCH": "1",
        # Without this, glibc hands zlib's buffers back to the kernel after every object.
        "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    }
    if as_user:
        environment |= {name: os.environ[name] for name in _CONFIG_LOCATIONS if name in os.environ}
    else:
        environment["GIT_CONFIG_NOSYSTEM"] = "1"
    # A repository can name a file-system monitor, and git would run it just to read the index.
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=", *arguments]
    pipe = subprocess.PIPE
    git_version()
    return subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, stderr=pipe)


def run_git(
    folder: Path,
    *arguments: str,
    feed: bytes = b"",
    as_user: bool = False,
    variables: Mapping[str, str] | None = None,
    fine: tuple[int, ...] = (0,),
) -> bytes:
    with start_git(folder, *arguments, as_user=as_user, variables=variables) as process:
        output, complaint = process.communicate(feed)
    if process.returncode not in fine:
        raise GitError(
            next(a for a in arguments if not a.startswith("-") and "=" not in a), complaint
        )
    return output


def create_git_folder(folder: Path, config: str, head: str = "ref: refs/heads/main") -> None:
    """What `git init` makes, without a process, templates or hooks."""
    for part in ("objects/info", "refs", "info"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    (folder / "config").write_text(config, encoding="utf-8")
    (folder / "HEAD").write_bytes(os.fsencode(head) + b"\n")


def config_text(settings: Mapping[str, str]) -> bytes:
    text = b""
    for name, value in settings.items():
        section, _, rest = name.partition(".")
        subsection, _, key = rest.rpartition(".")
        header = section.encode() + (b" " + quote(subsection) if subsection else b"")
        text += b"[%b]\n%b = %b\n" % (header, key.encode(), quote(value))
    return text


def split_paths(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def join_paths(paths: list[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))


def line(output: bytes) -> str:
    return os.fsdecode(output.removesuffix(b"\n"))


def quote(path: str | Path) -> bytes:
    """A path as git reads it where a newline, a colon or a space would end it."""
    escaped = os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    return b'"%b"' % escaped.replace(b"\n", b"\\n")


def unquote(written: bytes) -> bytes:
    return codecs.escape_decode(written[1:-1])[0] if written.startswith(b'"') else written
