"""Matching, search and the capture pages, on 100,000 runs and 1,000 templates."""

import asyncio
import random
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xyglue_core.brief.model import Brief
from xyglue_site.startup import load_django, open_database

if TYPE_CHECKING:
    from xyglue_apps.learning.finished import FinishedRun

RUNS, TEMPLATES, LONGEST_HISTORY = 100_000, 1_000, 10_000
MATCH_MS, PAGE_MS = 20, 150
PLAYBOOK_GOAL = "Build a REST API for books"
QUERIES = ["the", "fix test", "w19876z", "w12z w345z error", "w10", "w100", 'no "such" (words*']

_random = random.Random(0)
# Words are as unevenly common as in real text, so that some match nearly every run.
_WORDS = ["the", "fix", "test", "error", *(f"w{number}z" for number in range(20_000))]
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def main() -> None:
    load_django("web")
    open_database()
    from django.contrib.auth.models import User
    from django.test import Client

    from runs.models import Run
    from runs.search.query import search
    from xyglue_apps.learning.library.matching import offers_for

    if Run.objects.exists():
        raise SystemExit(
            "This benchmark fills its data folder. Use `python -m benchmarks capture`."
        )
    _add_templates()
    _add_runs()

    def match(goal: str, expected: bool) -> None:
        offers = offers_for(goal, "")
        assert expected == any(o.spec.playbook or o.spec.filled(goal) for o in offers)

    client = Client(headers={"Host": "127.0.0.1"})
    client.force_login(User.objects.create(username="owner", is_staff=True, is_superuser=True))

    def get(address: str, **query: str) -> None:
        assert client.get(address, query).status_code == 200

    print(f"{RUNS:,} runs, {TEMPLATES:,} templates. The median of 15, and its CPU time.")
    for name, goal, expected in (
        ("a playbook's template", "please create a REST API for invoices", True),
        ("a slot to fill", "Do job 7 for invoices", True),
        ("one of 300 of the same shape", "Do the shared job for item900s", True),
        ("a miss", "Remove the REST API for books", False),
    ):
        _report(f"Match {name}", partial(match, goal, expected), MATCH_MS)
    for text in QUERIES:
        name = f"Search page, {text!r} ({len(search(text))} shown)"
        _report(name, partial(get, "/search/", q=text), PAGE_MS)
    for address in ("/templates/", "/templates/1/", "/insights/", "/admin/capture/template/"):
        _report(f"Page {address}", partial(get, address), PAGE_MS)


def _report(name: str, work: Callable[[], None], target: int) -> None:
    work()
    walls, cpus = [], []
    for _ in range(15):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        walls.append((time.perf_counter() - wall) * 1000)
        cpus.append((time.process_time() - cpu) * 1000)
    wall, cpu = statistics.median(walls), statistics.median(cpus)
    print(f"{name}: {wall:.1f} ms, CPU {cpu:.1f} ms (target: under {target} ms)", flush=True)


def _text(words: int) -> str:
    return " ".join(_random.choices(_WORDS, cum_weights=_WEIGHTS, k=words))


def _brief(goal: str, word: str, **more: Any) -> Brief:
    steps = [
        {
            "id": f"s{n}",
            "tool": "write_file",
            "params": {"path": f"{word}/{n}", "content": _text(99)},
        }
        for n in range(5)
    ]
    paths = [{"id": letter, "steps": steps, "breaks": [_text(2)]} for letter in "ABC"]
    checks = [{"name": "it is there", "run": f"test -d {word}"}]
    return Brief.model_validate({"goal": goal, "paths": paths, "checks": checks, **more})


def _finished(number: int, brief: Brief) -> "FinishedRun":
    from django.utils import timezone

    from xyglue_apps.learning.finished import FinishedRun, PathTrial
    from xyglue_apps.learning.promotion import PathOutcome

    letter, won = _random.choice("ABC"), _random.random() < 0.8
    return FinishedRun(
        id=f"{number:032x}",
        goal=_text(8),
        status="success" if won else "failed",
        brief=brief,
        trials=[PathTrial(letter, PathOutcome.PROVEN if won else PathOutcome.FAILED, float(won))],
        verified=won,
        path_used=letter * won,
        error="" if won else _text(15),
        heal_count=int(_random.random() < 0.2),
        model_calls=12,
        cost_usd=_random.random(),
        finished_at=timezone.now() - timedelta(days=365 * (1 - number / RUNS)),
    )


def _add_runs() -> None:
    """The rows that finished runs leave, written in bulk."""
    from django.db import transaction

    from runs.models import Run, SearchEntry
    from xyglue_apps.learning.finished import Saving
    from xyglue_apps.learning.models import GroundRecord, Tally
    from xyglue_apps.learning.records.tracker import record_of, tallies_of

    briefs = [_brief("A goal", "books", domain=f"domain {n % 200}") for n in range(1_000)]
    totals: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    with transaction.atomic():
        for start in range(0, RUNS, 5_000):
            runs = [_finished(n, _random.choice(briefs)) for n in range(start, start + 5_000)]
            Run.objects.bulk_create(
                Run(id=r.id, goal=r.goal, status=r.status, verified=r.verified) for r in runs
            )
            SearchEntry.objects.bulk_create(
                SearchEntry(
                    run_id=r.id, goal=r.goal, errors=r.error, brief=_text(60), transcript=_text(140)
                )
                for r in runs
            )
            GroundRecord.objects.bulk_create(record_of(run, Saving()) for run in runs)
            for key, amounts in (tally for run in runs for tally in tallies_of(run, Saving())):
                totals[key].update(amounts)
        Tally.objects.bulk_create(
            Tally(topic=topic, subject=subject, path=path, **amounts)
            for (topic, subject, path), amounts in totals.items()
        )


def _add_templates() -> None:
    """The first is the REST playbook's, with its real Brief and a very long history."""
    from runs.learning.identity import playbook_edition
    from xyglue import Engine
    from xyglue_apps.learning.library.storage import fields_of
    from xyglue_apps.learning.models import Template, Validation
    from xyglue_apps.learning.template_specs.spec import TemplateSpec

    pending = asyncio.run(Engine().run(PLAYBOOK_GOAL, mode="semi"))
    written = Brief.model_validate(dict(pending.brief))
    templates = [
        Template(
            **fields_of(TemplateSpec(written, "A", "", playbook_edition(written, "A", Path())))
        )
    ]
    for number in range(1, TEMPLATES):
        shared = number >= TEMPLATES - 300
        word = f"item{number}s" if shared else "books"
        goal = f"Do the shared job for {word}" if shared else f"Do job {number} for {word}"
        fields = fields_of(TemplateSpec(_brief(goal, word), "A"))
        templates.append(Template(**fields | {"slots": [] if shared else [0]}))
    Template.objects.bulk_create(templates)
    Validation.objects.bulk_create(
        Validation(
            template=templates[0 if number < LONGEST_HISTORY else number % TEMPLATES],
            run_id=f"{number:032x}",
            what="proven",
            quality=1,
        )
        for number in range(RUNS)
    )
