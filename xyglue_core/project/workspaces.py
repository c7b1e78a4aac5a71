"""Monorepos: the packages of a workspace, and which of them need which."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import bracex

from xyglue_core.project.folder import Folder
from xyglue_core.project.locks import yaml_in
from xyglue_core.project.manifests import parsed, table, texts
from xyglue_core.project.requirements import cargo_tables, name_in, node_dependencies, python_lists
from xyglue_core.project.specifiers import canonical

MOST_MEMBERS = 2_000
_DEEPEST = 6


class Package(NamedTuple):
    """`folder` is relative to the workspace's root, and empty for the root itself."""

    folder: str
    name: str
    needs: Collection[str]


def members_of(root: Folder, language: str) -> list[str]:
    """The folders that the workspace's patterns take in, if `root` has a workspace."""
    kind = _KINDS[language]
    forms = [form for pattern in kind.patterns(root) for form in bracex.expand(pattern)]
    wanted = [posixpath.normpath(form) for form in forms if not form.startswith("!")]
    unwanted = [posixpath.normpath(form[1:]) for form in forms if form.startswith("!")]
    places = {place for form in wanted for place in _matching(root, "", form.split("/"))}
    return sorted(
        place
        for place in places
        if place
        and root.read(f"{place}/{kind.manifest}")
        and not any(_is_left_out(place, form) for form in unwanted)
    )[:MOST_MEMBERS]


def packages_in(root: Folder, language: str) -> dict[str, Package]:
    """By folder. The root is one of them, since it may be a package too."""
    members = members_of(root, language)
    places = ["", *members] if members else []
    return {place: Package(place, *_KINDS[language].read(root, place)) for place in places}


def languages_around(root: Folder, place: str) -> list[str]:
    """Those in whose workspace `place` is a member, or lies in one and is no project of its own."""
    steps = [place.rsplit("/", depth)[0] for depth in range(place.count("/") + 1)]
    languages = []
    for language in _KINDS:
        if member := package_at(place, members_of(root, language)):
            inside = (root.within(step) for step in steps[: steps.index(member)])
            if not any(folder.has(*_MANIFESTS) for folder in inside):
                languages.append(language)
    return languages


def workspace_root(folder: Path) -> Path | None:
    """The nearest workspace that the folder belongs to, within its repository."""
    for inner, outer in zip([folder, *folder.parents], folder.parents, strict=False):
        if (inner / ".git").exists() or outer == Path.home():
            break
        if languages_around(Folder(outer), folder.relative_to(outer).as_posix()):
            return outer
    return None


def package_at(path: str, folders: Iterable[str]) -> str:
    """The innermost of `folders` that holds the path, or else the root's empty name."""
    return max((f for f in folders if f"{path}/".startswith(f"{f}/")), key=len, default="")


def dependents_of(folders: Collection[str], packages: Mapping[str, Package]) -> list[str]:
    """The other packages that need one of these, directly or not."""
    found = dict.fromkeys(folders)
    while True:
        names = {packages[folder].name for folder in found}
        more = [f for f, p in packages.items() if f not in found and not names.isdisjoint(p.needs)]
        if not more:
            return [folder for folder in found if folder not in folders]
        found |= dict.fromkeys(more)


def needed_by(folders: Iterable[str], packages: Mapping[str, Package]) -> list[str]:
    """The packages that these need, directly or not, each after those that it needs itself."""
    by_name = {package.name: folder for folder, package in packages.items() if package.name}
    order: dict[str, None] = {}
    entered: set[str] = set()

    def enter(folder: str) -> None:
        entered.add(folder)
        for other in sorted(by_name[name] for name in packages[folder].needs if name in by_name):
            if other not in entered:
                enter(other)
            order[other] = None

    for folder in folders:
        enter(folder)
    return list(order)


def _matching(root: Folder, place: str, parts: list[str]) -> Iterator[str]:
    if not parts:
        yield place
    elif parts[0] == ".":
        yield from _matching(root, place, parts[1:])
    elif place.count("/") < _DEEPEST:
        if parts[0] == "**":
            yield from _matching(root, place, parts[1:])
        for name in root.folders_in(place):
            if fnmatchcase(name, parts[0]):
                rest = parts if parts[0] == "**" else parts[1:]
                yield from _matching(root, posixpath.join(place, name), rest)


