"""Finds, fixes and formats with the project's own ESLint and Prettier."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

import node_tests
from bench import files_in
from chore import START, Stop, call, output_of, root_of
from findings import UNPARSED, Aim, LintFinding, LintFindings
from results import SuiteResults

from xyglue_core.project.folder import whole_text
from xyglue_core.project.requirements import NODE_SECTIONS, node_dependencies

_MODERN = ("no-var", "prefer-const", "object-shorthand", "prefer-arrow-callback", "prefer-template")
# Settings and locks are the user's, or another tool's, to lay out.
_SETTINGS = re.compile(
    r"(^|/)(\.|package\.json$|[\w-]+(-lock|-shrinkwrap)\.|(eslint|prettier)\.config\.)"
)
# These say what to do with the files, which is for each call to decide.
_ACTIONS = re.compile(r"--(fix|fix-dry-run|write|check|list-different|cache|quiet|color)|-[lw]")
_ACTIONS_WITH_VALUE = re.compile(r"(--(format|max-warnings|fix-type|output-file)|-[fo])(=.*)?")


def _arguments(tool: str) -> list[str]:
    """What the project's own scripts give the tool: its files, and options such as --ext."""
    for script in (node_tests.manifest(START).get("scripts") or {}).values():
        found = re.search(rf"(?:^|&&|;|npx)\s*{tool}\s+([^&|;$`<>]+)($|&&|;|\|\|)", script)
        if not found:
            continue
        kept, words = [], iter(shlex.split(found[1]))
        for word in words:
            if _ACTIONS_WITH_VALUE.fullmatch(word):
                if "=" not in word:
                    next(words, None)
            elif not _ACTIONS.fullmatch(word) and (word, tool) != ("-c", "prettier"):
                kept.append(word)
        return kept or ["."]
    return ["."]


class NodeLinters:
    stack = "Node"

    def __init__(self, aim: Aim) -> None:
        manifests = (whole_text(folder / "package.json") for folder in (START, root_of(START)))
        declared = {name for text in manifests for name in node_dependencies(text, NODE_SECTIONS)}
        wanted = ("prettier",) if aim.work == "format" else ("eslint", "prettier")
        self._tools = [tool for tool in wanted if tool in declared]
        self._modernise = aim.work == "modernise"
        self._own = {name for name in files_in(START) if not _SETTINGS.search(name)}
        self._added: list[str] | None = None

    def owns(self, file: str) -> bool:
        return file in self._own

    def _installed(self, folder: Path, name: str) -> Path:
        """In a workspace, the package may have it or the root."""
        own = folder / "node_modules" / name
        return own if own.exists() else root_of(folder) / "node_modules" / name

    def _command(self, folder: Path, tool: str) -> list[str]:
        error = node_tests.install(folder, own=True).error
        if not (program := self._installed(folder, f".bin/{tool}")).exists():
            raise Stop(f"The project's {tool} is not installed. {error}")
        return [str(program), *_arguments(tool)]

    def describe(self, folder: Path) -> str:
        files = {tool: self._installed(folder, f"{tool}/package.json") for tool in self._tools}
        versions = (f"{t} {json.loads(whole_text(file))['version']}" for t, file in files.items())
        text = f"{' and '.join(versions)}, with the project's settings"
        if self._modernise and not self._added:
            return f"{text}, which allow no rule for newer syntax to be added"
        return text

    def _modern_rules(self, folder: Path) -> list[str]:
        """Those on which the project has no opinion, if it may use ES2015 at all."""
        if self._added is None:
            self._added = []
            sources = [name for name in self._own if re.search(r"\.[cm]?[jt]sx?$", name)]
            sources.sort(key=lambda name: ("config" in name, len(name), name))
            if self._modernise and sources:
                asked = [
                    self._installed(folder, ".bin/eslint"),
                    "--print-config",
                    f"./{sources[0]}",
                ]
                text, _ = output_of(asked, folder)
                config = json.loads(text) if text.startswith("{") else {}
                language = config.get("languageOptions") or config.get("parserOptions") or {}
                edition = language.get("ecmaVersion", 5)
                environments = [name for name, on in config.get("env", {}).items() if on]
                if edition not in (3, 5) or any(re.match(r"es\d", name) for name in environments):
                    self._added = [rule for rule in _MODERN if rule not in config.get("rules", {})]
        return self._added

    def _eslint(self, folder: Path, *words: str, off: Sequence[str] = ()) -> list[LintFinding]:
        command = self._command(folder, "eslint")
        rules = dict.fromkeys(self._modern_rules(folder), 1) | dict.fromkeys(off, 0)
        command += ["--rule", json.dumps(rules)] if rules else []
        text, done = output_of([*command, "--format", "json", *words], folder)
        if done.status not in (0, 1) or not text.lstrip().startswith("["):
            raise Stop(f"ESLint could not run: {' '.join((done.output or text).split())[:400]}")
        return [
            LintFinding(
                file,
                message.get("line", 1),
                UNPARSED if message.get("fatal") else message["ruleId"] or "directive",
                message["message"],
                "fix" in message and bool(message["ruleId"]),
            )
            for result in json.loads(text)
            if (file := result["filePath"].removeprefix(f"{folder.resolve()}/")) in self._own
            for message in result["messages"]
        ]

    def _unformatted(self, folder: Path) -> list[str]:
        if "prettier" not in self._tools:
            return []
        text, done = output_of([*self._command(folder, "prettier"), "--list-different"], folder)
        if not done.ok and not text and "SyntaxError" not in done.output:
            raise Stop(f"Prettier could not run: {' '.join(done.output.split())[:400]}")
        return sorted(self._own & set(text.splitlines()))

    def look(self, folder: Path) -> LintFindings:
        found = self._eslint(folder) if "eslint" in self._tools else []
        return LintFindings(found, self._unformatted(folder))

    def fix(self, folder: Path, reach: str, without: Sequence[str]) -> None:
        if "eslint" in self._tools:
            kinds = [] if reach == "all" else ["--fix-type", "problem,layout"]
            self._eslint(folder, "--fix", *kinds, off=without)
        if reach != "minimal" and "prettier" in self._tools:
            call([*self._command(folder, "prettier"), "--write"], folder)

    def run_tests(self, folder: Path) -> SuiteResults:
        return node_tests.run_tests(folder, own=True)
