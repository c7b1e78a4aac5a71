"""A template is the same after export and import."""

import importlib

import pytest
from django.apps import apps

from tests.learning.helpers import brief_for, goal_for, template_after, templates
from tests.learning.helpers import db as in_database
from tests.runs.helpers import agent, brief, sh
from xyglue_apps.learning.library import curation
from xyglue_apps.learning.library.exchange import (
    add_imported,
    dump_templates,
    entry_of,
    parse_templates,
    template_from,
)
from xyglue_apps.learning.models import Template
from xyglue_apps.learning.promotion import PathOutcome
from xyglue_core.brief.model import Brief
from xyglue_core.errors import InputError

_KEPT = [
    *("goal", "domain", "stack", "path", "label", "playbook", "shape", "fingerprint", "exact"),
    *("memory", "values", "slots", "files", "patterns", "setbacks_in_a_row"),
]
# As 0.1.0 exported it.
_RELEASED = b"""
version: 1
templates:
- path: A
  brief:
    goal: Write a list for books
    checks: [{name: there, run: test -f books.txt}]
    paths: [{id: A, steps: [{id: s1, tool: shell_exec, params: {command: touch books.txt}}]}]
"""


def through_a_file(template, form):
    [entry] = parse_templates(dump_templates([entry_of(template)], form).encode(), form)
    return template_from(entry)


@pytest.mark.parametrize("form", ["yaml", "json"])
@pytest.mark.parametrize(
    "check",
    [
        {"run": "make test"},
        {"run": "make test", "source": "project"},
        {"run": "ls books", "source": "model"},
        {"run": "ls books", "held_out": True, "weight": 2},
    ],
)
def test_nothing_that_decides_its_use_is_lost(db, form, check):
    given = brief([agent("List the books")], checks=[{"name": "c", **check}], goal=goal_for())
    before = template_after(
        PathOutcome.PROVEN, PathOutcome.FAILED, given=Brief.model_validate(given)
    )
    before.files, before.patterns = {"a/b.txt": "1" * 32, "no": "present"}, {"mine": "1e5"}
    after = through_a_file(before, form)
    assert [getattr(after, name) for name in _KEPT] == [getattr(before, name) for name in _KEPT]


def test_a_slot_that_a_person_closed_stays_closed(db):
    given = brief_for(paths=brief([agent("List the books")])["paths"])
    template = template_after(PathOutcome.PROVEN, given=given)
    assert template.slots
    assert through_a_file(curation.edit(template.pk, given, [], by="me"), "yaml").slots == []


@pytest.mark.parametrize("name", ["/etc/passwd", "../a", "a" * 300])
def test_a_file_names_only_files_of_the_project(name):
    with pytest.raises(InputError, match="files"):
        parse_templates(_RELEASED + f"  files: {{{name}: present}}".encode(), "yaml")


def test_the_last_releases_file_still_imports():
    [entry] = parse_templates(_RELEASED, "yaml")
    assert (template_from(entry).status, entry.spec.path.source) == ("candidate", "import")


@pytest.mark.long
async def test_a_playbooks_template_from_another_edition_comes_back_into_use(quick):
    engine, goal = quick(), "A REST API for books (title)"
    await engine.run(goal)
    [made] = await templates()
    text = dump_templates([entry_of(made) | {"playbook": "rest-service@older"}])
    await in_database(made.delete)
    [entry] = parse_templates(text.encode(), "yaml")
    await in_database(add_imported, template_from(entry), by="me")
    assert (await engine.run(goal)).template_status == "validating"
    again, [imported] = await engine.run(goal), await templates()
    assert (again.brief.template.id, imported.status) == (imported.pk, "promoted")


def test_stored_templates_learn_where_they_came_from(db):
    given = brief_for(paths=brief([sh("make", label="Run make.")], source="project")["paths"])
    heals = [{"pattern": key, "summary": f"Run {key}."} for key in ("make", "other")]
    template_after(PathOutcome.PROVEN, given=given, heals=heals)
    migration = importlib.import_module("xyglue_apps.learning.migrations.0003_patterns_and_imports")
    migration.bring_up_to_date(apps, None)
    template = Template.objects.get()
    assert (template.brief["paths"][0]["source"], template.patterns) == ("import", {"make": ""})
