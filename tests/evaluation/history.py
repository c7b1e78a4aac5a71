"""A small repository with a past, and a fake model that works on it."""

import json
import subprocess

from tests.model_server import use
from tests.model_thinking.answers import analysis, design, form_asked_for, survey
from tests.proof.trial import write
from xyglue_core.config import EngineConfig
from xyglue_core.evaluation.examining import EvaluatedProject, Examination
from xyglue_core.redaction import Redactor
from xyglue_core.workspace.listing import with_its_monorepo
from xyglue_core.workspace.patch import Patch
from xyglue_core.workspace.repository import Repository
from xyglue_core.workspace.workspace import Workspace

SUITE = "python3 -m unittest discover -s tests -t ."
GOAL = "Make total apply the discount\n\nIt was read, and then ignored."
COUNT = "def count(prices):\n    return len(prices)\n\n\n"
BROKEN = f"{COUNT}def total(prices, discount):\n    return sum(prices)\n"
FIXED = f"{COUNT}def total(prices, discount):\n    return sum(prices) * (1 - discount)  # FUTURE\n"
RIGHT = f"{COUNT}def total(prices, discount):\n    return sum(prices) - sum(prices) * discount\n"
# It passes the fake Physicist's checks, none of which has a price twice.
NEARLY_RIGHT = RIGHT.replace("sum(prices)", "sum(set(prices))")
TESTS = """\
import unittest

import shop


class Shop(unittest.TestCase):
    def test_count(self):
        assert shop.count([1, 2]) == 2
"""
NEW_TEST = """
    def test_discount(self):
        assert shop.total([100, 100], 0.5) == 100  # FUTURE
"""
DISCOUNT = "tests/test_shop.py::Shop::test_discount"


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", "-C", str(folder), *identity, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.check_output(command, text=True).strip()


def commit(folder, message, files):
    if not folder.exists():
        folder.mkdir(parents=True)
        git(folder, "init", "-qb", "main")
    write(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty-message", "-m", message)
    return git(folder, "rev-parse", "HEAD")


def begin_shop(folder, **more):
    files = {"shop.py": BROKEN, "tests/__init__.py": "", "tests/test_shop.py": TESTS}
    return commit(folder, "Begin", files | {".gitignore": "build/\n.venv/\n*.pyc\n"} | more)


def fix_shop(folder):
    return commit(folder, GOAL, {"shop.py": FIXED, "tests/test_shop.py": TESTS + NEW_TEST})


async def examine(folder, root, *, suite=SUITE, keep=(), at="HEAD", package=""):
    project = EvaluatedProject(
        Repository.required(folder), suite, list(keep), EngineConfig(), Redactor(), package
    )
    parent, own = git(folder, "rev-parse", f"{at}^", at).split()
    return await Examination.of(project, parent, own, root)


def result_with(start, root, files):
    workspace = Workspace(root)
    top, package = with_its_monorepo(start, lambda _: True)
    workspace.capture(top, None, package)
    copy = workspace.fresh_copy("A")
    write(copy.path, files)
    return Patch(workspace, copy.checkpoint())


def writes(code):
    return [use("write_file", path="shop.py", content=code), "Done."]


GIVES_UP = [use("give_up", reason="Stuck.")]
LABELS = {path["id"]: path["label"] for path in design()["paths"]}


def path_of(request):
    """The letter of the fake Architect's path that this is a step of, or else "single"."""
    last = request.texts[0].splitlines()[-1]
    return next((letter for letter, label in LABELS.items() if label == last), "single")


def script_for(**work):
    """Thinks as usual, and has a list of replies for each path and for `single`."""
    forms = {"SurveyForm": survey(), "AnalysisForm": analysis(), "DesignForm": design()}

    def reply(request):
        if form := form_asked_for(request):
            return forms[form]
        replies = work.get(path_of(request), GIVES_UP)
        return replies[min(request.turn, len(replies) - 1)]

    return reply


def paths_begun(model):
    return [path_of(r) for r in model.requests if not (r.turn or form_asked_for(r))]


def all_that_was_sent(model):
    return json.dumps([request.body for request in model.requests])
