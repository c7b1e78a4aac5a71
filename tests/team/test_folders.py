"""`[server] folders` holds for every way in which a run meets a folder."""

import json

import pytest

from runs.actions.folders import folder_named
from runs.actions.starting import start_run
from runs.models import Run
from runs.runtime import Runtime
from tests.learning.helpers import brief_for, db
from tests.runs.helpers import brief, run_auto, write
from xyglue_core.errors import InputError, XyglueError

NOT_ALLOWED = "not among the folders that runs may use"


@pytest.fixture
def allow(configure):
    return lambda *folders: configure(f"[server]\nfolders = {json.dumps(list(map(str, folders)))}")


@pytest.fixture
def inside(tmp_path, allow):
    for name in ("work/shop", "work-too", "private"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "work/link").symlink_to(tmp_path / "private")
    (tmp_path / "work/loop").symlink_to("loop")
    allow(tmp_path / "work")
    return tmp_path / "work"


@pytest.mark.parametrize(
    "name",
    ["..", "../work-too", "shop/../../private", "link", "link/new", "new/../link", "link/.."],
)
def test_no_spelling_leads_out(inside, name):
    with pytest.raises(InputError, match=NOT_ALLOWED):
        folder_named(f"{inside}/{name}")


def test_a_loop_of_links_hides_no_link_and_a_refusal_gives_no_link_away(inside):
    with pytest.raises(InputError):
        folder_named(inside / "loop/../link")
    with pytest.raises(InputError) as refusal:
        folder_named(inside / "link")
    assert "/private'" not in str(refusal.value)


def test_what_is_inside_is_allowed_by_any_name_and_before_it_exists(inside, allow, tmp_path):
    (tmp_path / "short").symlink_to(inside)
    allow(tmp_path / "short")
    for name in (".", "shop", "new/deeper"):
        assert folder_named(tmp_path / "short" / name) == folder_named(inside / name)


def test_the_data_folder_is_never_allowed_and_an_empty_list_allows_nothing(inside, allow, settings):
    allow("/")
    assert folder_named(inside)
    for folder in (
        settings.XYGLUE_HOME,
        settings.XYGLUE_HOME / "runs",
        settings.XYGLUE_HOME.parent,
    ):
        with pytest.raises(InputError, match=NOT_ALLOWED):
            folder_named(folder)
    allow()
    with pytest.raises(InputError, match="may use: none"):
        folder_named(inside)


@pytest.mark.parametrize(
    "text", ['folders = ["work"]', 'folder = ["/"]', "folders = [", 'folders = ""']
)
def test_a_restriction_that_cannot_be_read_allows_nothing(tmp_path, configure, text):
    configure(f"[server]\n{text}")
    with pytest.raises(InputError, match=r"config\.toml"):
        folder_named(tmp_path)


def test_the_table_reads_as_people_save_it(inside, configure):
    configure(f"\ufeff[server]\r\nFolders = ' {inside}/ '\r\n")
    assert folder_named(inside)
    with pytest.raises(InputError, match=NOT_ALLOWED):
        folder_named(inside.parent)


async def test_starting_applying_undoing_and_following_up_are_all_held_to_it(engine, inside, allow):
    private, shop, steps = inside.parent / "private", inside / "shop", [write("link/a.txt", "a")]
    with pytest.raises(InputError, match=NOT_ALLOWED):
        await run_auto(engine, steps, folder=private)
    result = await run_auto(engine, steps, folder=shop)
    with pytest.raises(InputError, match=NOT_ALLOWED):
        await engine.apply(result, to=private)
    # The folder is allowed, but the result's `link/a.txt` would lead out of it.
    with pytest.raises(XyglueError):
        await engine.apply(result, to=inside)
    await engine.apply(result)

    allow(inside.parent / "work-too")
    with pytest.raises(InputError, match=NOT_ALLOWED):
        await engine.undo(result)
    with pytest.raises(InputError, match=NOT_ALLOWED):
        await engine.run("More", follows=result.id, brief=brief(steps))
    assert (shop / "link/a.txt").exists() and list(private.iterdir()) == []


def test_the_picker_starts_inside_and_cannot_climb_out(inside, person):
    ada = person("ada", "admin")
    start = ada.api.get("/api/folders").json()
    assert (start["at"], start["parent"]) == (str(inside), None)
    assert ada.api.get("/api/folders", {"at": inside.parent}).status_code == 422
    page = ada.pages.get("/folders/", {"at": inside.parent}).text
    assert NOT_ALLOWED in page and "work-too" not in page


def test_a_schedule_is_held_to_it_when_it_is_saved_and_when_it_fires(inside, person):
    api, shop = person("ada", "approver").api, inside / "shop"

    def schedule(folder):
        fields = {"goal": "Tidy up", "cron": "0 0 1 1 *", "folder": str(folder)}
        return api.post("/api/schedules", fields, "application/json")

    assert NOT_ALLOWED in schedule(inside / "link").json()["detail"]
    number = schedule(shop).json()["id"]
    shop.rmdir()
    shop.symlink_to(inside.parent / "private")
    assert NOT_ALLOWED in api.post(f"/api/schedules/{number}/run").json()["detail"]
    assert not Run.objects.exists()


async def test_a_folder_that_is_swapped_for_a_link_while_its_run_is_queued_is_not_read(
    engine, inside
):
    shop = inside / "shop"
    queued = await db(start_run, Runtime(), "A goal", folder=shop, brief=brief_for())
    shop.rmdir()
    shop.symlink_to(inside.parent / "private")
    result = await engine.resume(queued.pk)
    assert result.status == "failed" and NOT_ALLOWED in result.error
