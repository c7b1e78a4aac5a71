"""A playbook applied to one goal and folder: its entries become the plain parts of a Brief."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from pydantic import ValidationError

from thinking.agents import PlaybookMatch, Request
from thinking.language.technologies import Demand
from thinking.playbooks.format import ListEntry, StepEntry
from thinking.playbooks.library import Playbook
from thinking.playbooks.matching import clauses_of, says
from thinking.playbooks.slots import languages_in
from thinking.playbooks.templating import Variables, templates_in
from xyglue_core.brief.model import Benchmark, Brief, Check, Constraint, Path, PathId
from xyglue_core.errors import InputError, describe_invalid
from xyglue_core.project.facts import Project
from xyglue_core.project.folder import Folder
from xyglue_core.project.workspaces import workspace_root

E = TypeVar("E", bound=ListEntry)


class PlaybookRenderer:
    """Each method raises InputError, naming the file and the section, for a faulty playbook."""

    def __init__(
        self,
        playbook: Playbook,
        match: PlaybookMatch,
        request: Request,
        project: Project,
        demands: Sequence[Demand],
    ) -> None:
        self.spec = playbook.spec
        self._playbook = playbook
        self._templates = templates_in(playbook.file.parent)
        reading = match.reading or request.own_words
        facts = {
            "reading": reading,
            "goal": request.own_words,
            "clauses": clauses_of(reading),
            "says": lambda *phrases, within=reading: says(within, phrases),
            "divergence": request.divergence,
            "has_model": request.has_model,
            "uses": [demand.name for demand in demands if demand.wanted],
            "avoids": [demand.name for demand in demands if not demand.wanted],
            "folder": Folder(request.folder),
            "workspace": Folder(workspace_root(request.folder) or request.folder),
            "languages_in": partial(languages_in, Folder(request.folder)),
            "project": project.as_data(),
        }
        with self._section("let"):
            self._variables = self._let(self.spec.let, facts | match.slots)

    def refusal(self) -> str | None:
        with self._section("decline"):
            return next((str(data["because"]) for data in self._each(self.spec.decline)), None)

    def notes(self) -> list[str]:
        return [" ".join(note.split()) for note in self._texts("notes", self.spec.notes)]

    def protect(self) -> list[str]:
        return self._texts("protect", self.spec.protect)

    def benchmark(self) -> Benchmark | None:
        if self.spec.benchmark is None:
            return None
        with self._section("benchmark"):
            data = self._templates.render(self.spec.benchmark.model_dump(), self._variables)
            return Benchmark.model_validate(data)

    def constraints(self) -> list[Constraint]:
        with self._section("constraints"):
            return [Constraint.model_validate(data) for data in self._each(self.spec.constraints)]

    def checks(self) -> list[Check]:
        with self._section("checks"):
            return [
                Check.model_validate(
                    self._render(entry, variables, "run")
                    | {"run": self._templates.command(entry.run, variables)}
                    | {"source": self._playbook.source}
                )
                for entry, variables in self._expand(self.spec.checks, self._variables)
            ]

    def paths(self) -> tuple[list[Path], PathId, str]:
        """The paths, the recommended one, and why."""
        with self._section("paths"):
            paths = [
                self._render(entry, variables, "steps")
                | {"steps": [self._step(*step) for step in self._expand(entry.steps, variables)]}
                | {"source": self._playbook.source}
                for entry, variables in self._expand(self.spec.paths, self._variables)
            ]
            if not paths:
                raise ValueError("no path is left for this goal; use `decline` to say why")
            first = {"path": paths[0]["id"], "because": "It is the playbook's first choice."}
            advice = next(self._each(self.spec.recommend), first)
            brief = Brief.model_validate({"paths": paths, "recommended_path": advice["path"]})
        return brief.paths, brief.recommended_path or "A", str(advice["because"])

    def _step(self, entry: StepEntry, variables: Variables) -> dict[str, Any]:
        step = self._render(entry, variables, "params", "fallback")
        step["params"] = self._params(entry.params, variables)
        if entry.fallback:
            params = self._params(entry.fallback.params, variables)
            step["fallback"] = {"tool": entry.fallback.tool, "params": params}
        return step

    def _params(self, params: dict[str, Any], variables: Variables) -> dict[str, Any]:
        return {
            name: self._templates.command(str(value), variables)
            if name == "command"
            else self._templates.render(value, variables)
            for name, value in params.items()
        }

    def _texts(self, section: str, texts: list[str]) -> list[str]:
        with self._section(section):
            rendered = self._templates.render(texts, self._variables)
        lists = (text if isinstance(text, list) else [text] for text in rendered)
        return [str(text) for texts in lists for text in texts if text]

    def _each(self, entries: Sequence[ListEntry]) -> Iterator[dict[str, Any]]:
        return (self._render(*found) for found in self._expand(entries, self._variables))

    def _expand(self, entries: Sequence[E], outer: Variables) -> Iterator[tuple[E, Variables]]:
        evaluate = self._templates.evaluate
        for entry in entries:
            if evaluate(entry.when, outer) if isinstance(entry.when, str) else entry.when:
                if entry.each is None:
                    yield entry, self._let(entry.let, outer)
                for item in evaluate(entry.each, outer) if entry.each else ():
                    yield entry, self._let(entry.let, {**outer, "item": item})

    def _let(self, definitions: dict[str, Any], outer: Variables) -> Variables:
        variables = dict(outer)
        for name, value in definitions.items():
            variables[name] = self._templates.render(value, variables)
        return variables

    def _render(self, entry: ListEntry, variables: Variables, *apart: str) -> dict[str, Any]:
        data = entry.model_dump(exclude={"when", "each", "let", *apart}, exclude_none=True)
        return dict(self._templates.render(data, variables))

    @contextmanager
    def _section(self, name: str) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            raise InputError(f"{self._playbook.file}, {name}: {describe_invalid(error)}") from None
        # A template is a program, and can fail in any way that Python can.
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
            raise InputError(f"{self._playbook.file}, {name}: {problem}") from error
