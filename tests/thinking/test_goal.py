import subprocess
import sys

import pytest

from thinking.goal import clean_goal
from thinking.language.intent import changes_tests, wants_tests_to_pass
from thinking.language.technologies import demands_in
from thinking.language.words import words_of
from xyglue_core.errors import InputError


@pytest.mark.parametrize(
    ("goal", "complaint"),
    [
        ("", "empty"),
        (" \n\t\u200b", "empty"),
        (None, "should be text, not NoneType"),
        (b"bytes", "should be text, not bytes"),
        ("a\0b", "NUL"),
        ("caf\udce9", "not UTF-8"),
        ("x" * 100_001, "the limit is 100,000"),
    ],
    ids=range(7),
)
def test_a_bad_goal_is_refused_with_its_cause(goal, complaint):
    with pytest.raises(InputError, match=complaint):
        clean_goal(goal)


def test_a_goal_pasted_from_a_file_is_the_same_goal():
    assert clean_goal("\ufeff  Fix it\r\nsoon \r\n") == "Fix it\nsoon"
    assert clean_goal("x" * 100_000) == "x" * 100_000


@pytest.mark.parametrize(
    ("goal", "sentences"),
    [
        ("write it in Go with Postgres", ["Use Go", "Use PostgreSQL"]),
        ("go to the settings and react to clicks", []),
        ("use Flask, not Django", ["Use Flask", "Do without Django"]),
        ("don't use Docker or Redis", ["Do without Docker", "Do without Redis"]),
        ("migrate from MySQL to SQLite", ["Do without MySQL", "Use SQLite"]),
        ("replace Flask with FastAPI", ["Do without Flask", "Use FastAPI"]),
        ("with no third-party dependencies", ["Use the standard library only"]),
    ],
)
def test_demands_are_told_from_refusals_and_everyday_words(goal, sentences):
    assert [demand.sentence for demand in demands_in(words_of(goal))] == sentences


@pytest.mark.parametrize(
    ("goal", "sentences"),
    [
        ("add a router like the one in Rails", []),
        ("migrations like those in Django or Rails, using SQLite", ["Use SQLite"]),
        ("a router like the one in Rails in Python", ["Use Python"]),
        ("an admin similar to the one we have in Django but with Flask", ["Use Flask"]),
        ("a CLI inspired by Rails", []),
        ("routing like the router in Rails", []),
        ("name the files the way Django does", []),
        ("a Flask app with Rails-like routes", ["Use Flask"]),
        ("a Redis clone in Rust", ["Use Rust"]),
        ("Django-style settings", []),
        ("a cache that is faster than Redis", []),
        ("a game like Tetris in Python", ["Use Python"]),
        ("a game like the demo in Python", ["Use Python"]),
        ("I'd like a Flask app", ["Use Flask"]),
        ("I would like that in Rust", ["Use Rust"]),
        ("do it in Flask like before", ["Use Flask"]),
        ("a server in Rust compatible with our client", ["Use Rust"]),
        ("use Flask rather than Django", ["Use Flask", "Do without Django"]),
    ],
)
def test_a_comparison_is_no_demand(goal, sentences):
    assert [demand.sentence for demand in demands_in(words_of(goal))] == sentences


@pytest.mark.parametrize(
    ("goal", "changes"),
    [
        ("Convert the tests to pytest", True),
        ("update the outdated unit tests", True),
        ("remove test_legacy.py", True),
        ("fix the failing tests", False),
        ("add tests for the parser", False),
        ("change the parser so the tests pass", False),
        ("update the parser and make the tests pass", False),
        ("update the parser and add tests", False),
        ("refactor the parser, but do not change the tests", False),
        ("refactor the parser and all tests must pass", False),
    ],
)
def test_only_a_goal_about_changing_tests_may_change_them(goal, changes):
    assert changes_tests(words_of(goal)) is changes


@pytest.mark.parametrize(
    ("goal", "is_the_goal"),
    [
        ("make the tests pass", True),
        ("Fix the failing tests", True),
        ("change the parser so that the test suite is green", True),
        ("make the failing test pass", False),
        ("fix the crash", False),
        ("fix the crash and add tests", False),
        ("fix the parser without breaking tests", False),
        ("refactor the parser, and keep the tests passing", False),
        ("add a cache and make sure the tests still pass", False),
        ("fix the failing tests in the parser", False),
    ],
)
def test_the_whole_suite_has_to_pass_only_where_the_goal_says_so(goal, is_the_goal):
    assert wants_tests_to_pass(words_of(goal)) is is_the_goal


def test_the_rules_load_no_heavy_library_until_a_playbook_matches():
    code = (
        "import sys, thinking.goal; assert 'yaml' not in sys.modules;"
        "import thinking.rules; assert not {'jinja2', 'inflection', 'django'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
