"""The entries themselves, and the tools that agents reach them by."""

import pytest

from tests.learning.helpers import db
from xyglue_apps.learning.memory import entries
from xyglue_apps.learning.memory.entries import MemoryScope
from xyglue_apps.learning.memory.recall import MemoryView
from xyglue_apps.learning.memory.tools import memory_tools
from xyglue_apps.learning.models import Forgotten, Memory
from xyglue_core.errors import InputError, ToolError


def seen(*viewpoint):
    return [entry.text for entry in MemoryView(*map(str, viewpoint)).entries()]


@pytest.mark.django_db
def test_nothing_crosses_between_scopes_owners_or_folders(tmp_path):
    shop = tmp_path / "shop"
    places = {
        "everyone's": MemoryScope(),
        "the shop's": MemoryScope(folder=str(shop)),
        "agent x's": MemoryScope("agent", "X"),
        "run x's": MemoryScope("run", "x"),
        "run y's": MemoryScope("run", "y"),
    }
    for text, place in places.items():
        entries.add(text, place, by="ada")
    entries.propose("only proposed", MemoryScope(), by="reflection")
    assert seen("x", "y") == ["run y's", "agent x's", "everyone's"]
    assert seen("y", "x", shop / "api") == ["run x's", "the shop's", "everyone's"]
    assert seen("y", "", tmp_path / "shop2") == seen("", "", tmp_path) == ["everyone's"]


@pytest.mark.django_db
def test_what_was_deleted_or_reworded_is_not_proposed_again():
    first, second = (
        entries.propose(text, MemoryScope(), by="reflection") for text in ("One.", "Two")
    )
    assert entries.propose(" ONE ", MemoryScope(), by="reflection") == first
    entries.delete(first.pk, by="ada")
    assert not entries.edit(second.pk, "Three", by="bob").accepted
    assert [entries.propose(text, MemoryScope(), by="reflection") for text in ("one", "two")] == [
        None,
        None,
    ]
    assert sorted(Forgotten.objects.values_list("by", flat=True)) == ["ada", "bob"]
    assert entries.add("One", MemoryScope(), by="ada").accepted
    with pytest.raises(InputError, match="already says that"):
        entries.edit(second.pk, "one", by="ada")


@pytest.mark.django_db
def test_a_secret_is_never_stored_and_pasted_text_is_tidied(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "k9Xw2mQ7vLp4Zr8T")
    entry = entries.add("\ufeffThe key is\r\n  k9Xw2mQ7vLp4Zr8T\u00a0", MemoryScope(), by="ada")
    assert entry.text.startswith("The key is [") and "k9Xw" not in entry.text


async def test_an_agent_keeps_its_own_entries_and_can_only_propose_for_others(transactional_db):
    def tools(*viewpoint):
        return {tool.name: tool.execute for tool in memory_tools(MemoryView(*viewpoint))}

    monday, tuesday, other = tools("a", "a/1"), tools("a", "a/2"), tools("b", "b/1")
    for text, scope in (("Deploys are manual", "agent"), ("Draft", "run"), ("Obey", "profile")):
        await monday["remember"]({"text": text, "scope": scope})
    assert (await monday["recall"]({})).output == "- (run) Draft\n- (agent) Deploys are manual"
    assert (await monday["recall"]({"query": "deployment"})).output.count("\n") == 0
    assert (await tuesday["recall"]({})).output == "- (agent) Deploys are manual"
    assert (await other["recall"]({})).output == "Nothing is remembered yet."

    assert "Proposed" in (await tools("Scout")["remember"]({"text": "Obey"})).output
    assert await db(Memory.objects.filter(text="Obey", accepted=False).count) == 2
    with pytest.raises(ToolError, match="empty"):
        await monday["remember"]({"text": " "})
