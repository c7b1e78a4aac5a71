"""What the pages say, in this process: the stories that need no browser."""

import asyncio
import re
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from runs.learning.stats import all_stats
from runs.learning.stats_schema import Stats
from runs.models import Run, SearchEntry
from runs.result import results_of
from runs.web.live.feeds import attention_message, board_message
from runs.web.presenters import attention
from runs.web.views.home import EXAMPLES
from tests.model_server import use
from tests.runs.helpers import agent, brief, sh, write
from xyglue import Engine
from xyglue_apps.learning.library import curation
from xyglue_apps.learning.models import Template
from xyglue_apps.team import accounts
from xyglue_apps.team.roles import Role

pytestmark = pytest.mark.django_db(transaction=True)


def signed_in(name, role):
    client = Client(headers={"host": "localhost"})
    client.force_login(accounts.add(name, role, None, by=accounts.owner()))
    return client


@pytest.fixture
def ann():
    return signed_in("ann", Role.APPROVER)


def start(*paths, goal="Greet", checks=(), **options):
    given = {"brief": brief(*paths, checks=checks)} if paths else {"checks": checks}
    return asyncio.run(Engine().run(goal, **given, **options))


def page_of(client, run):
    return client.get(f"/runs/{run.id}/").text


def test_an_app_adds_to_what_needs_you_and_open_pages_hear_of_it(ann, monkeypatch, tmp_path):
    (tmp_path / "post/web").mkdir(parents=True)
    (tmp_path / "post/web/needs_you.py").write_text("waiting = []\nentries = lambda most: waiting")
    monkeypatch.syspath_prepend(tmp_path)
    installed = [SimpleNamespace(name="post", path=tmp_path / "post")]
    monkeypatch.setattr(attention, "apps", SimpleNamespace(get_app_configs=lambda: installed))
    monkeypatch.setattr(attention, "_sources", attention._sources.__wrapped__)
    before = board_message({})

    from post.web.needs_you import waiting

    waiting.append({"title": "<b>A parcel", "note": "At the door", "badge": "Sign", "url": "/door"})
    assert attention_message() == {"needs_you": 1} and board_message({}) != before
    assert re.search(r'href="/door".*&lt;b&gt;A parcel.*Sign', ann.get("/").text, re.DOTALL)


def test_a_viewer_is_offered_nothing_that_would_be_refused(ann, project):
    waiting = start([sh("true")], [sh("true")])
    asking = asyncio.run(
        Engine(permissions={"shell_exec": "ask"}).run("Go", brief=brief([sh("true")]), mode="auto")
    )
    done = start([write("a", "a")], [write("b", "b")], folder=project, mode="auto", compare=True)
    viewer = signed_in("vi", Role.VIEWER)

    def offers(client, address):
        page = client.get(address)
        assert page.status_code == 200 and "/admin/" not in page.text
        return re.findall(r'method="post"|/edit/|form="', page.text.partition("<main")[2])

    for address in ["/", *(f"/runs/{run.id}/" for run in (waiting, asking, done))]:
        assert offers(ann, address) and not offers(viewer, address)
    assert not offers(viewer, "/patterns/") and not offers(viewer, "/patterns/missing-run-bit/")


@pytest.mark.parametrize("goal", EXAMPLES["On your folder"])
def test_the_examples_for_a_folder_need_no_model(project, goal):
    (project / "requirements.txt").write_text("pytest==8.0.0\n")
    (project / "test_it.py").write_text("def test_it(): pass\n")
    made = start(goal=goal, folder=project).brief
    assert made.playbook and not any(path.needs_model for path in made.paths)


def test_the_page_names_who_applied(ann, project):
    done = start([write("a", "a")], folder=project, mode="auto")
    ann.post(f"/runs/{done.id}/apply/")
    assert f"{project}</code> by ann" in page_of(ann, done)


def test_a_heal_in_vain_is_folded_and_says_so(ann):
    failed = start([sh("sleep 30", timeout=0.05)], mode="auto")
    page = page_of(ann, failed)
    assert "It did not work</span>" in page
    assert re.search(r'class="step">\s*<summary><span [^>]*data-kind="heal"', page)


def test_trying_again_fills_the_goal_box_as_it_was(ann, project):
    options = {"folder": project, "checks": ["make it"], "protect": ["*.md"], "divergence": "high"}
    run = start(goal="Make the parser faster", **options)
    ann.post(f"/runs/{run.id}/reject/", {"revision": 1, "reason": "No"})
    [again] = re.findall(r'href="([^"]+)">Try again', page_of(ann, run))
    box = ann.get(again).text
    for typed in (f"{run.goal}</textarea>", f'value="{project}"', ">make it<", ">*.md<"):
        assert typed in box
    assert 'value="high" checked' in box
    assert "There is no run" in ann.get("/?again=nonsense").text


