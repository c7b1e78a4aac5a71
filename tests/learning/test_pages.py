"""The pages, the admin and the API."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from runs.actions.starting import start_run
from runs.runtime import Runtime
from tests.learning.helpers import brief_for, template_after
from xyglue_apps.learning.intake import note_deleted
from xyglue_apps.learning.library.exchange import dump_templates, entry_of, parse_templates
from xyglue_apps.learning.models import Template
from xyglue_apps.learning.promotion import PathOutcome
from xyglue_core.brief.files import dump_brief
from xyglue_core.errors import InputError
from xyglue_site.tokens import api_token

PROVEN, FAILED = PathOutcome.PROVEN, PathOutcome.FAILED
ADMIN = "/admin/capture/template/"


@pytest.fixture
def owner(admin_client, settings):
    settings.ALLOWED_HOSTS = ["testserver"]
    return admin_client


def test_a_templates_page_shows_its_whole_history_as_text(owner):
    given = brief_for(goal="List <script>x</script>")
    template = template_after(PROVEN, PROVEN, PROVEN, FAILED, PROVEN, given=given, supervised=False)
    gone, *kept = template.history.order_by("pk").values_list("run_id", flat=True)
    note_deleted(gone)
    page = owner.get(template.get_absolute_url()).text
    assert set(re.findall(r'href="/runs/(\w+)/"', page)) == set(kept)
    assert re.findall(r'class="turn (\w+)"', page) == ["promoted", "demoted"]
    assert page.count("<circle") == 5
    assert "grep -q Books books.txt" in page
    for shown in (page, owner.get("/templates/").text):
        assert "1 of 3 verified runs" in shown
        assert "<script>x" not in shown


def test_no_page_route_or_admin_action_promotes_an_unproven_template(owner):
    template = template_after(PROVEN, PROVEN)
    url, api = template.get_absolute_url(), {"Authorization": f"Bearer {api_token()}"}
    assert owner.post(url, {"action": "promote"}).status_code == 409
    assert owner.post(f"/api/templates/{template.pk}/promote", headers=api).status_code == 409
    refusal = owner.post(ADMIN, {"action": "promote", "_selected_action": template.pk}, follow=True)
    assert "not proven" in refusal.text
    edit = {"text": dump_brief(brief_for()), "status": "promoted", "streak": 9}
    assert owner.post(f"{ADMIN}{template.pk}/change/", edit).status_code == 302
    assert [(t.status, t.streak) for t in Template.objects.all()] == [("candidate", 2)]

    template_after(PROVEN)
    owner.post(url, {"action": "promote"})
    shown = owner.get(f"/api/templates/{template.pk}", headers=api).json()
    assert (shown["status"], len(shown["history"])) == ("promoted", 5)
    assert owner.get("/api/templates?status=candidate", headers=api).json()["count"] == 0


def test_editing_a_check_in_the_admin_resets_the_template(owner):
    template = template_after(PROVEN, PROVEN, PROVEN, supervised=False)
    url = f"{ADMIN}{template.pk}/change/"
    assert "not valid YAML" in owner.post(url, {"text": "a: ["}).text
    owner.post(url, {"text": dump_brief(brief_for()).replace("run: grep -q", "run: grep -iq")})
    assert [(t.status, t.streak) for t in Template.objects.all()] == [("candidate", 0)]


@pytest.mark.parametrize("form", [0, 1])
def test_an_imported_template_starts_unproven_and_unvouched(owner, form):
    template_after(PROVEN, PROVEN)
    before = template_after(PROVEN, given=brief_for("invoices"), supervised=False)
    exported = owner.post(f"{ADMIN}export/", {"format": form, "resource": 0}).content

    def bring_in(content):
        upload = {"format": form, "resource": 0, "import_file": SimpleUploadedFile("t", content)}
        preview = owner.post(f"{ADMIN}import/", upload)
        if confirm := preview.context.get("confirm_form"):
            owner.post(f"{ADMIN}process_import/", confirm.initial)
        return preview.text

    bring_in(exported)
    assert [t.status for t in Template.objects.all()] == ["promoted"]
    Template.objects.all().delete()
    assert "cannot be a slot" in bring_in(exported.replace(b"a list for", b"a list of"))
    bring_in(exported)
    after = Template.objects.get()
    assert (after.status, after.streak, after.slot_words) == ("candidate", 0, ["books"])
    assert (after.fingerprint, after.brief["paths"][0]["source"]) == (before.fingerprint, "import")


def test_a_template_file_reads_as_people_save_it_and_cannot_carry_proof(db):
    text = dump_templates([entry_of(template_after(PROVEN))])
    saved = (
        b"\xef\xbb\xbf" + text.replace("templates:", "Templates:").replace("\n", "\r\n").encode()
    )
    assert parse_templates(saved, "yaml") == parse_templates(text.encode(), "yaml")
    with pytest.raises(InputError, match="a file carries no proof"):
        parse_templates(f"{text}  status: promoted\n".encode(), "yaml")


def test_insights_and_search_show_their_figures(owner):
    assert "Nothing to show yet" in owner.get("/insights/").text
    given = brief_for(domain="Lists")
    paths = [given.paths[0].model_copy(update={"breaks": ["One file each"]})]
    given = given.model_copy(update={"paths": paths})
    template_after(PROVEN, PROVEN, PROVEN, FAILED, given=given, cost_usd=0.25, heal_count=1)
    page = owner.get("/insights/").text
    assert page.count("won 3 of 4") == 3
    assert all(text in page for text in ("One file each", "$1.00", "3 of 4 healed runs"))

    run = start_run(Runtime(), "Find the <b>needle</b>")
    page = owner.get("/search/", {"q": '"needle'}).text
    assert f"/runs/{run.pk}/" in page
    assert "<b>needle" not in page
    found = owner.get("/api/search?q=needle(", headers={"Authorization": f"Bearer {api_token()}"})
    assert [item["id"] for item in found.json()["items"]] == [run.pk]


def test_the_chart_of_costs_says_so_when_nothing_was_spent(owner):
    template_after(PROVEN, cost_usd=0.0)
    assert "No known cost" in owner.get("/insights/").text
    template_after(PROVEN, cost_usd=0.25)
    assert "No known cost" not in owner.get("/insights/").text


def test_the_api_runs_a_template_again_as_its_page_does(client, settings, db, monkeypatch):
    settings.ALLOWED_HOSTS = ["testserver"]
    monkeypatch.setattr("runs.service.enqueue", lambda run_id: None)
    template, headers = template_after(PROVEN), {"Authorization": f"Bearer {api_token()}"}

    def post(number, **body):
        route = f"/api/templates/{number}/run"
        return client.post(route, body or "", content_type="application/json", headers=headers)

    started = post(template.pk)
    assert (started.status_code, started.json()["goal"]) == (201, template.goal)
    assert "/no/such" in post(template.pk, folder="/no/such").text
    assert post(template.pk + 1).status_code == 404
