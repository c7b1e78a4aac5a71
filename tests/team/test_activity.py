"""Every library edit says who made it, however it was made."""

from django.contrib.admin.models import CHANGE, LogEntry
from django.core.files.uploadedfile import SimpleUploadedFile

from healing.models import Pattern
from tests.learning.helpers import brief_for, template_after
from xyglue_apps.learning.library.exchange import dump_templates, entry_of
from xyglue_apps.learning.models import Template
from xyglue_apps.learning.promotion import PathOutcome
from xyglue_core.brief.files import dump_brief

JSON = "application/json"


def done(reader, text):
    """Oldest first."""
    items = reader.api.get("/api/activity", {"q": text}).json()["items"]
    return [f"{change['by']}: {change['what']}" for change in reversed(items)]


def bring_in(user, admin, text):
    file = SimpleUploadedFile("library.yaml", text.encode())
    preview = user.pages.post(f"{admin}import/", {"import_file": file, "format": 0, "resource": 0})
    user.pages.post(f"{admin}process_import/", preview.context["confirm_form"].initial)


def test_a_patterns_changes_name_their_makers_and_outlive_it(person):
    ada, bob, viewer = person("ada", "admin"), person("bob", "admin"), person("vi", "viewer")
    admin = "/admin/healing/pattern/"
    bring_in(ada, admin, "- {key: mine, name: <b>Mine, match: busy, fix: backoff}")
    bob.pages.post("/patterns/mine/curate/", {"approve": ""})
    pattern = Pattern.objects.get(key="mine")
    assert pattern.approved_by == "bob"
    ada.api.post("/api/patterns/mine/disable")
    bob.pages.post(
        f"{admin}?status__exact=disabled", {"action": "approve", "_selected_action": pattern.pk}
    )
    form = {"name": "<b>Mine", "match": "very busy", "fix": "backoff", "status": "active"}
    ada.pages.post(f"{admin}{pattern.pk}/change/", form)
    assert Pattern.objects.get(key="mine").approved_by == "bob"
    bob.pages.post(f"{admin}{pattern.pk}/delete/", {"post": "yes"})
    assert done(viewer, "pattern mine") == [
        "ada: Imported",
        "bob: Approved",
        "ada: Switched off",
        "bob: Approved",
        "ada: Changed match",
        "bob: Deleted",
    ]
    page = viewer.pages.get("/activity/").text
    assert page.count("&lt;b&gt;Mine") == 6 and "<b>Mine" not in page


def test_a_templates_changes_name_their_makers_and_outlive_it(person):
    ada, bob = person("ada", "admin"), person("bob", "admin")
    admin, template = "/admin/capture/template/", template_after(*[PathOutcome.PROVEN] * 3)
    ada.pages.post(f"/templates/{template.pk}/", {"action": "promote"})
    assert ada.api.post(f"/api/templates/{template.pk}/promote").status_code == 409
    bob.api.post(f"/api/templates/{template.pk}/retire")
    ada.pages.post(admin, {"action": "reinstate", "_selected_action": template.pk})
    bob.pages.post(f"{admin}{template.pk}/change/", {"text": dump_brief(brief_for("pens"))})
    history = template.history.filter(run_id="").order_by("pk")
    assert [entry.by for entry in history] == ["ada", "bob", "ada", "bob"]
    exported = dump_templates([entry_of(Template.objects.get())])
    ada.pages.post(admin, {"action": "delete_selected", "_selected_action": template.pk, "post": 1})
    bring_in(bob, admin, exported)
    assert Template.objects.get().history.get().by == "bob"
    assert done(ada, "template") == [
        "ada: Promoted",
        "bob: Retired",
        "ada: Reinstated",
        "bob: Changed Brief",
        "ada: Deleted",
        "bob: Imported",
    ]


def test_the_api_adds_tries_edits_and_deletes_patterns(person):
    ada = person("ada", "admin")

    def put(**changes):
        definition = {"name": "Mine", "match": "kettle is busy", "fix": "backoff"} | changes
        return ada.api.put("/api/patterns/mine", definition, JSON)

    assert "not a valid expression" in put(match="(").json()["detail"]
    assert (put().status_code, put(name="Renamed").status_code) == (201, 200)
    tried = "/api/patterns?origin=custom&fits=The kettle is"
    assert ada.api.get(f"{tried} cold").json() == {"items": [], "count": 0}
    [fitting] = ada.api.get(f"{tried} busy").json()["items"]
    assert (fitting["name"], fitting["is_vouched"]) == ("Renamed", True)
    assert ada.api.delete("/api/patterns/rate-limit").status_code == 409
    assert ada.api.delete("/api/patterns/mine").status_code == 204
    assert ada.api.get("/api/patterns/mine").status_code == 404
    assert done(ada, "pattern") == ["ada: Added", "ada: Edited", "ada: Deleted"]


