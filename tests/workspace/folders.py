"""Builds folders and repositories, and reads them back for comparison."""

import os
import stat
import subprocess
import tempfile
import traceback
from pathlib import Path

from xyglue_core.workspace.files import remove

LINES = "".join(f"line {number}\n" for number in range(1, 21))
BINARY = bytes(range(256))


class Link(str):
    pass


class Script(str):
    pass


FOLDER = object()


def write(root, files):
    """Puts each value at its path, in place of whatever is there. None removes."""
    for path, content in files.items():
        location = root / path
        remove(location)
        if content is None:
            continue
        location.parent.mkdir(parents=True, exist_ok=True)
        if content is FOLDER:
            location.mkdir()
        elif isinstance(content, Link):
            location.symlink_to(content)
        else:
            location.write_bytes(content if isinstance(content, bytes) else os.fsencode(content))
            location.chmod(0o755 if isinstance(content, Script) else 0o644)


def state(root, *, times=False):
    """Every path with its kind, mode and content."""
    found = {}
    for parent, folders, files in os.walk(root):
        for location in (Path(parent, name) for name in folders + files):
            info = location.lstat()
            if stat.S_ISLNK(info.st_mode):
                content = location.readlink()
            else:
                content = location.read_bytes() if stat.S_ISREG(info.st_mode) else None
            changed = info.st_ctime_ns if times else None
            if times and "/.git/lfs/objects/" in str(location):
                changed = info.st_mtime_ns  # git-lfs borrows a file by a passing hard link.
            found[str(location.relative_to(root))] = (stat.filemode(info.st_mode), content, changed)
    return found


def git(folder, *arguments, feed=None, check=True):
    settings = ("user.name=Test", "user.email=test@example.com", "protocol.file.allow=always")
    return subprocess.run(
        ["git", *(part for setting in settings for part in ("-c", setting)), *map(str, arguments)],
        cwd=folder,
        env={"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"},
        input=feed,
        stdout=subprocess.PIPE,
        check=check,
    ).stdout.decode(errors="replace")


def repository(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    write(folder, files)
    git(folder, "init", "-q", "-b", "main", "--template=")
    git(folder, "add", "-Af")
    git(folder, "commit", "-qm", "Start")


def paths(changes):
    return [change.path for change in changes]


def in_child(action):
    """Runs `action` in a forked process. Returns its exit status, negative for a signal."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    try:
        action()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def as_ordinary_user(test, prepare=lambda scratch: None):
    """Runs `test(scratch_folder)` where permissions count, which they never do for root."""

    def run():
        prepare(scratch)
        if os.geteuid() == 0:
            os.chown(scratch, 65534, 65534)
            os.setgid(65534)
            os.setuid(65534)
        os.environ["HOME"] = os.environ["XYGLUE_HOME"] = str(scratch / "home")
        os.chdir(scratch)
        test(scratch)

    scratch = Path(tempfile.mkdtemp(dir="/tmp")).resolve()
    try:
        assert in_child(run) == 0
    finally:
        remove(scratch)
