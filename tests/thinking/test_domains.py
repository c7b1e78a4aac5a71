import subprocess
import sys

import pytest

from tests.thinking.briefs import fill, survey, think
from tests.thinking.goals import placed
from tests.thinking.rest_goals import UNREAD, declined, taken
from thinking.domains import domains
from thinking.knowledge import KNOWLEDGE
from thinking.language.classifying import domain_of
from thinking.language.nouns import nouns_in
from thinking.language.technologies import technology_names
from xyglue_core.project.manifests import known_frameworks
from xyglue_core.yaml_files import read_shipped

DJANGO = {"manage.py": "", "shop/invoices.py": "", "shop/cart.py": "", "docs/invoice.png": ""}


def test_goals_are_placed_in_their_domains():
    assert [(goal, domain_of(goal) or "general") for goal, _ in placed()] == placed()


def test_an_everyday_word_counts_only_where_there_is_software():
    assert domain_of("fix the gearbox") is None
    assert domain_of("fix the gearbox", has_code=True) == "debugging"


def test_every_domain_has_signs_and_shares_nothing_with_another():
    assert {*read_shipped(KNOWLEDGE / "signs.yaml")["domains"], "general"} == set(domains())
    texts = [
        text
        for domain in domains().values()
        for text in (
            domain.benchmark.summary,
            *domain.benchmark.ideas,
            *(t for e in domain.elements for t in (e.name, e.reason, *e.alternatives)),
        )
    ]
    assert all(texts)
    assert len(texts) == len(set(texts))


def test_every_kit_speaks_of_stacks_that_can_be_recognised():
    frameworks = known_frameworks()
    known = {"any", *technology_names(), *frameworks, *(n for f in frameworks.values() for n in f)}
    for domain in domains().values():
        assert {name for options in domain.kit.values() for name in options} <= known
        assert "{" not in str(domain.suited_to([]).benchmark.tools)


def test_a_brief_speaks_of_the_users_nouns_files_and_stack(tmp_path):
    brief = think("speed up the invoice list", fill(tmp_path, DJANGO))
    assert "invoice" in brief.benchmark.summary
    assert "Python (Django)" in brief.benchmark.summary
    assert "select_related" in brief.path("B").summary
    assert brief.path("B").steps[0].params["instruction"].startswith("Start from shop/invoices.py.")


def test_a_demand_outranks_the_folder_and_a_refused_tool_is_not_offered(tmp_path):
    fill(tmp_path, DJANGO)
    assert "Cobra" in str(think("a CLI in Go", tmp_path).benchmark.tools)
    assert "pandas" in str(think("an ETL job in Python").benchmark)
    assert "pandas" not in " ".join(think("an ETL job in Python without pandas").benchmark.tools)


def test_only_the_elements_that_concern_the_goal_are_shown():
    def names(goal):
        return {constraint.name for constraint in think(goal).constraints}

    assert "Copy everything every time" in names("back up my docs folder")
    assert "Copy everything every time" not in names("restore my docs folder")
    assert "Look only in the backups" in names("restore my docs folder")


@pytest.mark.parametrize(
    ("goal", "nouns"),
    [
        ("Please fix the CSV importer in src/io.py.", ["CSV importer", "src/io.py"]),
        ("center the logo when I upload an avatar", ["logo", "avatar"]),
        ("speed up the build", ["build"]),
        ("make it better", []),
    ],
)
def test_nouns_are_kept_as_they_were_written(goal, nouns):
    assert nouns_in(goal) == nouns


def routes(goal):
    match = survey(goal).playbook
    return match and sorted(entity["route"][1:] for entity in match.slots["entities"])


def test_plain_requests_for_a_service_are_taken_and_near_misses_are_not():
    assert [(goal, routes(goal)) for goal, _ in taken()] == [(g, sorted(r)) for g, r in taken()]
    assert [goal for goal in declined() if routes(goal)] == []
    assert all(routes(goal) in (None, sorted(wanted)) for goal, wanted in taken(UNREAD))


def test_a_cold_brief_reads_one_domain_and_no_whole_playbook():
    code = """
from tests.thinking.briefs import think
from thinking.domains import _load
from thinking.playbooks.library import _spec
think("notify me by SMS")
assert _load.cache_info().currsize <= 2 and _spec.cache_info().currsize == 0
"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=KNOWLEDGE.parents[1])
