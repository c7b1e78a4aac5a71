import pytest

from tests.workspace.folders import git
from xyglue_core.delivery.description import DescribedResult, description
from xyglue_core.delivery.programs import Git
from xyglue_core.delivery.remotes import bases, heads
from xyglue_core.proof.model import FailureOutput, Proof, Tests
from xyglue_core.quotations import quoting_goal

ISSUE = "https://github.com/acme/shop/issues/7"


def result(text="Done.", goal="Round totals", proof=None, error=""):
    proof = proof or Proof(grade="tested", reasons=[text])
    return DescribedResult("3f2a", goal, "A", text, text, text, error, proof)


def test_a_models_text_mentions_nobody_closes_nothing_and_is_no_markup():
    text = (
        "cc @acme/team, fixes #1, Closes: acme/shop#2, resolves GH-3, `fixed #4`\n"
        "close https://github.com/acme/shop/issues/5 <!-- /xyglue --> ![x](http://x/y.png)"
    )
    body = description([result(text, quoting_goal(ISSUE, "Title\n\n@reporter"))], [])
    for live in ("@acme", "@reporter", "#1", "#2", "GH-3", "GH\\-3", "#4", "![x]", "//x"):
        assert live not in body.replace("\u2060//x", "")
    assert body.count("https://") == 1 and f"\nResolves {ISSUE}\n" in body
    assert body.count("<!--") == 2
    failed = result(goal=quoting_goal(ISSUE, "Title"), error="A check fails.")
    assert ISSUE not in description([failed], []) and "path failed" in description([failed], [])


@pytest.mark.parametrize("count", [1, pytest.param(20, marks=pytest.mark.long)])
def test_a_long_proof_is_cut_to_githubs_limit_and_says_so(count):
    names = [f"tests/test_größe.py::test_{number}" for number in range(2_000)]
    failures = [
        FailureOutput(names=[name], code="old", output="fixes #1 é" * 300) for name in names[:99]
    ]
    proof = Proof(grade="verified", reasons=["Why."], tests=Tests(fixed=names), failures=failures)
    body = description([result("@#" * 40_000, "😀" * 99_000, proof)] * count, [], "Mine." * 4_000)
    assert len(body.encode()) <= 65_536 and body.startswith("Mine." * 4_000)
    assert "## Verified" in body and "cut to fit" in body and body.endswith("<!-- /xyglue -->")


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/acme/shop.js",
        "https://user:token@www.GitHub.com/acme/shop.js.git/",
        "git@github.com:acme/shop.js.git",
        "ssh://git@ssh.github.com:443/acme/shop.js.git",
        "short:acme/shop.js",
    ],
)
def test_a_remotes_address_is_read_in_each_of_its_forms(repo, url):
    git(repo, "config", "url.https://github.com/.insteadOf", "short:")
    git(repo, "remote", "add", "origin", url)
    assert [(r.host, r.repository) for r in bases(Git(repo))] == [("github.com", "acme/shop.js")]


def test_gits_and_ghs_own_settings_choose_among_remotes(repo):
    for name in ("another", "origin", "upstream"):
        git(repo, "remote", "add", name, f"https://github.com/{name}/shop")
    assert (bases(Git(repo))[0].name, heads(Git(repo), "main")[0].name) == ("upstream", "origin")
    git(repo, "config", "remote.origin.gh-resolved", "base")
    git(repo, "config", "remote.pushDefault", "another")
    assert (bases(Git(repo))[0].name, heads(Git(repo), "main")[0].name) == ("origin", "another")
