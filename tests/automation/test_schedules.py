import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.db import connection

from runs.actions.control import cancel
from runs.actions.results import apply_result
from runs.models import Run
from runs.web.presenters.attention import Attention
from tests.automation.support import GOAL, rested
from xyglue.cli.scheduling import schedule as command
from xyglue_apps.automation.models import Firing, Schedule
from xyglue_apps.automation.schedules import firing
from xyglue_apps.automation.schedules.firing import fire_due, fire_now
from xyglue_apps.automation.schedules.managing import change_schedule, create_schedule, dismiss
from xyglue_apps.learning.models import Template
from xyglue_core.errors import InputError, StateError

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


@pytest.fixture
def schedule(home, project):
    return create_schedule(by="tester", goal=GOAL, cron="@hourly", folder=str(project))


@pytest.fixture
def enqueued(monkeypatch):
    """Holds runs back, for tests of when they start."""
    monkeypatch.setattr(firing, "enqueue", (ids := []).append)
    return ids


def fire(now):
    """The times that fired. Their runs are ended, so that none stands in a later one's way."""
    firings = fire_due(now)
    for each in firings:
        cancel(each.run_id, by="tester")
    return [each.due_at for each in firings]


def badges():
    return [entry.badge for entry in Attention().others if entry.note.startswith("Schedule")]


def test_a_firing_leaves_a_verified_diff_under_needs_you_until_it_is_applied(schedule, project):
    (fired,) = fire_due(schedule.next_at)
    run = rested(fired.run_id)
    assert run.verified
    assert (project / "notes.txt").read_text() == "one\ntwo\nthree\n"
    assert [(e.badge, e.url) for e in Attention().others] == [("Verified diff", f"/runs/{run.pk}/")]
    apply_result(run, by="tester")
    assert badges() == []


def test_it_fires_at_its_time_and_only_once(schedule, enqueued):
    due = schedule.next_at
    assert fire(due - timedelta(seconds=1)) == []
    assert fire(due) == [due]
    assert fire(due) == fire(due + HOUR / 2) == []
    assert enqueued == [Run.objects.get().pk]


def test_missed_times_collapse_into_one(schedule, enqueued):
    due = schedule.next_at
    late = due + 30 * DAY + HOUR / 2
    assert (fire(late), fire(late)) == ([due], [])
    assert Schedule.objects.get().next_at == due + 30 * DAY + HOUR


def test_several_workers_fire_it_once(schedule, enqueued):
    def work(_):
        try:
            return len(fire_due(schedule.next_at))
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as workers:
        assert sum(workers.map(work, range(6))) == 1
    assert (Run.objects.count(), Firing.objects.get().skipped) == (1, 0)


def test_a_process_that_dies_while_firing_leaves_it_all_to_the_next(
    schedule, enqueued, monkeypatch
):
    def die(*_, **__):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Firing, "save", die)
        fire_due(schedule.next_at)
    assert Run.objects.count() == 0
    assert fire(schedule.next_at) == [schedule.next_at]


def test_a_clock_that_is_set_back_repeats_nothing(schedule, enqueued):
    due = schedule.next_at
    assert fire(due) + fire(due + HOUR) == [due, due + HOUR]
    assert fire(due - HOUR) + fire(due) + fire(due + HOUR) == []
    # Resuming reckons from the clock as it now stands, which is before both firings.
    change_schedule(schedule.pk, by="tester", paused=True)
    change_schedule(schedule.pk, by="tester", paused=False)
    assert fire(due) + fire(due + HOUR) + fire(due + 2 * HOUR) == [due + 2 * HOUR]


def test_a_clock_that_was_years_ahead_does_not_silence_it(schedule, enqueued):
    due = schedule.next_at
    assert fire(due + 900 * DAY) == [due]
    assert fire(due - HOUR / 2) + fire(due) + fire(due + HOUR) == [due + HOUR]


def test_it_is_skipped_while_its_last_run_has_not_ended(schedule, enqueued):
    (first,) = fire_due(schedule.next_at)
    assert fire_due(schedule.next_at + HOUR) == []
    assert Firing.objects.get().skipped == 1
    with pytest.raises(StateError, match="has not ended"):
        fire_now(schedule.pk, by="tester")
    cancel(first.run_id, by="tester")
    assert len(fire_due(schedule.next_at + 2 * HOUR)) == 1


def test_a_paused_one_never_fires_and_an_edit_keeps_its_time(schedule, enqueued):
    Schedule.objects.update(next_at=(overdue := schedule.next_at - DAY))
    assert change_schedule(schedule.pk, by="tester", budget=2, cron="@hourly").next_at == overdue
    change_schedule(schedule.pk, by="tester", paused=True)
    assert fire(schedule.next_at + DAY) == []


def test_one_that_cannot_start_says_so_once_and_holds_up_no_other(schedule, project, enqueued):
    create_schedule(by="tester", goal=GOAL, cron="@hourly")
    shutil.rmtree(project)
    failed, started = fire_due(schedule.next_at + HOUR)
    assert str(project) in failed.error
    assert enqueued == [started.run_id]
    assert fire_due(schedule.next_at + 2 * HOUR) == []
    assert badges() == ["Could not start"]
    dismiss(schedule.pk, by="tester")
    assert badges() == []
    fire_due(schedule.next_at + 3 * HOUR)
    assert badges() == ["Could not start"]
    assert change_schedule(schedule.pk, by="tester", paused=True).next_at is None


