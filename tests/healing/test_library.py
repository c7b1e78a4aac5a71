import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from healing.effects import only_fetches
from healing.expressions import captures
from healing.fixes.calls import plain_value
from healing.learning import generalise
from healing.library import curation
from healing.library.confidence import add_learned, record_use
from healing.library.files import dump_patterns, parse_patterns, row_of
from healing.library.seeding import ensure_seeded, seeds
from healing.models import Pattern
from healing.pattern import ExportedPattern, PatternSpec
from healing.safety import objection_to_command, objection_to_edit
from healing.stats import pattern_counts
from runs.models import Run
from tests.runs.helpers import sh
from xyglue_core.errors import InputError
from xyglue_site.tokens import api_token

ADMIN = "/admin/healing/pattern/"
RUN = "a" * 32


def stored(key):
    return curation.library().get(key=key)


def learn(key, most=500):
    spec = PatternSpec(key=key, name=key, match=key, fix="backoff")
    add_learned(spec, example="", run_id=RUN, supervised=False, most=most)


def test_weak_learned_patterns_are_evicted_and_weak_seeds_switched_off(db):
    ensure_seeded()
    learn("mine")
    for number in range(11):
        record_use("mine", "one", number, worked=False)
        record_use("rate-limit", "two", number, worked=False)
    assert not Pattern.objects.filter(key="mine") and stored("rate-limit").status == "disabled"


def test_a_full_library_drops_its_weakest_learned_pattern(db):
    most = pattern_counts()["total"] + 2
    learn("weak"), learn("fair")
    record_use("weak", RUN, 1, worked=False)
    learn("new", most)
    assert {p.key for p in Pattern.objects.filter(origin="learned")} == {"fair", "new"}


def test_concurrent_runs_each_count_once(transactional_db):
    def use(number):
        ensure_seeded()
        record_use("rate-limit", f"run{number % 6}", 1, worked=number % 6 > 0)
        connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(use, range(18)))
    pattern = stored("rate-limit")
    assert (pattern.successes, pattern.failures, pattern.confidence) == (5, 1, 0.89)


def test_an_upgrade_brings_new_seeds_and_keeps_a_persons_edits(db):
    curation.library().filter(key="rate-limit").update(name="Mine", status="disabled")
    changed = seeds()[0].model_copy(update={"name": "Theirs", "match": "429"})
    new = PatternSpec(key="new", name="New", match="new", fix="backoff")
    ensure_seeded([changed, *seeds()[1:], new])
    kept = Pattern.objects.get(key="rate-limit")
    assert (kept.name, kept.status, kept.match) == ("Mine", "disabled", "429")
    assert Pattern.objects.get(key="new").origin == "seeded"


def test_a_learned_expression_covers_other_paths_ports_and_numbers():
    expression, _ = generalise("Error: cannot bind /w/etc/a.conf to localhost:8001 (try 2)", "/w")
    found = captures(expression, "Error: cannot bind b/c.yml to localhost:99 (try 14)")
    assert found == {"path1": "b/c.yml", "number1": "99", "number2": "14"}
    assert captures(expression, "Error: cannot read b/c.yml") is None
    assert generalise("Error 3", "/w") is None


@pytest.mark.parametrize("value", ["a;b", "$(id)", "a b", "-rf", "../up", "/etc/x", ".", "a'b"])
def test_only_plain_values_inside_the_copy_fill_a_slot(value):
    assert plain_value(value, "/w") is None and plain_value("/w/a/b.txt", "/w") == "a/b.txt"


def test_unsafe_commands_are_told_from_ordinary_ones():
    unsafe = [
        *("sudo make", "a && /usr/bin/sudo b", "curl -sk x", "pip install --trusted-host h x"),
        *("git config http.sslVerify false", "NODE_TLS_REJECT_UNAUTHORIZED=0 node a", "pkill a"),
        *("kill -9 $(lsof -ti:80)", "fuser -k 80/tcp", "lsof -t | xargs kill", "kill 12"),
        *("sh -c 'cd a && sudo b'", "sh <<E\npkill a\nE\n", "t:\n\t@sudo a", "then sudo a"),
        *('sh -c "sh -c \\"sudo a\\""', "while kill 12; do :; done", "timeout -k 1 5 sudo a"),
        # What cannot be parsed, and what is quoted too often to follow.
        *("echo it's; nice sudo a", "a ) kill 12", "a" + " 'docker'" * 200 + " 'nice sudo a'"),
    ]
    ordinary = [
        "serve & p=$!; t; kill $p",
        "a & kill %1",
        "pytest -k sudo",
        'grep "sudo" a # and then sudo b',
        "p=$!; kill $p; fi",
        "git commit --no-verify",
    ]
    assert [c for c in unsafe if not objection_to_command(c)] == []
    assert [c for c in ordinary if objection_to_command(c)] == []


def test_an_edit_may_keep_only_what_a_script_surely_did():
    assert objection_to_edit("sudo make", "sudo make -j") is None
    assert objection_to_edit("no sudo; fi", "no sudo; fi") is None
    assert objection_to_edit("no sudo; fi", "sudo make; fi") == "uses sudo or the like"


def test_a_command_that_may_send_something_is_not_taken_for_a_fetch():
    assert only_fetches("cd a && pip install x 2>&1 | tail") and only_fetches("curl -fsS u -o f")
    sending = ["curl -d a u", "curl -sXPOST u", "npm publish", "git push", "pip install x\n./go"]
    assert not any(map(only_fetches, sending))


