import shutil

import pytest
from click.testing import CliRunner

from runs.models import Run
from runs.web.presenters.attention import Attention
from tests.automation.conftest import home  # noqa: F401
from tests.automation.support import GOAL, rested
from tests.web.processes import eventually
from tests.workspace.folders import git, repository
from xyglue.cli.scheduling import schedule as command
from xyglue_apps.automation.models import Firing
from xyglue_apps.automation.schedules.firing import fire_now
from xyglue_apps.automation.schedules.managing import change_schedule, create_schedule
from xyglue_apps.automation.schedules.schedule_object import object_of
from xyglue_apps.automation.services import start_services
from xyglue_core.errors import InputError

pytestmark = pytest.mark.usefixtures("home")


def weekly(folder, ending):
    return create_schedule(by="dev", goal=GOAL, cron="@weekly", folder=str(folder), ending=ending)


def badges():
    return [entry.badge for entry in Attention().others if entry.note.startswith("Schedule")]


def fired(schedule):
    run = rested(fire_now(schedule.pk, by="dev").pk)
    eventually(Firing.objects.filter(run_id=run.pk, ending="").exists)
    return run.pk


@pytest.mark.long
def test_a_schedule_opens_one_pull_request_for_one_change(project, github, monkeypatch):
    repository(project, {})
    github.add("acme/shop", project)
    schedule = weekly(project, "Pull request")
    start_services()
    with monkeypatch.context() as patch:
        patch.setenv("GH_TOKEN", "expired")
        failed = fired(schedule)
        eventually(lambda: badges() == ["Could not hand it over"])
    assert "not signed in" in object_of(schedule).firings[0].error
    Run.objects.get(pk=failed).delete()
    fired(schedule)
    url = eventually(lambda: object_of(schedule).firings[0].pull_request)
    again = fired(schedule)
    eventually(Firing.objects.filter(run_id=again, dismissed=True).exists)
    assert [pull["html_url"] for pull in github.pulls] == [url] and badges() == []


@pytest.mark.long
def test_only_a_verified_result_becomes_a_branch(project):
    repository(project, {})
    schedule = weekly(project, "branch")
    ran = CliRunner().invoke(command, ["run", str(schedule.pk)])
    assert "Branch xyglue/sort-the-notes-" in ran.output and badges() == []
    change_schedule(schedule.pk, by="dev", checks=["false"])
    CliRunner().invoke(command, ["run", str(schedule.pk)])
    assert len(git(project, "branch").splitlines()) == 2 and badges() == ["Scheduled run failed"]


def test_an_ending_that_cannot_work_is_refused_when_it_is_saved(project, repo):
    for folder, ending, words in [
        (project, "branch", "not in a git repository"),
        ("", "branch", "needs a folder"),
        (repo, "merge", "not 'merge'"),
    ]:
        with pytest.raises(InputError, match=words):
            weekly(folder, ending)
    assert object_of(change_schedule(weekly(repo, "branch").pk, by="dev", ending="")).ending is None


def test_saving_warns_that_a_pull_request_needs_gh(repo, tmp_path, monkeypatch):
    def warns(ending):
        return "needs gh" in object_of(weekly(repo, ending)).describe()

    (programs := tmp_path / "programs").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(programs))
    assert warns("pull-request") and not warns("branch")
    (programs / "gh").touch(0o755)
    assert not warns("pull-request")