def test_a_zone_that_this_machine_lacks_holds_up_no_other(schedule, enqueued):
    Schedule.objects.update(timezone="Mars/Olympus")
    other = create_schedule(by="tester", goal=GOAL, cron="@hourly")
    with pytest.raises(LookupError, match="Mars"):
        fire_due(other.next_at)
    assert enqueued == [other.firings.get().run_id]


def test_a_failed_run_needs_you_until_the_schedule_fires_again(schedule):
    change_schedule(schedule.pk, by="tester", checks=["false"], path="c")
    assert rested(fire_now(schedule.pk, by="tester").pk).status == "failed"
    assert badges() == ["Scheduled run failed"]
    change_schedule(schedule.pk, by="tester", checks=[], mode="semi")
    assert rested(fire_now(schedule.pk, by="tester").pk).waiting_for["kind"] == "brief"
    assert badges() == []


def test_a_template_runs_where_it_last_worked_until_it_is_retired(schedule, project):
    change_schedule(schedule.pk, by="tester", path="B")
    rested(fire_now(schedule.pk, by="tester").pk)
    template = Template.objects.get()
    again = create_schedule(by="tester", template=template.pk, cron="@daily")
    run = rested(fire_now(again.pk, by="tester").pk)
    assert (run.verified, run.path_used, run.folder) == (True, "B", str(project))
    assert Template.objects.get().streak == 2
    Template.objects.update(status="retired")
    change_schedule(schedule.pk, by="tester", paused=True)
    assert "is retired" in fire_due(again.next_at)[0].error
    assert badges() == ["Could not start", "Verified diff", "Verified diff"]


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"goal": None}, "either a goal or a template"),
        ({"goal": None, "template": 10**30}, "no template"),
        ({"folder": "/no/such/folder"}, "/no/such/folder"),
        ({"mode": "sometimes"}, "mode"),
        ({"budget": 0}, "budget"),
        ({"allow": ["no_such_tool"]}, "no_such_tool"),
        ({"checks": ["curl -H ghp_" + "a1B2" * 9]}, "holds a secret"),
    ],
)
def test_what_no_run_could_start_from_is_refused_at_once(db, wrong, cause):
    with pytest.raises(InputError, match=cause):
        create_schedule(**{"by": "tester", "goal": GOAL, "cron": "@daily"} | wrong)
    assert Schedule.objects.count() == Run.objects.count() == 0


def test_the_api_manages_schedules(api, project):
    fields = {"goal": GOAL, "cron": "0 9 * * MON", "timezone": "asia/tokyo", "mode": "Semi"}
    made = api("post", "/schedules", **fields, folder=str(project), checks=["true"]).json()
    assert (made["when"], made["timezone"]) == ("At 09:00 on Monday", "Asia/Tokyo")
    assert (made["mode"], made["created_by"]) == ("semi", "owner")
    assert made["next_at"].endswith("T00:00:00Z")
    at = f"/schedules/{made['id']}"
    changed = api("patch", at, paused=True, checks=[]).json()
    assert (changed["next_at"], changed["checks"], changed["folder"]) == (None, [], str(project))
    assert api("patch", at, cron="soon", goal="other").status_code == 422
    run = rested(api("post", f"{at}/run").json()["id"])
    assert api("post", f"{at}/run").status_code == 409
    (listed,) = api("get", "/schedules").json()["items"]
    assert (listed["goal"], listed["firings"][0]["status"]) == (GOAL, "pending")
    assert api("get", "/schedules", offset=1).json() == {"items": [], "count": 1}
    assert (api("delete", at).status_code, api("get", at).status_code) == (204, 404)
    assert Run.objects.get() == run


def test_the_page_manages_schedules_and_keeps_what_was_typed(pages):
    typed = {"goal": "<b>sort</b>\r\nit", "cron": "0 25 * * *", "checks": "true\r\n", "budget": "2"}
    refused = pages.post("/schedules/", typed)
    assert refused.status_code == 422
    assert "bad hour" in refused.text
    assert "&lt;b&gt;sort" in refused.text
    at = pages.post("/schedules/", typed | {"cron": "@daily"}).url
    assert Schedule.objects.get().options == {"mode": "auto", "checks": ["true"], "budget": 2}
    assert "<b>sort" not in pages.get(at).text + pages.get("/schedules/").text
    pages.post(at, {"action": "save", "goal": GOAL, "cron": "@weekly", "mode": "semi"})
    assert Schedule.objects.get().options == {"mode": "semi"}
    assert "Paused." in pages.post(at, {"action": "pause"}, follow=True).text
    assert "No schedules yet" in pages.post(at, {"action": "delete"}, follow=True).text
    assert pages.get(at).status_code == 404


def test_the_command_manages_schedules(home, project, monkeypatch):
    def xyglue(*arguments):
        return CliRunner().invoke(command, arguments, catch_exceptions=False).output

    monkeypatch.chdir(project)
    made = xyglue("add", GOAL, "--cron", "@daily", "--folder", ".", "--check", "false", "--json")
    number = str(json.loads(made)["id"])
    assert json.loads(made)["folder"] == str(project)
    assert "Checks" not in xyglue("edit", number, "--check", "")
    assert json.loads(xyglue("run", number, "--json"))["verified"]
    assert "Paused. Last: verified." in xyglue("pause", number)
    assert Run.objects.get().short_id in xyglue("show", number)
    xyglue("dismiss", number)
    assert badges() == []
    xyglue("delete", number)
    assert xyglue("list") == "No schedules yet.\n"
