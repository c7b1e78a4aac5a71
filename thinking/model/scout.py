"""The model-driven Scout: reads the folder, and maps how the job is usually done."""

from functools import partial

from thinking.agents import Request, Survey, Thinkers
from thinking.knowledge.domain import GENERAL
from thinking.model.consultation import Consultation
from thinking.model.context import folder_section, memory_section
from thinking.model.forms import SurveyForm
from thinking.recalling import recall
from thinking.rules.scout import NOT_UNDERSTOOD
from xyglue_core.agent.step import bullets, describe_checks
from xyglue_core.brief.model import Benchmark
from xyglue_core.project.folder import Folder

PLAYBOOK_FITS = "The playbook {name} covers this goal. Its paths are proven and need no model."


class ModelScout:
    def __init__(self, model: Consultation, rules: Thinkers) -> None:
        self._model = model
        self._rules = rules

    async def survey(self, request: Request) -> Survey:
        by_rules = await self._rules.scout.survey(request)
        context = [
            folder_section(Folder(request.folder), by_rules),
            memory_section(by_rules),
            ("Checks that the user gave", describe_checks(request.checks)),
            ("A ready-made playbook", await self._playbook(request, by_rules)),
        ]
        read = partial(_read, request, by_rules)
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


def _read(request: Request, by_rules: Survey, form: SurveyForm) -> Survey:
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
    return by_rules.model_copy(
        update={
            "voice": request.voice("scout", "model"),
            # The rules' name is stable from run to run, which past records are grouped by.
            "domain": named if by_rules.domain == GENERAL else by_rules.domain,
            "benchmark": benchmark,
            "playbook": None if overruled else by_rules.playbook,
            "notes": [note for note in notes if note != NOT_UNDERSTOOD],
        }
    )


def _filled(items: list[str]) -> list[str]:
    return [item for item in items if item.strip()]
