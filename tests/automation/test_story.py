"""With real processes, on the data folder of this test process."""

import os
import signal
import subprocess
import sys
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.automation.support import GOAL
from tests.automation.telegram_server import CHAT, TOKEN
from tests.web.processes import ROOT, Server, eventually
from xyglue_apps.automation.models import Bookmark, Firing, Schedule

pytestmark = pytest.mark.long


def test_a_scheduled_brief_is_approved_from_telegram_and_its_result_comes_back(
    home, configure, telegram, project
):
    configure(f'[telegram]\nchats = [{CHAT}]\napi_url = "{telegram.url}"')
    server = Server(home, XYGLUE_TELEGRAM_TOKEN=TOKEN).start()
    try:
        fields = {"goal": GOAL, "cron": "0 9 1 1 *", "folder": str(project), "mode": "semi"}
        number = server.api.post("/api/schedules", json=fields).json()["id"]
        # Its time comes.
        Schedule.objects.update(next_at=timezone.now() + timedelta(seconds=0.2))
        (brief,) = eventually(lambda: telegram.messages("waits for approval"))
        assert f"(schedule {number}): {GOAL}" in brief["text"]
        assert list(brief["buttons"]) == ["A", "B", "C", "Reject"]

        # The server dies, and the button is pressed, twice, before it is back.
        eventually(lambda: Bookmark.objects.get().showing)
        server.stop(signal.SIGKILL)
        telegram.press(brief, "B")
        telegram.press(brief, "B")
        server.start()

        (result,) = eventually(lambda: telegram.messages("Verified on path B"))
        assert "by: the notes are in order." in result["text"]
        eventually(lambda: brief.get("buttons_removed"))
        run = server.api.get(f"/api/runs/{Firing.objects.get().run_id}").json()
        assert (run["verified"], run["paths_attempted"]) == (True, ["B"])
        assert "Verified diff" in _home_page(server)

        attached = subprocess.run(
            [sys.executable, "-m", "xyglue", "chat", "--server", server.url],
            input=f"/show {run['id']}\napply\n",
            env=server.environment,
            cwd=ROOT,
            capture_output=True,
            text=True,
        )
        assert f"Applied run {run['id'][:8]}" in attached.stdout, attached.stderr
        assert (project / "notes.txt").read_text() == "one\nthree\ntwo\n"
        assert "Verified diff" not in _home_page(server)
    finally:
        server.stop()
    for once in ("waits for approval", "Approved path B", "Verified on path B"):
        assert len(telegram.messages(once)) == 1
    assert len(telegram.acknowledged) == 2
    assert "Telegram" not in server.log.read_text()


def _home_page(server):
    with server.client(follow_redirects=True) as client:
        return client.get(server.link).text


def test_services_load_no_sdk_for_a_user_who_has_turned_nothing_on(home):
    code = (
        "import sys; from xyglue_site.startup import load_django; load_django()\n"
        "from xyglue_apps.automation.services import start_services, stop_services\n"
        "start_services(); stop_services()\n"
        "print({'telegram', 'httpx', 'anthropic', 'openai'} & sys.modules.keys())"
    )
    environment = {n: v for n, v in os.environ.items() if n != "DJANGO_SETTINGS_MODULE"}
    ran = subprocess.run(
        [sys.executable, "-c", code], env=environment, cwd=ROOT, capture_output=True, text=True
    )
    assert (ran.stdout, ran.stderr) == ("set()\n", "")
