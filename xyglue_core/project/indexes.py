"""Where packages come from, by a project's own settings and lock files."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from xyglue_core.project.folder import Folder, whole_text
from xyglue_core.project.manifests import parsed, table
from xyglue_core.project.requirements import (
    NODE_SECTIONS,
    ecosystem_of,
    json_in,
    node_dependencies,
    sources_in,
)
from xyglue_core.project.specifiers import canonical, parse

Ecosystem = Literal["python", "node", "rust", "go", "ruby", "java"]

_MANIFESTS: dict[Ecosystem, tuple[str, ...]] = {
    "python": ("pyproject.toml", "uv.toml", "Pipfile", "pip.conf", "*requirements*.txt", "*.in"),
    "node": ("package.json", ".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml"),
    "rust": ("Cargo.toml",),
    "go": ("go.mod",),
    "ruby": ("Gemfile",),
    "java": ("pom.xml", "*.gradle", "*.gradle.kts"),
}
_LOCKS = ("*.lock", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pylock*.toml")
_DEEPEST = 3

_URL = re.compile(r"""https?://[^\s"'<>,\]]+""", re.IGNORECASE)
_COMMENT = re.compile(r"(?m)(^[ \t]*;|(^|[ \t])#).*")
_KEY = r"(?:extra[-_])?index(?:[-_]url)?|find[-_]links|registry|npmRegistryServer"
# Its value is the rest of the line, and the lines of addresses that follow.
_SETTING = re.compile(
    rf"""(?im)(?:^|[\s":])(?:-[if]|-*(?:{_KEY}))"?[ \t=:](.*(?:\n[ \t]+(?:\w+:)?/.*)*)"""
)
# The tables of a TOML file that say where to install from, unlike a project's links.
_TOML_TABLES = ("tool", "uv", "pip", "poetry", "pdm", "source", "registries", "index")
_NAMED_BY_USERS = ("source", "registries")
_GEM_SOURCE = re.compile(r"""(?m)^[ \t]*source[ (]+["']([^"']+)""")
_DIRECT = re.compile(r"""(?:\bgit\+|\w\]? ?@ ?|\bgit ?= ?["'])(https?://[^\s"']+)""")
_LOCKED = re.compile(
    r"""\b(?:resolved|resolution|tarball|registry|source|remote|repo|git)\b["']?\s?[:= ]\s?["']?"""
    r"""(?:[\w@/.-]+[+@])?(https?://[^\s"'/]+)"""
)
# In npm's and Composer's locks, `url` also names where authors ask for money.
_LOCKED_URL = re.compile(r"""\burl = ["'](https?://[^\s"'/]+)""")
# npm's and Yarn 1's way to give a scope its own registry, and then later Yarns'.
_SCOPES = (
    re.compile(r"""@([\w.-]+):registry"?[ \t=]+["']?(https?://[^\s"']+)"""),
    re.compile(r"""([\w.-]+)"?:\s+(?:npm\w+:.*\s+)*?npmRegistryServer: *["']?([^\s"']+)"""),
)
# A version, a range or a tag, unlike a path, an address, an alias or `workspace:`.
_FROM_A_REGISTRY = re.compile(r"catalog:.*|(?!\.)[^:/]*")


class PackageIndex(NamedTuple):
    ecosystem: Ecosystem
    url: str
    # Set where npm takes only this scope's packages from it.
    scope: str = ""


def indexes_in(text: str, ecosystem: Ecosystem) -> list[PackageIndex]:
    """Those that a settings file of pip, uv, Poetry, npm, Yarn, Cargo or Bundler names."""
    try:
        values = list(_in_toml(tomllib.loads(text), ""))
    except (ValueError, RecursionError):
        values = []
    # package.json names only a registry to publish to.
    if not values and not _is_structured(text):
        text = _COMMENT.sub("", text.replace("\r\n", "\n"))
        values = [*_SETTING.findall(text), *_GEM_SOURCE.findall(text)]
    scoped = {pair for form in _SCOPES for pair in form.findall(text)}
    return [
        PackageIndex(ecosystem, url, scope)
        for value in values
        for url in _URL.findall(value)
        for scope in [f"@{name}" for name, place in sorted(scoped) if place == url] or [""]
    ]


