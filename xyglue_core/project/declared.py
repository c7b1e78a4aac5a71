"""What a project's folder declares: its dependencies and, for Python, its versions and tests."""

import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xyglue_core.project.folder import Folder, whole_text
from xyglue_core.project.manifests import table, texts
from xyglue_core.project.requirements import (
    NODE_SECTIONS,
    Source,
    cargo_tables,
    ecosystem_of,
    node_dependencies,
    sources_in,
    toml_in,
)
from xyglue_core.project.setup_files import ini_in, setup_cfg_arguments, setup_py_arguments
from xyglue_core.project.specifiers import (
    canonical,
    includes_in,
    lines_in,
    pips_range,
    requirements_in,
)

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

_FOR_TESTS = re.compile(r"(?i)(^|[^a-z])(py)?test(s|ing)?($|[^a-z])")
_FOR_DEVELOPMENT = re.compile(r"(?i)(^|[^a-z])(dev|develop|development|ci|local)($|[^a-z])")
# Lists of the oldest supported versions are meant to be old, and constraints install nothing.
_NOT_TO_INSTALL = re.compile(
    r"(^|[^a-z])(min|minimum|minimal|lowest|oldest|constraints?)([^a-z]|$)"
)
_LISTS = ("*requirements*", "requirements/*", "test*/*requirements*")
_MAIN_FILES = ("requirements.txt", "requirements/base.txt", "requirements/common.txt")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile")
_INLINE_METADATA = re.compile(r"(?m)^# /// script\s*\n((?:#.*\n)+?)# ///\s*$")
_NEWEST_MINOR = 30
_MOST_MANIFESTS = 200


def list_names(
    root: Path, endings: Iterable[str] = (".txt", ".pip"), patterns: Iterable[str] = ()
) -> list[str]:
    """The requirements files that a developer would install from."""
    found = {file for pattern in (*_LISTS, *patterns) for file in root.glob(pattern)}
    return sorted(
        file.relative_to(root).as_posix()
        for file in found
        if file.suffix in endings
        and file.is_file()
        and not _NOT_TO_INSTALL.search(file.stem.lower())
    )


def with_includes(root: Path, names: Iterable[str]) -> list[str]:
    """These requirements files, and those in the folder that they include, each once."""
    files = list(names)
    for name in files:  # grows as it is read
        for included in includes_in(whole_text(root / name)):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(name), included))
            is_inside = (root / path).resolve().is_relative_to(root.resolve())
            if path not in files and is_inside and (root / path).is_file():
                files.append(path)
    return files


def listed_in(root: Path, name: str) -> list[str]:
    """The requirements in a file and in those that it includes."""
    files = with_includes(root, [name])
    return [line for file in files for line in requirements_in(whole_text(root / file))]


def inline_metadata(script: Path) -> dict[str, Any] | None:
    """Raises ValueError if the script has a block that is not TOML."""
    block = _INLINE_METADATA.search(whole_text(script))
    return tomllib.loads(re.sub(r"(?m)^# ?", "", block[1])) if block else None


def dependencies_in(folder: Folder) -> dict[str, dict[str, str]]:
    """What the folder's manifests name, in any language, and what its TOML locks add.

    By canonical name: each language that has such a package, with its name there."""
    found: dict[str, dict[str, str]] = {}
    manifests = (path for path in folder.files if ecosystem_of(path))
    for path in islice(manifests, _MOST_MANIFESTS):
        language, text = ecosystem_of(path) or "", folder.read(path)
        if path.endswith(".lock"):
            names = re.findall(r'(?m)^name = "(\w[\w.-]*)"', text)
        elif path.endswith("package.json"):
            names = [*node_dependencies(text, NODE_SECTIONS)]
        elif language == "Rust":
            names = [name for listed in cargo_tables(toml_in(text)) for name in listed]
        else:
            sources = sources_in(path, text) if language == "Python" else []
            names = [name for source in sources for name in source.names]
        for name in names:
            found.setdefault(canonical(name), {}).setdefault(language, name)
    return found


def is_for_tests_or_development(name: str) -> bool:
    """Of a group, an extra or a list of requirements."""
    return bool(_FOR_TESTS.search(name) or _FOR_DEVELOPMENT.search(name))


