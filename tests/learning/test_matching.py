import pytest

from tests.learning.helpers import brief_for, finished, goal_for, template_after
from tests.runs.helpers import agent, brief, sh, write
from xyglue_apps.learning.intake import take_in
from xyglue_apps.learning.library.matching import offers_for
from xyglue_apps.learning.promotion import PathOutcome
from xyglue_apps.learning.records.experience import experience_of, informed
from xyglue_apps.learning.records.stats import run_totals
from xyglue_apps.learning.template_specs.goals import read_goal
from xyglue_apps.learning.template_specs.spec import TemplateSpec
from xyglue_core.brief.model import Brief

PROVEN, FAILED = PathOutcome.PROVEN, PathOutcome.FAILED


@pytest.mark.parametrize(
    "wording",
    [
        "BUILD A REST API FOR BOOKS",
        "  build a  REST\tAPI\nfor books. ",
        "Please create a RESTful API for books, thanks!",
        "Could you make me a REST API for the books?",
        "I want you to write a REST API for books",
    ],
)
def test_harmless_rewording_is_the_same_goal(wording):
    assert read_goal(wording) == read_goal("Build a REST API for books")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Add logging", "Remove logging"),
        ("Add a cache for books", "Remove a cache for books"),
        ("Use tabs", "Do not use tabs"),
        ("Convert JSON to YAML", "Convert YAML to JSON"),
        ("Rename a to b", "Rename b to a"),
        ("Rename a to b", "Rename to b"),
        ("Rename foo to Foo", "Rename Foo to foo"),
        ("Set the limit to 10", "Set the limit to 100"),
        ("Set it to 1.5", "Set it to 15"),
        ("Assert x < 3", "Assert x > 3"),
        ("Port it to C", "Port it to C++"),
        ('Print "Hello there"', 'Print "hello  there"'),
        ("Build the docs", "Write the docs"),
        ("Print thanks", "Print please"),
        ("Add tests for all", "Add tests for none"),
        ("Add a test", "Add a test and delete the rest"),
    ],
)
def test_a_different_job_never_has_the_same_shape(one, other):
    assert read_goal(one).shape != read_goal(other).shape


@pytest.mark.parametrize("value", ["$(id)", "a;b", "x'y", "../up", "-rf", "two words"])
def test_only_a_plain_word_can_fill_a_slot(value):
    assert read_goal(goal_for(value)).shape != read_goal(goal_for("books")).shape


def spec(steps, check, goal="Write a list for books"):
    return TemplateSpec(Brief.model_validate(brief(steps, checks=[check], goal=goal)), "A")


def test_a_slot_is_filled_in_each_of_its_forms():
    steps = [write("users.py", "class UserList: MAX_USERS = user = 1")]
    filled = spec(steps, "test -f users.py", goal_for("users")).filled(goal_for("categories"))
    assert filled.path.steps[0].params == {
        "path": "categories.py",
        "content": "class CategoryList: MAX_CATEGORIES = category = 1",
    }
    assert (filled.brief.checks[0].run, filled.path.source) == ("test -f categories.py", "user")


@pytest.mark.parametrize(
    ("step", "check"),
    [
        (sh("books --init"), "test -f books"),
        (sh("true && X=1 books"), "test -f books"),
        (sh("sh -c 'books'"), "test -f books"),
        (sh("pip install books"), "test -f books"),
        (sh("echo $(books)"), "test -f books"),
        (write("books", "a bookshelf"), "test -f books"),
        (write("books", "text"), "test -n 'any check'"),
        (write("list", "text"), "test -f books"),
    ],
)
def test_a_word_that_runs_or_goes_unchecked_is_no_slot(step, check):
    assert spec([step], check).possible_slots == []
    assert spec([step], check).filled(goal_for("reboot")) is None


def test_a_value_that_the_spec_already_uses_is_a_miss():
    assert spec([write("tests/books", "")], "ls tests/books").filled(goal_for("tests")) is None


def test_a_slot_opens_once_two_values_have_worked(db):
    template_after(PROVEN, PROVEN)
    assert offers_for(goal_for("orders"), "") == []
    assert template_after(PROVEN, given=brief_for("invoices")).streak == 3
    assert offers_for(goal_for("orders"), "")[0].use.filled == {"books": "orders"}


def test_a_slot_is_open_at_once_where_a_model_does_the_work_anew():
    assert spec([agent("List the books")], "test -f books").evident_slots == [0]


def test_another_stack_or_a_template_that_keeps_failing_is_not_offered(db):
    template_after(PROVEN, FAILED)
    assert len(offers_for(goal_for(), "")) == 1
    assert offers_for(goal_for(), "Go") == []
    template_after(FAILED)
    assert offers_for(goal_for(), "") == []


def test_the_record_moves_confidence_and_the_recommendation(db):
    three = brief([sh("a")], [sh("b")], [sh("c")], checks=["c"], recommended_path="B", domain="Web")
    before = Brief.model_validate(three | {"goal": goal_for()})
    for outcome in (
        PROVEN,
        PROVEN,
        FAILED,
        PROVEN,
        PROVEN,
        PathOutcome.CANCELLED,
        PathOutcome.UNVERIFIED,
    ):
        take_in(finished(outcome, before))
    take_in(finished(FAILED, before, path="B"))

    after = informed(
        before, experience_of(before.model_copy(update={"goal": goal_for("invoices")}))
    )
    assert [path.confidence for path in after.paths] == [0.71, 0.43, 0.5]
    assert after.recommended_path == "A"
    assert "A won 4 of 5" in after.recommendation
    assert "B won 0 of 1 on goals like this one" in after.format()
    other = before.model_copy(update={"goal": "Other", "domain": "web"})
    assert "A won 4 of 5 in this domain" in informed(other, experience_of(other)).format()
    assert experience_of(other.model_copy(update={"domain": "general"})).paths == {}
    moved = Brief.model_validate(brief([sh("new")], [sh("a")]) | {"goal": goal_for()})
    assert experience_of(moved).paths == {"B": (4, 5)}


def test_a_domain_is_counted_in_any_case_and_shown_as_it_was_first_spelt(db):
    for domain in ("Web APIs", "web  apis"):
        take_in(finished(given=brief_for(domain=domain)))
    assert run_totals()["by_domain"] == {"Web APIs": {"A": {"won": 2, "tried": 2}}}
