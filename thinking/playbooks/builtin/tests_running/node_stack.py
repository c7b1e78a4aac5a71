"""Recipes for a Node project's tests."""

import re
import shlex
from pathlib import Path

from node_managers import LOCKS, manager_of
from recipe import RecipeTrial, SetupRecipe

from xyglue_core.project.folder import whole_text
from xyglue_core.project.manifests import table
from xyglue_core.project.requirements import NODE_SECTIONS, json_in, node_dependencies

_NOT_TESTS = re.compile(
    r"(npx (-\S+ )*)?(eslint|standard|semistandard|xo|jshint|jscs|prettier|biome|tslint|oxlint"
    r"|tsd|attw|aud|eclint|evalmd|editorconfig-checker|npm(@\S+)? audit|tsc .*--noEmit|codecov"
    r"|coveralls|(npm|yarn|pnpm) (run )?(-\S+ )*\S*(lint|format|audit|typecheck)\S*)\b"
)
_CALLS_SCRIPT = re.compile(r"(?:npm run(?:-script)?|(?:yarn|pnpm)(?: run)?) (?:-\S+ )*([\w:.-]+)")
_QUIET = "--no-audit --no-fund --loglevel=error"


class NodeStack:
    name = "Node"

    def __init__(self, root: Path) -> None:
        self.root = root
        text = whole_text(root / "package.json")
        self._manifest = json_in(text)
        self._scripts: dict[str, str] = table(self._manifest, "scripts")
        self._packages = node_dependencies(text, NODE_SECTIONS)

    @property
    def environment(self) -> Path:
        return self.root / "node_modules"

    @property
    def build(self) -> tuple[str, ...]:
        return ("npm run build",) if self._scripts.get("build") else ()

    @property
    def entry(self) -> str:
        return str(self._manifest.get("main") or self._manifest.get("module") or "")

    def has_tests(self) -> bool:
        return (
            bool(self._test_commands("test")) and "no test specified" not in self._scripts["test"]
        )

    def has_lock(self) -> bool:
        return any((self.root / name).is_file() for name in LOCKS)

    def dependencies(self) -> str:
        return repr(self._packages) + "".join(whole_text(self.root / name) for name in LOCKS)

    def foreign(self, missing: list[str]) -> list[str]:
        return missing

    def skipped_for(self, trial: RecipeTrial) -> list[str]:
        return []

    def as_it_is(self) -> SetupRecipe | None:
        if self.environment.is_dir():
            return SetupRecipe("the project's node_modules", (), self._runner)
        return None if self._packages else SetupRecipe("Node alone", (), self._runner)

    def recipes(self, way: str) -> list[SetupRecipe]:
        newest = f"npm install --no-package-lock {_QUIET}"
        if way == "A":
            basis = "the newest versions that package.json allows, with no install scripts"
            return [SetupRecipe(basis, (f"{newest} --ignore-scripts",), self._runner)]
        locked = self._locked()
        if way == "B":
            basis, install = locked or ("package.json", newest)
            return [SetupRecipe(basis, (install,), "npm test")]
        lenient = ("package.json, with peer conflicts overlooked", f"{newest} --legacy-peer-deps")
        return [
            SetupRecipe(basis, (install, *build), self._runner)
            for basis, install in ([locked, lenient] if locked else [lenient])
            for build in dict.fromkeys([self.build, ()])
        ]

    def with_more(self, recipe: SetupRecipe, missing: list[str]) -> SetupRecipe | None:
        """Only a runner that the author had installed globally, since its name is no guess."""
        runners = {"mocha", "jest", "tape", "tap", "ava", "vitest", "jasmine", "nyc", "c8"}
        wanted = sorted(runners.intersection(missing) - set(self._packages))
        command = f"npm install --no-save --legacy-peer-deps {_QUIET} {' '.join(wanted)}"
        if not wanted or command in recipe.setup:
            return None
        return SetupRecipe(recipe.basis, (*recipe.setup, command), recipe.test)

    def _locked(self) -> tuple[str, str] | None:
        """pnpm and Yarn come through npx, so they need not be installed."""
        manager = manager_of(self.root)
        frozen = {
            "npm": f"ci {_QUIET}",
            "pnpm": "i --frozen-lockfile",
            "berry": "install --immutable",
        }
        install = frozen.get(manager.kind, "install --frozen-lockfile")
        return (manager.lock, f"{manager.through_npx} {install}") if manager.lock else None

    @property
    def _runner(self) -> str:
        """`npm test`, less the linters and audits that would stop it before a test had run."""
        kept = self._test_commands("test")
        if kept == self._test_commands("test", everything=True):
            return "npm test"
        return f"npm exec -c {shlex.quote(' && '.join(kept))}"

    def _test_commands(self, script: str, depth: int = 0, everything: bool = False) -> list[str]:
        commands = []
        for name in (f"pre{script}", script, f"post{script}") if script in self._scripts else ():
            # An && inside quotes is not a break between commands.
            for part in re.findall(
                r"""(?:"[^"]*"|'[^']*'|(?!&&).)+""", self._scripts.get(name, "")
            ):
                command = part.strip().lstrip("& ")
                called = _CALLS_SCRIPT.fullmatch(command)
                if not command or (_NOT_TESTS.match(command) and not everything):
                    continue
                if called and called[1] in self._scripts and depth < 5:
                    commands += self._test_commands(called[1], depth + 1, everything)
                else:
                    commands.append(command)
        return commands
