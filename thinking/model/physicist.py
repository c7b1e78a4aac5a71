"""The model-driven Physicist: tells physics from habit, and keeps the checks that it saw fail."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from thinking.agents import Analysis, Physicist, Request, Survey, merge_checks
from thinking.model.calling import ModelCaller
from thinking.model.context import folder_section, memory_section, survey_sections
from thinking.model.forms import AnalysisForm, CheckForm, FileForm, plain
from thinking.model.relevant_files import places_for
from thinking.model.reproduction import Reproduction, fault_seen_by_reading
from thinking.model.scout import PLAYBOOK_FITS
from thinking.recalling import with_physics
from thinking.rules.physicist import demanded
from xyglue_core.agents.excerpts import excerpts
from xyglue_core.agents.step import describe_checks
from xyglue_core.brief.model import Check, Constraint, NotReproduced
from xyglue_core.project.folder import Folder
from xyglue_core.prompt_text import bullets, clip, fenced
from xyglue_core.proof.protection import protect_spec

_MOST_OUTPUT_CHARACTERS = 2_500
_USUAL_QUESTION = "Which exact input or steps show it, what happens, and what should happen?"
_ONE_WAY = "The Scout found one honest approach, so give no habits."


class Rejected(NamedTuple):
    check: Check
    fault: str
    output: str = ""

    def __str__(self) -> str:
        return f"The check '{self.check.name}' {self.fault}."


class ModelPhysicist:
    def __init__(self, model: ModelCaller, rules: Physicist) -> None:
        self._model = model
        self._rules = rules

    async def analyse(self, request: Request, survey: Survey) -> Analysis:
        by_rules = await self._rules.analyse(request, survey)
        if survey.playbook:
            return self._model.by_rules(by_rules, PLAYBOOK_FITS.format(name=survey.playbook.name))
        run_context = self._model.run_context
        places = survey.findings.files or await places_for(request, survey, run_context.call_tool)
        context = [
            folder_section(Folder(request.folder), survey),
            *([] if request.is_blind else survey_sections(survey)),
            ("The code", await excerpts(places, run_context.call_tool)),
            memory_section(survey),
            ("What the goal seems to demand", bullets(d.sentence for d in survey.demands)),
            ("Checks already fixed", describe_checks([*request.checks, *by_rules.checks])),
            ("The project's tests, as they are", await run_context.try_suite()),
            ("Files already protected", bullets([*by_rules.protect, *request.protect])),
            ("Habits", _ONE_WAY if survey.only_way else ""),
        ]
        read = partial(self._read, request, survey, by_rules)
        return await self._model.ask("physicist", request, context, AnalysisForm, read, by_rules)

    async def _read(
        self,
        request: Request,
        survey: Survey,
        by_rules: Analysis,
        form: AnalysisForm,
        is_last_try: bool,
    ) -> Analysis:
        """On the last try, the checks that stand are kept, and the Brief tells of the others."""
        fixed = merge_checks(request.checks, by_rules.checks)
        commands = {check.run.strip() for check in fixed}
        written = [c for c in form.checks if c.files or c.run.strip() not in commands]
        needs_habits = not (survey.only_way or request.is_blind)
        if problems := list(_problems(form, Folder(request.folder), needs_habits)):
            raise ValueError(" ".join(problems))
        checks = merge_checks(fixed, [_check(each, request) for each in written])[len(fixed) :]
        rejected = await self._tried(request, survey, form, fixed, checks, written)
        lacks_held_out = _lacks_held_out(request, form, checks)
        if (rejected or lacks_held_out) and not is_last_try:
            raise ValueError(_objection(rejected, lacks_held_out))
        kept = [check for check in checks if all(check is not r.check for r in rejected)]
        analysis = _analysis(request, survey, by_rules, form, kept)
        is_unseen = form.kind == "bug" and not any(check.required for check in kept)
        if is_unseen and (rejected or form.question.strip()):
            ran = [f"Ran: {command}" for command in self._model.commands_of("physicist")]
            tried = [*filter(str.strip, form.tried), *map(str, rejected)] or ran
            unseen = NotReproduced(tried=tried, question=form.question.strip() or _USUAL_QUESTION)
            return analysis.model_copy(update={"not_reproduced": unseen})
        notes = [*analysis.notes, *(f"Left out: {each}" for each in rejected)]
        if _lacks_held_out(request, form, kept):
            notes.append("No check is held out, so nothing but reading would catch a special case.")
        return analysis.model_copy(update={"notes": notes})

    async def _tried(
        self,
        request: Request,
        survey: Survey,
        form: AnalysisForm,
        fixed: Sequence[Check],
        checks: Sequence[Check],
        written: Sequence[CheckForm],
    ) -> list[Rejected]:
        # With the fixed ones, as the Brief will have them, so that this run is its baseline.
        runs = await self._model.run_context.try_checks([*fixed, *checks]) if checks else {}
        physics = (f"{c.name} {c.reason}" for c in form.constraints if c.kind == "physics")
        reproduction = Reproduction(
            Folder(request.folder),
            reported=f"{request.goal} {survey.findings.cause}",
            # What has a bug is there already.
            promised="" if form.kind == "bug" else " ".join([request.goal, *physics]),
        )
        rejected = []
        for check, each in zip(checks, written, strict=True):
            run = runs.get(check.name)
            fault = (
                reproduction.fault_in(run, each.fails_with) if run else fault_seen_by_reading(check)
            )
            if fault:
                rejected.append(Rejected(check, fault, run.output if run else ""))
        return rejected


def _lacks_held_out(request: Request, form: AnalysisForm, checks: Sequence[Check]) -> bool:
    """A refactor's check is of its structure, which has no other inputs."""
    required = [check for check in checks if check.required]
    has_inputs = form.kind in ("bug", "feature") and not request.is_blind
    return has_inputs and bool(required) and not any(check.held_out for check in required)


