"""The home page: a goal box, what needs you, and the runs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from runs.journal.reading import brief_of, find_run
from runs.models import Run
from runs.options import RunOptions
from runs.revisions import asked_so_far, checks_among
from runs.service import RunService
from runs.web.presenters.attention import Attention
from runs.web.presenters.board import Board, attention_version
from runs.web.presenters.folders import folders_at, recent_folders
from runs.web.statuses import status_for
from runs.web.views.common import lines_of, service_for, text_of
from runs.worker import server_runtime
from xyglue_core.brief.model import visible
from xyglue_core.config import EngineConfig
from xyglue_core.errors import XyglueError

# A built-in playbook covers each of these, so they need no model.
EXAMPLES = {
    "From nothing": [
        "Build a REST API for user management",
        "A REST API for books (title, author, year) and reviews",
    ],
    "On your folder": ["Upgrade the dependencies", "Clean up the lint", "Get the tests running"],
}

CONTROLS = {
    "mode": {
        "semi": "Stop at the Brief for my approval.",
        "auto": "Go on at path A without asking.",
    },
    "divergence": {
        "low": "A and B stay near the usual way.",
        "medium": "A breaks every habit, B some.",
        "high": "A and B stray as far as they can.",
    },
    "learning": {
        "supervised": "I review what is kept for later runs.",
        "auto": "Keep what has proved itself.",
    },
}


@require_http_methods(["GET", "HEAD", "POST"])
def page(request: HttpRequest) -> HttpResponse:
    config, problem, status = EngineConfig(), None, 200
    typed: Mapping[str, Any] = request.POST or {"goal": request.GET.get("goal", "")}
    recent: list[str] = []
    try:
        config, recent = server_runtime().config, recent_folders()
        if request.method == "POST":
            return redirect("run", _start(request.POST, service_for(request)).pk)
        if again := request.GET.get("again"):
            typed = _as_typed(find_run(again))
    except XyglueError as error:
        problem, status = error, status_for(error) if request.method == "POST" else 200
    attention = Attention()
    context = {
        "board": Board(request.GET),
        "attention": attention,
        "attention_version": attention_version(attention),
        "recent_folders": recent,
        "problem": problem,
        "typed": typed,
        "controls": _controls(typed, config),
        "examples": EXAMPLES,
        "server_folder": Path.cwd(),
    }
    return render(request, "runs/home.html", context, status=status)


@require_safe
def board(request: HttpRequest) -> HttpResponse:
    return render(request, "runs/board.html", {"board": Board(request.GET)})


@require_safe
def needs_you(request: HttpRequest) -> HttpResponse:
    return render(request, "runs/needs_you.html", {"attention": Attention()})


@require_safe
def needs_you_page(request: HttpRequest) -> HttpResponse:
    attention = Attention()
    context = {"attention": attention, "attention_version": attention_version(attention)}
    return render(request, "runs/needs_you_page.html", context)


@require_safe
def folders(request: HttpRequest) -> HttpResponse:
    """The inside of the folder picker, which starts from what the form's field holds."""
    typed = request.GET.get("at") or request.GET.get("folder") or request.GET.get("to", "")
    context: dict[str, Any] = {}
    for start in (typed, ""):
        try:
            context["folders"] = folders_at(start)
            break
        except XyglueError as error:
            context.setdefault("problem", error)
    return render(request, "parts/folders.html", context)


def _start(typed: QueryDict, service: RunService) -> Run:
    return service.start(
        text_of(typed, "goal"),
        folder=typed.get("folder", "").strip() or None,
        checks=lines_of(typed.get("checks", "")),
        protect=lines_of(typed.get("protect", "")),
        compare=bool(typed.get("compare")),
        **{name: typed.get(name) or None for name in CONTROLS},
    )


def _as_typed(run: Run) -> dict[str, Any]:
    """The goal box, filled in to ask for the same again."""
    options = RunOptions.model_validate(run.options)
    checks, protect, remarks = options.checks, options.protect, list[str]()
    if brief := brief_of(run):
        asked = asked_so_far(run, brief)
        assert asked.own
        checks = checks_among(brief.checks, asked.own.checks)
        protect, remarks = asked.own.protect, asked.remarks
    # The box takes a command a line, so it would break a longer one apart.
    fitting = [check for check in visible(checks) if "\n" not in check.run and not check.files]
    return {
        "goal": "\n".join([run.goal, *remarks]),
        "folder": run.folder,
        "checks": "\n".join(check.run for check in fitting),
        "left_out": [check.name for check in checks if check not in fitting],
        "protect": "\n".join(protect),
        "compare": options.compare,
        **{name: getattr(options.config, name) for name in CONTROLS},
    }


def _controls(typed: Mapping[str, Any], config: EngineConfig) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "choices": choices,
            "chosen": typed[name] if typed.get(name) in choices else getattr(config, name),
        }
        for name, choices in CONTROLS.items()
    ]
