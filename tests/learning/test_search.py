import json

from hypothesis import example, given, settings
from hypothesis import strategies as st

from runs.actions.starting import start_run
from runs.models import Run
from runs.runtime import Runtime
from runs.search.query import search, search_with_excerpts
from tests.learning.helpers import db as in_database
from tests.model_server import use
from tests.runs.helpers import agent, brief, sh, xyglue


async def test_goals_briefs_errors_and_transcripts_are_all_searched(model, quick):
    engine = quick(max_heals_per_run=0)
    model.set_script([use("list_dir"), "The capybara is fed."])
    named = await engine.run("Mend the café's invoices", brief=brief([agent("Feed the okapi")]))
    failed = await engine.run(
        "Other", brief=brief([sh("echo invoice_$((6*7)) $(echo o)h-no; false")])
    )

    async def found(text):
        return [result.id for result in await engine.search(text)]

    assert await found("CAFE") == await found("okapi") == await found("capyb") == [named.id]
    assert await found("invoice_42 oh-no") == [failed.id]
    assert await found("invoices") == [named.id, failed.id]
    assert await found("okapi OR other") == []
    [hit] = await in_database(search_with_excerpts, "capybara")
    assert (hit.part, hit.excerpt[1]) == ("transcript", "capybara")
    assert [r["id"] for r in json.loads(xyglue("search", "--okapi", "--json").stdout)] == [named.id]

    await in_database(lambda: Run.objects.filter(pk=named.id).delete())
    assert await found("okapi") == []


def test_any_text_is_a_valid_query(db):
    run = start_run(Runtime(), 'Use NOT and NEAR in "goal": नमस्ते')

    @settings(max_examples=150, derandomize=True, deadline=None, database=None)
    @given(st.text(st.characters() | st.sampled_from("\"'*^:(){}+-&|!\\% \0\ud800")))
    @example("word " * 50_000)
    @example("x" * 50_000)
    def finds_only_runs(text):
        assert {hit.run for hit in search_with_excerpts(text)} <= {run}

    finds_only_runs()
    for text in ("NOT", "NEAR(", 'goal: "use', "and*", "नमस्ते"):
        assert search(text) == [run]