def _objection(rejected: Sequence[Rejected], lacks_held_out: bool) -> str:
    parts = [f"{r}\n{fenced(clip(r.output, _MOST_OUTPUT_CHARACTERS))}".strip() for r in rejected]
    if lacks_held_out:
        parts.append("Add a required held-out check: the same physics on other inputs.")
    return "\n\n".join(parts)


def _analysis(
    request: Request, survey: Survey, by_rules: Analysis, form: AnalysisForm, checks: list[Check]
) -> Analysis:
    constraints = [
        Constraint(
            name=c.name,
            kind=c.kind,
            reason=c.reason,
            alternatives=c.alternatives if c.kind == "habit" else [],
        )
        for c in form.constraints
    ]
    physics = " ".join(c.name for c in constraints if c.kind == "physics").lower()
    waived = {line.strip(" .").lower() for line in form.not_demanded}
    meant = [d for d in survey.demands if waived.isdisjoint({d.sentence.lower(), d.name.lower()})]
    forgotten = [demand for demand in meant if demand.name.lower() not in physics]
    protect = [*by_rules.protect, *(line.strip() for line in form.protect if line.strip())]
    notes = []
    for test in form.outdated_tests:
        protect.append("!/" + re.sub(r"[\\*?\[]", r"\\\g<0>", str(PurePosixPath(test.path))))
        notes.append(f"{test.path} may be edited, since the goal contradicts it: {test.asserts}")
    if not any(check.required for check in checks) and form.why_no_check.strip():
        notes.append(f"The Physicist wrote no required check: {form.why_no_check.strip()}")
    return Analysis(
        voice=request.author("physicist", "model"),
        constraints=[*demanded(forgotten), *with_physics(survey.recalled, constraints)],
        checks=[*by_rules.checks, *checks],
        protect=list(dict.fromkeys(protect)),
        notes=notes,
    )


def _check(form: CheckForm, request: Request) -> Check:
    return Check(
        name=form.name,
        run=form.run,
        required=form.required,
        network=form.network,
        source="model",
        files={file.path.removeprefix("$XYGLUE_CHECKS/"): file.content for file in form.files},
        # A change that is already made has no path to hide anything from.
        held_out=form.held_out and not request.is_blind,
        physics=form.physics.strip(),
    )


def _problems(form: AnalysisForm, folder: Folder, needs_habits: bool) -> Iterator[str]:
    habits = [c for c in form.constraints if c.kind == "habit"]
    physics = {plain(c.name) for c in form.constraints if c.kind == "physics"}
    if not physics or (needs_habits and len(habits) < 2):
        also = " and at least two habits" if needs_habits else ""
        yield f"Give at least one piece of physics{also}."
    if len({plain(c.name) for c in form.constraints}) < len(form.constraints):
        yield "Two constraints have the same name."
    yield from (f"The habit '{h.name}' has no alternatives." for h in habits if not h.alternatives)
    excuse = form.why_no_check.strip() or (form.kind == "bug" and form.question.strip())
    if not any(check.required for check in form.checks) and not excuse:
        yield "Write a required check, or say in `why_no_check` why there is none."
    shown = [(check.run, check.files) for check in form.checks if not check.held_out]
    for check in (check for check in form.checks if check.held_out):
        # A path that fails it is told this, so it must be nothing that the path has not seen.
        if plain(check.physics) not in physics:
            yield f"`physics` of the check '{check.name}' must be the name of a piece of physics."
        if any(_shows(run, files, check) for run, files in shown):
            yield f"A visible check holds all of the held-out check '{check.name}'."
    for line in form.protect:
        if not _is_protection(line.strip()):
            yield f"{line!r} in `protect` is not a gitignore pattern that protects files."
    for test in form.outdated_tests:
        if PurePosixPath(test.path).is_absolute() or not folder.read(test.path):
            yield f"{test.path!r} in `outdated_tests` is not a file of the project."


def _shows(run: str, files: Sequence[FileForm], held_out: CheckForm) -> bool:
    contents = {file.content for file in files}
    return run == held_out.run and all(file.content in contents for file in held_out.files)


def _is_protection(line: str) -> bool:
    try:
        protect_spec([line])
    except ValueError:
        return False
    return not line.startswith("!")
