"""The model-driven Scout: explores the folder, and maps how the job is usually done."""

from thinking.agents import OnlyWay, Request, Survey, Thinkers
from thinking.domains import GENERAL
from thinking.model.calling import ModelCaller
from thinking.model.context import folder_section, memory_section
from thinking.model.forms import SurveyForm
from thinking.model.relevant_files import places_for
from thinking.recalling import recall
from thinking.rules.scout import NOT_UNDERSTOOD
from xyglue_core.agents.excerpts import excerpts
from xyglue_core.agents.step import describe_checks
from xyglue_core.brief.model import Benchmark, Findings
from xyglue_core.project.folder import Folder
from xyglue_core.prompt_text import bullets

PLAYBOOK_FITS = "The playbook {name} covers this goal. Its paths and checks are ready-made."


class ModelScout:
    def __init__(self, model: ModelCaller, rules: Thinkers) -> None:
        self._model = model
        self._rules = rules

    async def survey(self, request: Request) -> Survey:
        by_rules = await self._rules.scout.survey(request)
        run_context = self._model.run_context
        places = (
            [] if by_rules.playbook else await places_for(request, by_rules, run_context.call_tool)
        )
        context = [
            folder_section(Folder(request.folder), by_rules),
            ("Code that the goal seems to point at", await excerpts(places, run_context.call_tool)),
            (
                "The project's tests, as they are",
                "" if by_rules.playbook else await run_context.try_suite(),
            ),
            memory_section(by_rules),
            ("Checks that the user gave", describe_checks(request.checks)),
            ("A ready-made playbook", await self._playbook(request, by_rules)),
        ]

        async def read(form: SurveyForm, is_last_try: bool) -> Survey:
            return _read(request, by_rules, form, self._model.commands_of("scout"))

        return await self._model.ask("scout", request, context, SurveyForm, read, by_rules)

    async def _playbook(self, request: Request, survey: Survey) -> str:
        if survey.playbook is None:
            return ""
        analysis = await self._rules.physicist.analyse(request, survey)
        design = await self._rules.architect.design(request, survey, analysis)
        return bullets(
            [
                f"It read this from the goal: {survey.playbook.model_dump_json()}",
                *(f"Path {path.id}: {path.label}. {path.summary}" for path in design.paths),
                *(f"Check: {check.name}" for check in analysis.checks),
                *design.notes,
            ]
        )


def _read(request: Request, by_rules: Survey, form: SurveyForm, ran: list[str]) -> Survey:
    benchmark = Benchmark(
        summary=form.summary.strip(),
        tools=_filled(form.tools),
        sequence=_filled(form.sequence),
        assumptions=_filled(form.assumptions),
        ideas=_filled(form.ideas),
    )
    if not (benchmark.summary and benchmark.sequence):
        raise ValueError("`summary` and `sequence` must say how the job is usually done.")
    overruled = by_rules.playbook is not None and not form.playbook_fits
    notes = recall(request.memory, by_rules.demands)[1] if overruled else by_rules.notes
    named = " ".join(form.domain.lower().split())[:40] or GENERAL
    findings = Findings(
        cause=form.cause.strip(),
        files=_filled(form.files),
        facts=_filled(form.findings),
        commands=[command for command in map(str.strip, form.commands) if command in ran],
    )
    only_way = None
    if form.only_way.strip() and request.may_have_fewer_paths:
        if not form.why_no_other.strip():
            raise ValueError("With `only_way`, say in `why_no_other` why there is no other.")
        only_way = OnlyWay(instruction=form.only_way.strip(), reason=form.why_no_other.strip())
    notes = [note for note in notes if note != NOT_UNDERSTOOD]
    return by_rules.model_copy(
        update={
            "voice": request.author("scout", "model"),
            # The rules' name is stable from run to run, which past records are grouped by.
            "domain": named if by_rules.domain == GENERAL else by_rules.domain,
            "benchmark": benchmark,
            "playbook": None if overruled else by_rules.playbook,
            "findings": findings,
            "only_way": only_way,
            "notes": notes,
        }
    )


def _filled(items: list[str]) -> list[str]:
    return [item for item in items if item.strip()]
