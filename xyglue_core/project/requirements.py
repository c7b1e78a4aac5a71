"""What one manifest says that a project depends on. A broken manifest declares nothing.

Playbooks' scripts import this too, so it needs only the libraries that `for_scripts` shares.
"""

import json
import posixpath
import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from xyglue_core.project.manifests import table, texts
from xyglue_core.project.setup_files import setup_cfg_arguments, setup_py_arguments
from xyglue_core.project.specifiers import (
    ELSEWHERE,
    canonical,
    from_table,
    name_of,
    parse,
    requirements_in,
)

NODE_LOCKS = {
    **{"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"},
    **{"package-lock.json": "npm", "npm-shrinkwrap.json": "npm", "pnpm-workspace.yaml": "pnpm"},
}
PYTHON_LOCKS = {"uv.lock": "uv", "poetry.lock": "Poetry", "pdm.lock": "PDM", "Pipfile": "Pipenv"}
REQUIREMENTS_FILE = re.compile(r"(.*/)?(requirements/[^/]*|[^/]*requirements[^/]*)\.(txt|in)")
# Imports whose package has another name.
PACKAGE_OF_MODULE = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "Crypto": "pycryptodome",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "git": "GitPython",
    "jwt": "PyJWT",
    "MySQLdb": "mysqlclient",
    "OpenSSL": "pyOpenSSL",
    "PIL": "Pillow",
    "psycopg2": "psycopg2-binary",
    "rest_framework": "djangorestframework",
    "serial": "pyserial",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "PyYAML",
}
_ECOSYSTEMS = {
    **dict.fromkeys(["pyproject.toml", "setup.py", "setup.cfg", "Pipfile.lock"], "Python"),
    **dict.fromkeys(PYTHON_LOCKS, "Python"),
    **dict.fromkeys(["package.json", *NODE_LOCKS], "Node"),
    **dict.fromkeys(["Cargo.toml", "Cargo.lock"], "Rust"),
    **dict.fromkeys(["go.mod", "go.sum"], "Go"),
}
NODE_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies")
CARGO_SECTIONS = ("dependencies", "dev-dependencies", "build-dependencies")

Kind = Literal["runtime", "extra", "group", "file", "list"]


@dataclass(frozen=True)
class Source:
    """A place that lists Python dependencies."""

    kind: Kind
    name: str
    # As pip reads them.
    requirements: tuple[str, ...]
    # The names of those that pip must not ask an index for: siblings, paths and repositories.
    elsewhere: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f'the {self.kind} "{self.name}"' if self.kind in ("extra", "group") else self.name

    @property
    def names(self) -> list[str]:
        return list(filter(None, map(name_in, (*self.requirements, *self.elsewhere))))


def ecosystem_of(path: str) -> str | None:
    """For a manifest or a lock file."""
    if REQUIREMENTS_FILE.fullmatch(path):
        return "Python"
    return _ECOSYSTEMS.get(posixpath.basename(path))


def name_in(requirement: str) -> str | None:
    parsed = parse(requirement)
    return name_of(parsed) if parsed else None


def sources_in(path: str, text: str | None) -> list[Source]:
    """Each list in a Python manifest, starting with that for running the project."""
    name = posixpath.basename(path)
    if name == "pyproject.toml":
        return list(_in_pyproject(toml_in(text)))
    if name == "Pipfile":
        pipfile = toml_in(text)
        return [
            _tabled("runtime", name, table(pipfile, "packages")),
            _tabled("list", "the Pipfile's dev-packages", table(pipfile, "dev-packages")),
        ]
    if name in ("setup.py", "setup.cfg"):
        read = setup_py_arguments if name == "setup.py" else setup_cfg_arguments
        return list(_in_setup(name, read(text)))
    return [Source("file", path, tuple(requirements_in(text)))]


def python_lists(path: str, text: str) -> list[list[str]]:
    """Each list of requirements in a manifest, those for running the project first."""
    if ecosystem_of(path) != "Python" or path.endswith(".lock"):
        return [[]]
    return [[*source.requirements, *source.elsewhere] for source in sources_in(path, text)]


def node_dependencies(
    text: str | None, sections: Collection[str] = (*NODE_SECTIONS, "peerDependencies")
) -> dict[str, str]:
    package = json_in(text)
    return {n: str(spec) for section in sections for n, spec in table(package, section).items()}


