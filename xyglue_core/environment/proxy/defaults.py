"""The indexes that each installed tool uses unless told otherwise. The tool itself is asked."""

import re
import shutil
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from xyglue_core.environment.toolchains import find_toolchains
from xyglue_core.project.indexes import Ecosystem, PackageIndex

# Runs a command in that empty folder, with no network, and gives its output if it ends in time.
Ask = Callable[[str, Path], Awaitable[str | None]]


class IndexQuery(NamedTuple):
    ecosystem: Ecosystem
    program: str
    command: str
    # The tool says it only by trying to connect, so it is asked only in a sandbox.
    connects: bool = False


# pip also knows where its index keeps the files. A Python without it may still bring its wheel.
_ASK_PIP = """
import glob, importlib.util, sys, sysconfig
if not importlib.util.find_spec("pip"):
    for place in (sysconfig.get_path("stdlib") + "/ensurepip/_bundled", "/usr/share/python-wheels"):
        sys.path += glob.glob(place + "/pip-*.whl")
from pip._internal.models.index import PyPI
print(PyPI.simple_url, "https://" + PyPI.file_storage_domain)
"""
QUESTIONS = (
    IndexQuery("python", "python3", f"python3 -c '{_ASK_PIP}' 2>/dev/null"),
    IndexQuery("python", "uv", "uv help pip install | grep 'default: <http'"),
    IndexQuery("node", "npm", "npm config get registry"),
    IndexQuery("node", "pnpm", "pnpm config get registry"),
    IndexQuery("node", "yarn", "yarn config get registry; yarn config get npmRegistryServer"),
    IndexQuery("go", "go", "go env GOPROXY; echo https://$(go env GOSUMDB)"),
    IndexQuery("ruby", "gem", "gem sources"),
    IndexQuery(
        "rust",
        "cargo",
        "cargo init -q --vcs none --name a && echo 'b = \"1\"' >> Cargo.toml && "
        "CARGO_NET_RETRY=0 cargo fetch 2>&1 | sed -n 's|/config.json.*||p'",
        connects=True,
    ),
    IndexQuery(
        "java",
        "mvn",
        "mvn -B -Dmaven.repo.local=. a:b:1:c | grep -o 'Downloading from .*' | sed 's|/a/b/.*||'",
        connects=True,
    ),
)
_URL = re.compile(r"""https?://[^\s"'`<>,|]+""")
_answers: dict[tuple[IndexQuery, str], list[PackageIndex]] = {}


def installed(questions: list[IndexQuery]) -> Iterator[tuple[IndexQuery, str]]:
    path = ":".join(map(str, find_toolchains().search_path))
    for question in questions:
        if program := shutil.which(question.program, path=path):
            yield question, program


async def default_indexes(question: IndexQuery, program: str, ask: Ask) -> list[PackageIndex]:
    """Never asked in a working copy, whose files could answer for the tool."""
    if (question, program) not in _answers:
        with tempfile.TemporaryDirectory(prefix="xyglue-ask-") as empty:
            answer = await ask(question.command, Path(empty))
        if answer is None:
            return []
        urls = dict.fromkeys(_URL.findall(answer))
        _answers[question, program] = [PackageIndex(question.ecosystem, url) for url in urls]
    return _answers[question, program]