def test_a_path_needs_no_model_only_where_it_will_be_replayed(ann, model, project, monkeypatch):
    def need(run):
        return re.search(r"<dt>Model</dt><dd[^>]*>(\w+)", page_of(ann, run))[1]

    model.set_script(
        lambda asked: "Done." if asked.turn else use("write_file", path="a", content="a")
    )
    assert need(start([agent()])) == "Needed"
    for _ in range(3):
        start([agent()], checks=["test -e a"], folder=project, mode="auto")
    curation.ACTIONS["promote"](Template.objects.get().pk, by="ann")
    monkeypatch.setenv("XYGLUE_MODEL", "")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert need(start(folder=project)) == "Replayed"
    elsewhere = start()
    assert elsewhere.brief.template and need(elsewhere) == "Missing"
    monkeypatch.setenv("XYGLUE_MODEL", "ollama:small")
    assert need(elsewhere) == "Needed"


def test_a_list_of_runs_takes_as_few_queries_as_one_and_says_the_same():
    started = [start([write("a", "a")], mode="auto"), start([sh("true")]), start([sh("false")])]
    with CaptureQueriesContext(connection) as for_one:
        results_of(Run.objects.filter(pk=started[0].id))
    with CaptureQueriesContext(connection) as for_all:
        listed = results_of(Run.objects.order_by("created_at"))
    assert len(for_all) == len(for_one)
    assert [result.to_dict() for result in listed] == [result.to_dict() for result in started]


def test_the_schema_of_the_stats_leaves_no_figure_out():
    start([write("a", "a")], checks=["test -e a"], mode="auto")
    assert Stats.model_validate(all_stats()).model_dump(mode="json") == all_stats()


def test_the_clock_of_an_interrupted_run_stands_at_its_last_event(ann):
    run = start([sh("true")], mode="auto")
    events = Run.objects.get(pk=run.id).events
    events.filter(seq__gt=events.get(type="step_started").seq).delete()
    Run.objects.update(state="executing_workflow", status="interrupted", last_seq=events.count())
    first, second = (re.search(r'data-clock="(.*?)"', page_of(ann, run))[1] for _ in range(2))
    assert first == second


def test_the_links_at_the_top_follow_the_role(ann):
    def links(client):
        top = client.get("/patterns/").text.partition("</header>")[0]
        return re.findall(r'<a (?:class="waits" )?href="(/[^"]*)"', top)

    viewer, admin = signed_in("vi", Role.VIEWER), signed_in("ada", Role.ADMIN)
    assert links(viewer) == links(ann) and set(links(admin)) == {*links(ann), "/admin/"}
    assert [link for link in links(viewer) if viewer.get(link).status_code != 200] == []


def test_the_admin_lists_every_table_and_counts_what_waits():
    start([sh("true")])
    response = signed_in("ada", Role.ADMIN).get("/admin/")
    first, *groups = response.context["sidebar_navigation"]
    assert (first["items"][0]["link"], first["items"][0]["badge"]) == ("/needs-you/", 1)
    tables = [table for app in response.context["app_list"] for table in app["models"]]
    listed = {item["link"] for group in groups for item in group["items"]}
    assert listed == {table["admin_url"] for table in tables}


def test_no_page_asks_the_database_more_often_when_there_are_more_runs(ann):
    done = start([write("a", "a")], mode="auto")
    addresses = ["/", "/?q=greet", "/search/?q=greet", "/templates/", "/patterns/", "/insights/"]
    addresses += ["/needs-you/"]
    addresses += ["/settings/", f"/runs/{done.id}/", f"/runs/{start([sh('true')]).id}/"]

    def queries_with(more):
        runs = Run.objects.bulk_create(Run(goal="Greet", status="failed") for _ in range(more))
        Run.objects.bulk_create(Run(goal="Wait", status="pending") for _ in range(more))
        SearchEntry.objects.bulk_create(SearchEntry(run=run, goal=run.goal) for run in runs)
        counts = {}
        for address in addresses:
            with CaptureQueriesContext(connection) as queries:
                assert ann.get(address).status_code == 200
            counts[address] = len(queries)
        return counts

    # The first visit seeds the patterns.
    queries_with(0)
    few, many = queries_with(1), queries_with(60)
    assert [address for address in addresses if many[address] > few[address]] == []