def cargo_tables(manifest: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each table of dependencies in a Cargo.toml."""
    for scope in (manifest, table(manifest, "workspace"), *table(manifest, "target").values()):
        yield from filter(None, (table(scope, section) for section in CARGO_SECTIONS))


def poetry_tables(pyproject: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """By the group's name. Those from before Poetry had groups go by their keys."""
    poetry = table(pyproject, "tool", "poetry")
    groups = {name: table(group, "dependencies") for name, group in table(poetry, "group").items()}
    return {key: table(poetry, key) for key in ("dependencies", "dev-dependencies")} | groups


def published_arrays(pyproject: dict[str, Any]) -> list[list[Any]]:
    """The lists that bind whoever installs the project."""
    project = table(pyproject, "project")
    found = [project.get("dependencies"), *table(project, "optional-dependencies").values()]
    return [array for array in found if isinstance(array, list)]


def development_arrays(pyproject: dict[str, Any]) -> list[list[Any]]:
    found = [*_groups(pyproject).values(), table(pyproject, "tool", "uv").get("dev-dependencies")]
    return [array for array in found if isinstance(array, list)]


def toml_in(text: str | None) -> dict[str, Any]:
    try:
        return tomllib.loads((text or "").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}


def json_in(text: str | None) -> dict[str, Any]:
    try:
        return table(json.loads((text or "").removeprefix("\ufeff")))
    except (ValueError, RecursionError):
        return {}


def _groups(pyproject: dict[str, Any]) -> dict[str, Any]:
    pdms = table(pyproject, "tool", "pdm", "dev-dependencies")
    return {**pdms, **table(pyproject, "dependency-groups")}


def _in_pyproject(pyproject: dict[str, Any]) -> Iterator[Source]:
    project, uv = table(pyproject, "project"), table(pyproject, "tool", "uv")
    extras, groups = table(project, "optional-dependencies"), _groups(pyproject)
    poetry = poetry_tables(pyproject)
    main, legacy = poetry.pop("dependencies"), poetry.pop("dev-dependencies")
    places = {**main, **table(uv, "sources")}
    elsewhere = {canonical(name) for name in places if _is_elsewhere(places[name])}

    def listed(kind: Kind, name: str, entries: object) -> Source:
        lines = _expanded(entries, canonical(str(project.get("name", ""))), extras, groups)
        names = {line: name_in(line) or "" for line in lines}
        own = tuple(name for name in names.values() if name in elsewhere)
        return Source(kind, name, tuple(line for line in names if names[line] not in own), own)

    optional = {name: main[name] for name in main if table(main, name).get("optional")}
    if project.get("dependencies"):
        yield listed("runtime", "pyproject.toml", project["dependencies"])
    else:
        needed = {name: main[name] for name in main if name not in optional}
        yield _tabled("runtime", "pyproject.toml", needed)
    yield from (listed("extra", name, entries) for name, entries in extras.items())
    for extra, names in table(pyproject, "tool", "poetry", "extras").items():
        wanted = set(map(canonical, texts(names)))
        yield _tabled("extra", extra, {n: main[n] for n in main if canonical(n) in wanted})
    yield from (listed("group", name, entries) for name, entries in groups.items())
    yield from (_tabled("group", name, entries) for name, entries in poetry.items())
    yield listed("list", "uv's dev-dependencies", uv.get("dev-dependencies"))
    yield _tabled("list", "Poetry's dev-dependencies", legacy)


def _expanded(
    entries: object, own_name: str, extras: dict[str, Any], groups: dict[str, Any]
) -> Iterator[str]:
    """With the groups and the project's own extras that a list includes. An index may have a
    stranger's package of the project's name."""
    seen = set()

    def expand(listed: object) -> Iterator[str]:
        if not isinstance(listed, list) or id(listed) in seen:
            return
        seen.add(id(listed))
        for entry in listed:
            if not isinstance(entry, str):
                yield from expand(groups.get(str(table(entry).get("include-group"))))
            elif (requirement := parse(entry)) and name_of(requirement) == own_name:
                for extra in sorted(requirement.extras):
                    yield from expand(extras.get(extra))
            elif requirement:
                yield entry.strip()

    return expand(entries)


def _is_elsewhere(wanted: object) -> bool:
    entries = wanted if isinstance(wanted, list) else [wanted]
    return any(not ELSEWHERE.isdisjoint(table(entry)) for entry in entries)


def _tabled(kind: Kind, name: str, entries: dict[str, Any]) -> Source:
    packages = {package: wanted for package, wanted in entries.items() if package != "python"}
    lines = (line for package, wanted in packages.items() for line in from_table(package, wanted))
    elsewhere = (package for package, wanted in packages.items() if _is_elsewhere(wanted))
    return Source(kind, name, tuple(lines), tuple(elsewhere))


def _in_setup(file: str, arguments: dict[str, Any]) -> Iterator[Source]:
    def listed(kind: Kind, name: str, value: object) -> Source:
        return Source(kind, name, tuple(requirements_in(value)))

    yield listed("runtime", file, arguments.get("install_requires"))
    for name, value in table(arguments, "extras_require").items():
        if ":" not in name:
            yield listed("extra", name, value)
    yield listed("list", "tests_require", arguments.get("tests_require"))