class Declared:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._texts = {name: whole_text(root / name) for name in _MANIFESTS}
        self.pyproject = toml_in(self._texts["pyproject.toml"])
        self._tools = table(self.pyproject, "tool")
        self._listed = [s for name, text in self._texts.items() for s in sources_in(name, text)]
        self.runtime = [r for s in self._listed if s.kind == "runtime" for r in s.requirements]

    @property
    def installable(self) -> bool:
        return bool(
            table(self._tools, "uv").get("package") is not False
            and table(self._tools, "poetry").get("package-mode") is not False
            and ({"project", "build-system"} & self.pyproject.keys() or self._texts["setup.py"])
        )

    @cached_property
    def python(self) -> "SpecifierSet":
        """The versions that it says it runs on."""
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        said = [
            table(self.pyproject, "project").get("requires-python"),
            pips_range(str(table(self._tools, "poetry", "dependencies").get("python", ""))),
            *(arguments.get("python_requires") for arguments in self._setup),
        ]
        try:
            return SpecifierSet(next(filter(None, texts(said)), ""))
        except InvalidSpecifier:
            return SpecifierSet()

    @property
    def python_minors(self) -> list[int]:
        """The minor versions of Python 3 that `python` allows in some release."""
        patches = [*range(30), 99] if self.python else [0]
        minors = range(_NEWEST_MINOR)
        return [m for m in minors if any(f"3.{m}.{patch}" in self.python for patch in patches)]

    @property
    def oldest_python(self) -> int | None:
        """The minor version, by `python` or else by its classifiers. Python 2 counts as 0."""
        if self.python:
            return min(self.python_minors, default=0)
        listed = re.findall(r"Python :: (\d)\.(\d+)", "\n".join(self._texts.values()))
        return min((int(minor) if major == "3" else 0 for major, minor in listed), default=None)

    @cached_property
    def sources(self) -> list[Source]:
        """Every list but those for running the project, which `runtime` has."""
        hatch = table(self._tools, "hatch", "envs")
        for_hatch = [
            requirement
            for name in ("default", "test", "hatch-test")
            for key in ("dependencies", "extra-dependencies")
            for requirement in requirements_in(table(hatch, name).get(key))
        ]
        lists = [
            *(source for source in self._listed if source.kind == "list"),
            Source("list", "tox's test environment", tuple(self._for_tox())),
            Source("list", "Hatch's test environment", tuple(for_hatch)),
        ]
        return [
            *(source for source in self._listed if source.kind in ("extra", "group")),
            *(Source("file", n, tuple(listed_in(self.root, n))) for n in list_names(self.root)),
            *(source for source in lists if source.requirements),
        ]

    @property
    def main_files(self) -> list[Source]:
        return [source for source in self.sources if source.name in _MAIN_FILES]

    @property
    def for_tests(self) -> list[Source]:
        """The sources named for tests, or else those named for development."""
        for pattern in (_FOR_TESTS, _FOR_DEVELOPMENT):
            if found := [source for source in self.sources if pattern.search(source.name)]:
                return found
        return []

    @property
    def requirements(self) -> list[str]:
        """Every requirement, with those for tests first."""
        listed = (r for source in (*self.for_tests, *self.sources) for r in source.requirements)
        return list(dict.fromkeys([*listed, *self.runtime]))

    @property
    def tox_commands(self) -> list[str]:
        commands = self._tox.get("commands")
        if isinstance(commands, list):  # in TOML, each is a list of words
            return [shlex.join(texts(words)) for words in commands if isinstance(words, list)]
        return lines_in(commands)

    @property
    def tox_folder(self) -> str:
        return str(self._tox.get("change_dir") or self._tox.get("changedir") or "")

    @property
    def tox_variables(self) -> dict[str, str]:
        given = self._tox.get("set_env") or self._tox.get("setenv")
        if isinstance(given, dict):
            return {name: value for name, value in given.items() if isinstance(value, str)}
        pairs = (line.partition("=") for line in lines_in(given))
        return {name.strip(): value.strip() for name, _, value in pairs}

    @property
    def configures_pytest(self) -> bool:
        files = ("pytest.ini", ".pytest.ini", "pytest.toml")
        return bool(
            self._tools.get("pytest")
            or "tool:pytest" in self.ini("setup.cfg")
            or "pytest" in self.ini("tox.ini")
            or any((self.root / name).is_file() for name in files)
        )

    def ini(self, name: str) -> dict[str, dict[str, str]]:
        return ini_in(whole_text(self.root / name))

    @property
    def _setup(self) -> list[dict[str, Any]]:
        return [
            setup_cfg_arguments(self._texts["setup.cfg"]),
            setup_py_arguments(self._texts["setup.py"]),
        ]

    @cached_property
    def _tox(self) -> dict[str, Any]:
        tox = toml_in(whole_text(self.root / "tox.toml")) or table(self._tools, "tox")
        ini = self.ini("tox.ini") or ini_in(str(tox.get("legacy_tox_ini", "")))
        return (
            table(tox, "env_run_base")
            or ini.get("testenv")
            or table(self.ini("setup.cfg"), "testenv")
        )

    def _for_tox(self) -> Iterator[str]:
        # A line such as `py27: mock` is for some of the environments only, and no requirement.
        yield from requirements_in(self._tox.get("deps"))
        for name in includes_in(self._tox.get("deps")):
            yield from listed_in(self.root, re.sub(r"\{tox_?(inidir|root)\}/", "", name))
        for kind, key in (("extra", "extras"), ("group", "dependency_groups")):
            names = re.findall(r"[\w-]+", " ".join(lines_in(self._tox.get(key))))
            for source in self._listed:
                if source.kind == kind and source.name in names:
                    yield from source.requirements