def test_the_api_imports_edits_and_deletes_templates_under_the_librarys_rules(person):
    ada, proven = person("ada", "admin"), template_after(*[PathOutcome.PROVEN] * 3)
    address = f"/api/templates/{proven.pk}"
    entry = {"brief": ada.api.get(address).json()["brief"]}
    assert ada.api.post("/api/templates", entry, JSON).status_code == 409
    assert "cannot be a slot" in ada.api.put(address, entry | {"slots": ["list"]}, JSON).text
    other = brief_for(goal="Another goal").model_dump(mode="json")
    assert ada.api.put(address, {"brief": other}, JSON).json()["streak"] == 0
    assert ada.api.delete(address).status_code == 204
    assert ada.api.post("/api/templates", entry, JSON).json()["status"] == "candidate"
    assert done(ada, "template") == ["ada: Edited", "ada: Deleted", "ada: Imported"]
    new, deleted, _ = ada.api.get("/api/activity", {"q": "template"}).json()["items"]
    assert new["url"] and new["subject"].endswith(f": {proven.goal}")
    assert (deleted["url"], deleted["subject"]) == (None, f"{proven.pk}: Another goal")
    assert done(ada, proven.goal) == ["ada: Imported"]


def test_only_an_admin_reads_what_was_done_to_accounts(person):
    admin, approver = person("ada", "admin"), person("ap", "approver")
    assert "owner: Added as an approver" in done(admin, "")
    assert done(approver, "") == [] and "Added as" not in approver.pages.get("/activity/").text


def test_schedules_and_memory_name_who_changed_them(person):
    ada, bob = person("ada", "admin"), person("bob", "approver")
    made = bob.api.post("/api/schedules", {"cron": "0 9 * * mon", "goal": "Tidy"}, JSON).json()
    page = f"/schedules/{made['id']}/"
    assert bob.pages.post(page, {"action": "nonsense"}).status_code == 422
    ada.pages.post(page, {"action": "pause"})
    assert f'href="{page}"' in bob.pages.get("/activity/").text
    bob.api.delete(f"/api{page[:-1]}")
    assert done(bob, "schedule") == ["bob: Added", "ada: Paused", "bob: Deleted"]
    ada.pages.post("/memory/add/", {"text": "Use tabs."})
    assert done(bob, "memory") == ["ada: Added"]
    entry = ada.api.get("/api/memory").json()["items"][0]["id"]
    assert f'href="/memory/#entry-{entry}"' in bob.pages.get("/activity/").text
    ada.pages.post(f"/memory/{entry}/edit/", {"text": "Use spaces."})
    assert f'href="/memory/#entry-{entry}"' in bob.pages.get("/activity/").text
    admin = ada.pages.get("/admin/").text
    assert 'href="/activity/"' in admin and "Unknown content" not in admin


def test_entries_that_hold_an_address_are_read_among_the_others(person):
    ada = person("ada", "approver")
    made = ada.api.post("/api/schedules", {"cron": "@daily", "goal": "Tidy"}, JSON).json()["id"]
    for address, name in [(f"/schedules/{made}/", made), (f"/runs/{'a' * 32}/", "aaaaaaaa: Old")]:
        stored = {"object_id": address, "object_repr": name, "change_message": "Resumed"}
        LogEntry.objects.create(user=ada, action_flag=CHANGE, **stored)
    ada.api.patch(f"/api/schedules/{made}", {"goal": "Sweep"}, JSON)
    items = ada.api.get("/api/activity").json()["items"]
    assert [(each["what"], each["subject"], each["url"]) for each in items] == [
        ("Edited", f"{made}: Sweep", f"/schedules/{made}/"),
        ("Resumed", "aaaaaaaa: Old", None),
        ("Resumed", f"{made}: Sweep", f"/schedules/{made}/"),
        ("Added", f"{made}: Tidy", f"/schedules/{made}/"),
    ]
