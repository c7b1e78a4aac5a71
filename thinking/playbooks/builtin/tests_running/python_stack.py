"""Recipes for a Python project's tests."""

import re
import shlex
import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from known_packages import declared_for, package_for
from recipe import RecipeTrial, SetupRecipe
from scratch import source_files
from shell import run

from xyglue_core.project.declared import Declared
from xyglue_core.project.folder import whole_text
from xyglue_core.project.requirements import Source

TEST_FILE = re.compile(r"test.*\.py|.*_tests?\.py")
_FOUND_BY_PYTEST = re.compile(r"test_.*\.py|.*_test\.py")
_NEEDS_PYTEST = re.compile(r"(?m)^\s*(import|from) pytest|^(async )?def test|^class Test\w*:")
_OPTIONAL_IMPORT = re.compile(r"""(?m)(?:^[ \t]+(?:import|from) |importorskip\(\s*['"])(\w+)""")
_NEWEST_FIRST = [f"python3.{minor}" for minor in range(16, 6, -1)]
_LOCKS = {
    "uv.lock": ("uv", "export -q --frozen --no-emit-project --no-hashes -o"),
    "pdm.lock": ("pdm", "export --no-hashes -o"),
    "poetry.lock": ("poetry-plugin-export", "export --all-groups --all-extras --without-hashes -o"),
}


