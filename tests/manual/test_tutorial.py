"""docs/tutorial.md, typed into a shell. It also gives the proof that the README shows."""

import os
import re
import shlex
import subprocess

import pytest

from tests.manual.test_examples import ROOT, examples
from tests.model_server import ModelServer, use
from tests.model_thinking.answers import analysis, check, held_out, survey
from tests.programs import require
from tests.runs.helpers import XYGLUE

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
# Each block of commands, and the output that is shown right after it, if any.
STEPS = re.findall(r"^```sh\n(.*?)^```\n\n(?:```text\n(.*?)^```)?", TUTORIAL, re.M | re.S)


def shows(printed, excerpt):
    """In an excerpt, `...` stands for anything."""
    parts = (re.escape(part.strip()) for part in excerpt.split("..."))
    return re.search(".*".join(parts), printed, re.S) is not None


def model_that_fixes_the_cart():
    def asserting(claim):
        return [{"path": "discount.py", "content": f"from cart import total\nassert {claim}\n"}]

    checks = [
        check(files=asserting("total([10, 30], 0.25) == 30")),
        held_out(files=asserting("total([8], 0.5) == 4")),
    ]
    return ModelServer(
        [
            survey(files=["cart.py"], only_way="Multiply the sum", why_no_other="It is one line."),
            analysis(checks=checks),
            use("edit_file", path="cart.py", old_text="sum(", new_text="(1 - discount) * sum("),
            "It applies now.",
        ]
    )


@pytest.mark.long
def test_the_tutorial_prints_what_it_shows(tmp_path):
    (tmp_path / "gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    env = os.environ | {
        "XYGLUE_HOME": str(tmp_path / "home"),
        "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"),
    }
    shop = tmp_path / "shop"

    def run(commands, excerpt, **more):
        done = subprocess.run(
            ["sh", "-ec", f'xyglue() {{ {shlex.join(XYGLUE)} "$@"; }}\n{commands}'],
            cwd=shop if shop.exists() else tmp_path,
            env=env | more,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        status = 1 if excerpt.startswith("Broken") else 0
        assert done.returncode == status, done.stdout + done.stderr
        assert shows(done.stdout, excerpt), done.stdout
        return done.stdout

    assert len(STEPS) == len(examples("docs/tutorial.md", "sh"))
    *without_a_model, with_a_model = STEPS
    printed = [run(*step) for step in without_a_model]
    [proof] = examples("README.md", "console")
    assert any(shows(text, proof.removeprefix("$ xyglue prove\n")) for text in printed)
    assert "(1 - discount)" not in (shop / "cart.py").read_text()

    # With no sandbox, the run would stop to ask about the model's checks.
    require("bwrap")
    with model_that_fixes_the_cart() as model:
        run(*with_a_model, **model.env())
    assert "(1 - discount)" in (shop / "cart.py").read_text()