def _is_structured(text: str) -> bool:
    return text.lstrip().startswith("{") or bool(re.search(r"(?m)^\[+(project|tool|package)", text))


def _in_toml(value: object, key: str, within: str = "") -> Iterator[str]:
    if isinstance(value, str):
        if re.fullmatch(_KEY, key) or (key == "url" and within in ("index", "source")):
            yield value
    elif isinstance(value, list):
        for item in value:
            yield from _in_toml(item, key, within)
    elif isinstance(value, dict) and (not key or key in _TOML_TABLES or within in _NAMED_BY_USERS):
        for name, item in value.items():
            yield from _in_toml(item, name, key)


def ecosystems_of(folder: Folder) -> set[Ecosystem]:
    found = {ecosystem for ecosystem in _MANIFESTS if _manifests(folder, ecosystem)}
    return found | {"python"} if folder.find("*.py") else found


def manifest_texts(folder: Folder, ecosystem: Ecosystem) -> list[str]:
    names = _manifests(folder, ecosystem)
    if ecosystem == "rust":
        names += [".cargo/config.toml", ".cargo/config"]
    return [folder.read(name) for name in names]


def configured_indexes(folder: Folder) -> Iterator[PackageIndex]:
    for ecosystem in _MANIFESTS:
        for text in manifest_texts(folder, ecosystem):
            yield from indexes_in(text, ecosystem)


def locked_urls(root: Path) -> set[str]:
    """Where the lock files, and dependencies given by address, say that packages are."""
    folder, urls = Folder(root), set()
    for ecosystem in _MANIFESTS:
        for text in manifest_texts(folder, ecosystem):
            if '"repository"' in text:
                text = re.sub(r'"repository"\s*:\s*(\{[^}]*\}|"[^"]*")', "", text)
            urls.update(_DIRECT.findall(_COMMENT.sub("", text)))
    for lock in (root / name for name in _near_the_top(folder.find(*_LOCKS))):
        if lock.is_file() and not lock.is_symlink():
            with suppress(OSError):
                for line in filter(lambda line: "://" in line, whole_text(lock).splitlines()):
                    urls.update(_LOCKED.findall(line), _LOCKED_URL.findall(line))
    return urls


def dependency_names(folder: Folder, ecosystem: Ecosystem) -> list[str]:
    """Some of the packages that the project takes from an index.

    Its own packages are left out, since their names are no index's business.
    """
    return _node_names(folder) if ecosystem == "node" else _python_names(folder, ecosystem)


def _node_names(folder: Folder) -> list[str]:
    manifests = [folder.read(name) for name in folder.find("package.json")]
    own = [json_in(text).get("name") for text in manifests]
    return [
        name
        for text in manifests
        for name, version in node_dependencies(text, NODE_SECTIONS).items()
        if name not in own and _FROM_A_REGISTRY.fullmatch(version)
    ]


def _python_names(folder: Folder, ecosystem: Ecosystem) -> list[str]:
    names, own = [], set[str]()
    for name in _manifests(folder, ecosystem):
        if ecosystem_of(name) == "Python":
            for source in sources_in(name, folder.read(name)):
                parsed_lines = filter(None, map(parse, source.requirements))
                names += [requirement.name for requirement in parsed_lines if not requirement.url]
                own.update(source.elsewhere)
            own.add(str(table(parsed(folder, name), "project").get("name")))
    own = set(map(canonical, own))
    return [name for name in names if canonical(name) not in own]


def _manifests(folder: Folder, ecosystem: Ecosystem) -> list[str]:
    found = folder.find(*_MANIFESTS[ecosystem])
    if ecosystem == "python":
        found = [name for name in found if not name.endswith(".in") or "requirements" in name]
        found += [name for name in folder.find("*.txt") if "requirements/" in name]
    return _near_the_top(found)


def _near_the_top(names: list[str]) -> list[str]:
    return [name for name in names if name.count("/") < _DEEPEST]