def _is_left_out(place: str, pattern: str) -> bool:
    forms = (pattern, pattern.removeprefix("**/"))
    return any(fnmatchcase(name, form) for name in (place, f"{place}/") for form in forms)


def _node_patterns(root: Folder) -> list[str]:
    if listed := root.read("pnpm-workspace.yaml"):
        with suppress(ValueError):
            return texts(yaml_in(listed).get("packages"))
    manifest = parsed(root, "package.json")
    return texts(manifest.get("workspaces")) or texts(table(manifest, "workspaces").get("packages"))


def _toml_patterns(root: Folder, manifest: str, *keys: str) -> list[str]:
    workspace = table(parsed(root, manifest), *keys)
    return [*texts(workspace.get("members")), *(f"!{p}" for p in texts(workspace.get("exclude")))]


def _go_patterns(root: Folder) -> list[str]:
    work = re.sub(r"//.*", "", root.read("go.work"))
    used = " ".join(map("".join, re.findall(r"^use\s*(?:\(([^)]*)\)|(.*))", work, re.MULTILINE)))
    return used.replace('"', "").split()


def _maven_patterns(root: Folder, place: str = ".") -> list[str]:
    names = re.findall(r"<module>\s*([\w/-][\w./-]*)\s*<", _pom(root, place))
    modules = [posixpath.join(place, name) for name in names if ".." not in name]
    deeper = modules if place.count("/") < _DEEPEST else []
    return [*modules, *(inner for module in deeper for inner in _maven_patterns(root, module))]


def _pom(root: Folder, place: str) -> str:
    return re.sub(r"(?s)<!--.*?-->", "", root.read(posixpath.join(place, "pom.xml")))


_Read = tuple[str, Collection[str]]


def _node_package(root: Folder, place: str) -> _Read:
    path = posixpath.join(place, "package.json")
    return str(parsed(root, path).get("name", "")), node_dependencies(root.read(path))


def _python_package(root: Folder, place: str) -> _Read:
    path = posixpath.join(place, "pyproject.toml")
    lines = (line for lines in python_lists(path, root.read(path)) for line in lines)
    name = canonical(str(table(parsed(root, path), "project").get("name", "")))
    return name, set(filter(None, map(name_in, lines)))


def _crate(root: Folder, place: str) -> _Read:
    manifest = parsed(root, posixpath.join(place, "Cargo.toml"))
    shared = table(parsed(root, "Cargo.toml"), "workspace", "dependencies")
    needs = {
        str(table(spec).get("package") or table(shared, name).get("package") or name)
        for dependencies in cargo_tables(manifest | {"workspace": {}})
        for name, spec in dependencies.items()
    }
    return str(table(manifest, "package").get("name", "")), needs


def _go_module(root: Folder, place: str) -> _Read:
    """In a workspace a module may import another without requiring it, so the imports count."""
    text = root.read(posixpath.join(place, "go.mod"))
    name = re.search(r'(?m)^module\s+"?([^\s"]+)', text)
    inner = root.within(place)
    sources = (inner.read(file).partition("\nfunc ")[0] for file in inner.find("*.go"))
    imported = {path for source in sources for path in re.findall(r'"([\w./-]+)"', source)}
    needs = {"/".join(path.split("/")[: n + 1]) for path in imported for n in range(_DEEPEST)}
    return (name[1], needs) if name else ("", ())


def _maven_module(root: Folder, place: str) -> _Read:
    own = re.sub(r"(?s)<parent>.*?</parent>", "", _pom(root, place))
    name, *needs = re.findall(r"<artifactId>\s*([^<\s]+)", own) or [""]
    return name, needs


class _Kind(NamedTuple):
    manifest: str
    patterns: Callable[[Folder], list[str]]
    read: Callable[[Folder, str], _Read]


_KINDS = {
    "Node": _Kind("package.json", _node_patterns, _node_package),
    "Python": _Kind(
        "pyproject.toml",
        lambda root: _toml_patterns(root, "pyproject.toml", "tool", "uv", "workspace"),
        _python_package,
    ),
    "Rust": _Kind(
        "Cargo.toml", lambda root: _toml_patterns(root, "Cargo.toml", "workspace"), _crate
    ),
    "Go": _Kind("go.mod", _go_patterns, _go_module),
    "Java": _Kind("pom.xml", _maven_patterns, _maven_module),
}
_MANIFESTS = (*(kind.manifest for kind in _KINDS.values()), "setup.py", "requirements.txt")
