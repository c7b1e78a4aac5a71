"""The folders that the programs on PATH need, wherever they are installed."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

_BESIDE_BIN = ("lib", "lib64", "libexec", "include")
# What marks a folder as one installation and nothing else: conda, Homebrew, a virtualenv, a JDK,
# Go, Maven, Node, Python and Rust.
_MARKS = (
    *("conda-meta", "Cellar", "pyvenv.cfg", "lib/modules", "pkg/tool", "bin/m2.conf"),
    *("include/node", "lib/python3*/os.py", "lib/pypy3*/os.py", "lib/rustlib"),
)
# All that is here is the system's, which commands see anyway.
_SYSTEM = ("/usr/", "/etc/", "/bin/", "/sbin/", "/lib/", "/nix/store/", "/dev/", "/proc/")
_WRAPPER_BYTES = 4096
_FULL_PATH = re.compile(rb"""(?:^#! ?|[\s="'])(/[\w.+@-]+(?:/[\w.+@-]+)+)""")
_MOST_LINKS = 16
# Commands that start together would each make the first scan.
_scanning = threading.RLock()


def installation(folder: Path) -> list[Path]:
    """What the programs directly in `folder` need."""
    if whole := _add_on_package(folder):
        return [folder, whole]
    if folder.name not in ("bin", "sbin", "condabin"):
        return [folder]
    prefix = folder.parent
    # ~/.local and ~/.cargo keep other things next to bin, credentials among them.
    if prefix.name != ".local" and _is_marked(prefix):
        return [folder, prefix]
    return [folder, *(prefix / name for name in _BESIDE_BIN)]


def needed_by(program: Path) -> list[Path]:
    """The program, and the installation of each link on the way to it."""
    needs = [program]
    for _ in range(_MOST_LINKS):
        folder = program.parent
        if not f"{folder}/".startswith(_SYSTEM):
            if folder.name == "bin" or _add_on_package(folder):
                needs += installation(folder)
            else:
                needs += [folder / name for name in _BESIDE_BIN]
        try:
            program = Path(os.path.normpath(folder.resolve() / program.readlink()))
        except OSError:
            break
    return needs


def needed_by_programs_in(folder: Path) -> list[Path]:
    """For a folder of PATH: its installation, and what its links and wrapper scripts lead to."""
    try:
        with _scanning:
            return _scanned(folder, folder.stat().st_mtime_ns)
    except OSError:
        return []


@lru_cache(maxsize=256)
def _scanned(folder: Path, _changed: int) -> list[Path]:
    real = os.path.realpath(folder)
    if real != str(folder):
        return [*installation(folder), *needed_by_programs_in(Path(real))]
    programs = set()
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                if _leads_out(entry.path):
                    programs.add(entry.path)
            elif real not in ("/usr/bin", "/usr/sbin", "/bin", "/sbin"):
                programs.update(_wrapped_by(entry))
    runnable = (p for p in sorted(programs) if os.path.isfile(p) and os.access(p, os.X_OK))  # noqa: PTH113
    needs = (need for program in runnable for need in needed_by(Path(program)))
    return list(dict.fromkeys([*installation(folder), *needs]))


def _leads_out(link: str) -> bool:
    """Whether it leaves the system's folders. A link to a neighbour is judged by that one."""
    with suppress(OSError):
        target = os.readlink(link)  # noqa: PTH115 (there are thousands)
        return "/" in target and not os.path.realpath(link).startswith(_SYSTEM)
    return False


def _wrapped_by(entry: os.DirEntry[str]) -> Iterator[str]:
    with suppress(OSError):
        if entry.is_file() and entry.stat().st_size <= _WRAPPER_BYTES:
            script = Path(entry.path).read_bytes()
            if script.startswith(b"#!"):
                named = map(os.fsdecode, _FULL_PATH.findall(script))
                yield from (path for path in named if not path.startswith(_SYSTEM))


def _add_on_package(folder: Path) -> Path | None:
    """Each folder of /opt is one program's."""
    return Path(*folder.parts[:3]) if folder.parts[1:2] == ("opt",) and folder.parts[2:] else None


def _is_marked(prefix: Path) -> bool:
    with suppress(OSError):
        return any(next(prefix.glob(mark), None) for mark in _MARKS)
    return False