class PythonStack:
    name = "Python"

    def __init__(self, root: Path) -> None:
        self.root = root
        self.declared = Declared(root)
        self._files = [file for file in source_files(root) if file.suffix == ".py"]
        self.test_files = [
            file
            for file in self._files
            if TEST_FILE.fullmatch(file.name)
            and re.search(
                r"def test|TestCase|doctest|load_tests|unittest|pytest", whole_text(root / file)
            )
        ]
        has = [name for name in (".venv", "venv") if (root / name / "pyvenv.cfg").is_file()]
        self._venv = (has or [".venv"])[0]
        self._python = f"{self._venv}/bin/python"

    @property
    def environment(self) -> Path:
        return self.root / self._venv

    def has_tests(self) -> bool:
        return bool(self.test_files)

    def has_lock(self) -> bool:
        return any((self.root / name).is_file() for name in _LOCKS)

    def dependencies(self) -> str:
        return repr(self.declared.requirements) + "".join(whole_text(self.root / n) for n in _LOCKS)

    def foreign(self, missing: list[str]) -> list[str]:
        own = {part for file in self._files for part in file.with_suffix("").parts[:2]}
        tops = dict.fromkeys(name.partition(".")[0] for name in missing)
        # A package's own `yaml.py` does not provide the `yaml` that it imports.
        own -= {top for top in tops if package_for(top) and not any(self.root.glob(f"{top}*"))}
        return [top for top in tops if top not in own and top not in sys.stdlib_module_names]

    def skipped_for(self, trial: RecipeTrial) -> list[str]:
        if not trial.outcome or not trial.outcome.counts.get("skip"):
            return []
        texts = (whole_text(self.root / file) for file in self.test_files)
        named = self.foreign([name for text in texts for name in _OPTIONAL_IMPORT.findall(text)])
        installed = {entry.stem for entry in self.environment.glob("lib/*/site-packages/*")}
        return [name for name in named if name not in installed and self._provider(name)]

    def as_it_is(self) -> SetupRecipe | None:
        if self.environment.is_dir():
            return SetupRecipe(f"the project's {self._venv}", (), f"{self._python} {self._runner}")
        # Whatever the system's Python happens to have is no part of the project.
        if self.declared.runtime or self.declared.main_files or self._runner_packages:
            return None
        return SetupRecipe(
            "the standard library alone", (), f"{self._interpreter} -S {self._runner}"
        )

    def recipes(self, way: str) -> list[SetupRecipe]:
        declared = self.declared
        least = self._installing("the project, and what the tests turned out to need", [])
        labels = ", ".join(source.label for source in declared.for_tests)
        named = self._installing(labels, declared.for_tests) if labels else []
        if way == "A":
            return least
        if way == "B":
            return named or self._installing("the project's own dependencies", [])
        extras = [s for s in declared.sources if s.kind == "extra" and s not in declared.for_tests]
        widest = declared.for_tests + extras
        wide = self._installing(", ".join(s.label for s in widest), widest)[:1] if extras else []
        return [*self._locked(), *wide, *named, *least]

    def with_more(self, recipe: SetupRecipe, missing: list[str]) -> SetupRecipe | None:
        wanted = [requirement for module in missing for requirement in self._provider(module)]
        command = self._pip(wanted)
        if not wanted or command in recipe.setup:
            return None
        return replace(recipe, setup=(*recipe.setup, command))

    def _provider(self, module: str) -> list[str]:
        declared = declared_for(module, self.declared.requirements)
        # Alternatives for different Pythons go together; of rival pins, the first counts.
        conditional = [requirement for requirement in declared if ";" in requirement]
        return conditional or declared[:1] or [known for known in [package_for(module)] if known]

    def _pip(self, arguments: Iterable[str]) -> str:
        return f"{self._python} -m pip install -q {shlex.join(arguments)}"

    def _created(self) -> tuple[str, ...]:
        return (
            f"[ -x {self._python} ] || {self._interpreter} -m venv {self._venv}",
            f"[ -x {self._venv}/bin/pip ] || {self._python} -m ensurepip --default-pip",
        )

    def _installing(self, basis: str, sources: list[Source]) -> list[SetupRecipe]:
        """With the project installed, and then without: an application often cannot be."""
        declared, recipes = self.declared, []
        sources = list(dict.fromkeys([*declared.main_files, *sources]))
        # A file with hashes has to be installed on its own.
        files = [self._pip(["-r", source.name]) for source in sources if source.kind == "file"]
        named = {name for source in sources for name in source.names}
        runner = [
            r for name in self._runner_packages if name not in named for r in self._provider(name)
        ]
        for install in (True, False) if declared.installable else (False,):
            extras = [source.name for source in sources if source.kind == "extra" and install]
            project = ["-e", f".[{','.join(extras)}]" if extras else "."]
            listed = [
                requirement
                for source in sources
                if source.kind != "file" and not (install and source.kind == "extra")
                for requirement in source.requirements
            ]
            words = [*(project if install else declared.runtime), *dict.fromkeys(listed + runner)]
            setup = (*self._created(), *files, *([self._pip(words)] if words else []))
            recipes.append(SetupRecipe(basis, setup, self._test(installed=install)))
        return recipes

    def _locked(self) -> list[SetupRecipe]:
        """The lock's own tool exports it, from an environment apart from the tests'."""
        recipes = []
        for lock, (package, export) in _LOCKS.items():
            if (self.root / lock).is_file():
                tools, pins = f"{self._venv}/lock-tool", f"{self._venv}/locked.txt"
                chosen = [
                    f"--{source.kind}={source.name}"
                    for source in self.declared.for_tests
                    if source.kind in ("extra", "group") and package == "uv"
                ]
                setup = (
                    *self._created(),
                    f"{self._python} -m venv --without-pip {tools}",
                    self._pip(["pip>=22.3"]),
                    f"{self._python} -m pip --python {tools} install -q {package}",
                    shlex.join([f"{tools}/bin/{Path(lock).stem}", *export.split(), pins, *chosen]),
                    self._pip(["-r", pins]),
                )
                if self.declared.installable:
                    project = self._pip(["--no-deps", "-e", "."])
                    recipes.append(SetupRecipe(lock, (*setup, project), self._test(installed=True)))
                recipes.append(SetupRecipe(lock, setup, self._test(installed=False)))
        return recipes

    def _test(self, *, installed: bool) -> str:
        path = "PYTHONPATH=src " if not installed and (self.root / "src").is_dir() else ""
        return f"{path}{self._python} {self._runner}"

    @cached_property
    def _interpreter(self) -> str:
        """`python3`, unless it does not start here or the project rules out its version."""
        fits = f"import sys; sys.exit(sys.version_info[1] not in {self.declared.python_minors})"
        names = ("python3", *_NEWEST_FIRST)
        return next((name for name in names if run(f"{name} -c '{fits}'", self.root).ok), "python3")

    @property
    def _runner_packages(self) -> list[str]:
        return ["pytest"] if self._runner.startswith("-m pytest") else []

    @cached_property
    def _runner(self) -> str:
        """What follows `python` in the test command."""
        declared, tests = self.declared, self.test_files
        for command in declared.tox_commands:
            if runner := self._from_tox(command):
                return runner
        uses_pytest = (
            declared.configures_pytest
            or any(file.name == "conftest.py" for file in self._files)
            or any(_NEEDS_PYTEST.search(whole_text(self.root / file)) for file in tests)
        )
        if not uses_pytest:
            if (self.root / "manage.py").is_file():
                return "manage.py test"
            if all(file.name.startswith("test") for file in tests):
                places = {file.parent for file in tests}
                if all(map(self._is_importable, places)):
                    return "-m unittest discover"
                if len(places) == 1:
                    return f"-m unittest discover -s {shlex.quote(str(places.pop()))}"
        return " ".join(["-m pytest", *map(shlex.quote, self._pytest_places())])

    def _pytest_places(self) -> list[str]:
        """pytest passes over `tests.py` unless it is named, and takes in examples unless not."""
        if self.declared.configures_pytest:
            settings = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini")
            if any(
                re.search("testpaths|python_files", whole_text(self.root / n)) for n in settings
            ):
                return []
        if not any(_FOUND_BY_PYTEST.fullmatch(file.name) for file in self.test_files):
            return list(map(str, self.test_files))
        tops = {file.parts[0] for file in self.test_files}
        samples = tops & {"example", "examples", "doc", "docs", "benchmarks", "vendor"}
        return sorted(tops - samples) if samples else []

    def _from_tox(self, command: str) -> str | None:
        """tox's own command, where it is a runner's or a test script's, less tox's variables."""
        command = re.sub(r"\{posargs:?([^{}]*)\}", r"\1", command).replace("[]", "")
        command = re.sub(r"\{tox_?(inidir|root)\}", ".", command)
        starter = r"(?:\{env_?python\}|python3?|coverage run)(?: -[bBuI]+| -[WX] ?\S+| --\S+| -p)* "
        found = re.fullmatch(
            rf"(?:{starter}-m )?(pytest|py\.test|unittest)(\s.*)?"
            rf"|{starter}(\S*test\S*\.py|manage\.py test)(\s.*)?",
            command,
        )
        if not found:
            return None
        words = [w for w in (found[2] or found[4] or "").split() if "{" not in w]
        if found[3]:
            return (
                " ".join([found[3], *words]) if (self.root / found[3].split()[0]).exists() else None
            )
        if found[1] == "unittest":
            return " ".join(["-m unittest", *words])
        # Of pytest's options only those that choose tests are kept; the rest are for reports.
        choosing = ("--doctest-modules", "--doctest-glob=", "--ignore=", "--ds=")
        kept = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if word.startswith(choosing)
            or (not re.fullmatch(r"--cov|--ignore|-[ck]", before) and (self.root / word).exists())
        ]
        places = [] if any(word[0] != "-" for word in kept) else self._pytest_places()
        return " ".join(["-m pytest", *kept, *map(shlex.quote, places)])

    def _is_importable(self, place: Path) -> bool:
        return all((self.root / p / "__init__.py").is_file() for p in (place, *place.parents)[:-1])
