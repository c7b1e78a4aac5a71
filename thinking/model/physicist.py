"""The model-driven Physicist: tells physics from habit, and turns the physics into checks."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

from thinking.agents import Analysis, Physicist, Request, Survey
from thinking.model.consultation import Consultation
from thinking.model.context import folder_section, memory_section, survey_sections
from thinking.model.forms import AnalysisForm, CheckForm
from thinking.model.hollow_checks import fault_in
from thinking.model.scout import PLAYBOOK_FITS
from thinking.recalling import with_physics
from thinking.rules.physicist import demanded
from xyglue_core.agent.step import bullets, describe_checks
from xyglue_core.brief.model import Check, Constraint
from xyglue_core.project.folder import Folder
from xyglue_core.proof.protection import protect_spec


class ModelPhysicist:
    def __init__(self, model: Consultation, rules: Physicist) -> None:
        self._model = model
        self._rules = rules

    async def analyse(self, request: Request, survey: Survey) -> Analysis:
        by_rules = await self._rules.analyse(request, survey)
        if survey.playbook:
            return self._model.by_rules(by_rules, PLAYBOOK_FITS.format(name=survey.playbook.name))
        folder = Folder(request.folder)
        context = [
            folder_section(folder, survey),
            *survey_sections(self._model, survey),
            memory_section(survey),
            ("What the goal seems to demand", bullets(d.sentence for d in survey.demands)),
            ("Checks already fixed", describe_checks([*request.checks, *by_rules.checks])),
            ("The project's tests", bullets(s.test_command or "" for s in survey.project.tested)),
            ("Files already protected", bullets([*by_rules.protect, *request.protect])),
        ]
        read = partial(_read, request, survey, by_rules, folder)
        return await self._model.ask("physicist", request, context, AnalysisForm, read, by_rules)


def _read(
    request: Request, survey: Survey, by_rules: Analysis, folder: Folder, form: AnalysisForm
) -> Analysis:
    fixed = {check.run.strip() for check in (*request.checks, *by_rules.checks)}
    checks = [_check(c) for c in form.checks if c.files or c.run.strip() not in fixed]
    problems = [*_problems(form, folder)]
    problems += (f"The check '{c.name}' {fault}." for c in checks if (fault := fault_in(c, folder)))
    if problems:
        raise ValueError(" ".join(problems))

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
        voice=request.voice("physicist", "model"),
        constraints=[*demanded(forgotten), *with_physics(survey.recalled, constraints)],
        checks=[*by_rules.checks, *checks],
        protect=list(dict.fromkeys(protect)),
        notes=notes,
    )


def _check(form: CheckForm) -> Check:
    return Check(
        name=form.name,
        run=form.run,
        required=form.required,
        network=form.network,
        source="model",
        files={file.path.removeprefix("$XYGLUE_CHECKS/"): file.content for file in form.files},
    )


def _problems(form: AnalysisForm, folder: Folder) -> Iterator[str]:
    habits = [c for c in form.constraints if c.kind == "habit"]
    if len(habits) < 2 or len(habits) == len(form.constraints):
        yield "Give at least one piece of physics and at least two habits."
    if len({c.name.strip().lower() for c in form.constraints}) < len(form.constraints):
        yield "Two constraints have the same name."
    yield from (f"The habit '{h.name}' has no alternatives." for h in habits if not h.alternatives)
    if not any(check.required for check in form.checks) and not form.why_no_check.strip():
        yield "Write a required check, or say in `why_no_check` why there is none."
    for line in form.protect:
        if not _is_protection(line.strip()):
            yield f"{line!r} in `protect` is not a gitignore pattern that protects files."
    for test in form.outdated_tests:
        if PurePosixPath(test.path).is_absolute() or not folder.read(test.path):
            yield f"{test.path!r} in `outdated_tests` is not a file of the project."


def _is_protection(line: str) -> bool:
    try:
        protect_spec([line])
    except ValueError:
        return False
    return not line.startswith("!")