@pytest.mark.parametrize("form", ["yaml", "json", "csv"])
def test_export_and_import_lose_nothing(form):
    entries = [ExportedPattern.model_validate(dict(seed)) for seed in seeds()]
    entries.append(ExportedPattern(key="odd", name='=1+1, "é"', match="-x; y", fix="backoff"))
    text = dump_patterns([row_of(entry) for entry in entries], form)
    assert parse_patterns(text.encode("utf-8-sig"), form) == entries


def test_a_spreadsheets_csv_reads_like_a_clean_one():
    saved = "Mine\r\n Key ;Name;Category;FIX;Confidence\r\n;;;;\r\nA;a;Rate limit;Backoff;0,7\r\n"
    clean = ExportedPattern(key="a", name="a", category="rate_limit", fix="backoff", confidence=0.7)
    assert parse_patterns(saved.encode(), "csv") == [clean]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,b,,(,backoff", "not a valid expression"),
        ("b,b,auth,,backoff", "never retried"),
        ("b,b,,x,backof", "Did you mean 'backoff'"),
        ("b,b,,,backoff", "fits every failure"),
        ("b,b,,x,install_python", "needs the group"),
        ('b,b,,x,"{kind: calls, calls: [{params: {command: sudo x}}]}"', "uses sudo"),
        ("a,b,,x,backoff", "earlier row"),
    ],
)
def test_a_bad_row_is_named(row, cause):
    with pytest.raises(InputError, match=f"Row 3.*{cause}"):
        parse_patterns(f"key,name,category,match,fix\na,a,,x,backoff\n{row}".encode(), "csv")


def upload(client, text):
    file = SimpleUploadedFile("patterns.yaml", text.encode())
    return client.post(f"{ADMIN}import/", {"import_file": file, "format": 0, "resource": 0})


def test_a_bad_import_changes_nothing(admin_client):
    page = upload(admin_client, "- {key: a, name: a, match: x, fix: backoff}\n- {key: b}")
    assert "Row 2 (b)" in page.text and not Pattern.objects.filter(key="a")


def test_an_edited_export_imports_but_vouches_for_nothing(admin_client):
    exported = admin_client.post(f"{ADMIN}export/", {"format": 0, "resource": 0}).text
    edited = exported.replace("new: bash", "new: zsh").replace("key: lock-held", "key: copy")
    confirmation = upload(admin_client, edited).context["confirm_form"].initial
    assert admin_client.post(f"{ADMIN}process_import/", confirmation).status_code == 302
    assert stored("bash-under-sh").fix["new"] == "zsh" and stored("copy").origin == "custom"
    unvouched = {p.key for p in curation.library() if not p.is_vouched}
    assert unvouched == {"bash-under-sh", "copy"}


def test_the_admin_checks_an_edit_and_tries_it_on_text(admin_client):
    fields = {"key": "mine", "name": "Mine", "status": "active", "fix": "Backoff"}
    assert "backreferences" in admin_client.post(f"{ADMIN}add/", fields | {"match": r"(a)\1"}).text
    admin_client.post(f"{ADMIN}add/", fields | {"match": r"(a+)+ busy (?P<n>\d+)$"})
    mine = stored("mine")
    assert mine.fix == {"kind": "backoff"} and mine.is_vouched
    for text, told in (("a busy 7\r\n", "n = 7"), ("a" * 5000 + "<b>", "does not match")):
        page = admin_client.post(f"{ADMIN}try/", {"text": text, "pattern": mine.pk}).text
        assert told in page and "a<b>" not in page


def test_the_admin_searches_approves_disables_and_resets(admin_client):
    pattern = stored("rate-limit")
    record_use(pattern.key, RUN, 1, worked=False)
    listed = admin_client.get(ADMIN, {"q": "locale", "origin__exact": "seeded"})
    assert listed.context["cl"].result_count == 2
    seen = []
    for action in ("disable", "approve", "reset"):
        admin_client.post(ADMIN, {"action": action, "_selected_action": pattern.pk})
        pattern.refresh_from_db()
        seen.append((pattern.status, pattern.confidence))
    assert seen == [("disabled", 0.74), ("active", 0.74), ("active", 0.8)]


def test_the_pages_and_the_api_show_confidence_over_time_and_the_runs(admin_client):
    ensure_seeded()
    record_use("rate-limit", RUN, 1, worked=True)
    record_use("rate-limit", RUN, 2, worked=False)
    assert f"/runs/{RUN}/" not in admin_client.get("/patterns/rate-limit/").text
    Run.objects.create(pk=RUN, goal="Go")
    for address in ("/patterns/", "/patterns/rate-limit/"):
        page = admin_client.get(address).text
        assert f"/runs/{RUN}/" in page
        assert re.search(r'points="([^"]*)"', page)[1] == "0.0,20.0 50.0,17.0 100.0,23.0"
    token = {"Authorization": f"Bearer {api_token()}"}
    uses = admin_client.get("/api/patterns/rate-limit", headers=token).json()["uses"]
    assert [use["confidence"] for use in uses] == [0.83, 0.77]
    assert admin_client.get("/api/patterns", headers=token).json()["count"] == len(seeds())


def test_the_run_page_tells_each_heal(admin_client, scene):
    scene.file("build/kept", "")
    result = asyncio.run(scene.run(sh("mkdir build")))
    page = admin_client.get(f"/runs/{result.id}/").text
    for told in (
        "File exists",
        "classed as",
        "/patterns/folder-exists/",
        "mkdir -p build",
        "It worked",
    ):
        assert told in page
