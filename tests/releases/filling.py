"""Uses a release as a team would, so that its data folder holds some of everything."""

import json
import signal
from dataclasses import dataclass, field

from tests.model_server import Failure, use
from tests.review.helpers import Repo
from tests.web.processes import brief_of, eventually

PASSWORD = "correct horse battery"
MODEL = "openai:m"
NOTES = "one\ntwo\n"
PATTERNS, TEMPLATES = "/admin/healing/pattern/", "/admin/capture/template/"
# A kill can leave a run in any of these, and in the middle of a step.
WORKING_STATES = ["initialized", "observing", "planning", "observing_result", "reflecting"]
EDITED_SEED = "lock-held"

CONFIG = """\
divergence = "high"
promote_after = 2

[agents]
scout = "Magpie"

[assistant]
timezone = "Europe/Berlin"
"""

OWN_PLAYBOOK = """\
name: greeting
goal:
  needs: [[greeting]]
  slots:
    who: {kind: word, after: [for]}
checks:
  - {name: it greets, run: "grep -q {{ who }} greeting.txt"}
paths:
  - id: A
    steps:
      - {id: write, tool: write_file, params: {path: greeting.txt, content: "Hello, {{ who }}"}}
"""

_CREATE = """
import asyncio, sys, xyglue
goal, folder, brief = sys.argv[1:]
asyncio.run(xyglue.Engine().create(goal, folder=folder, brief=brief, mode="auto"))
"""


def adding(word, *before):
    """A Brief whose last path adds a line to the notes."""
    return brief_of(*before, [f"echo {word} >> notes.txt"], check=f"grep -qx {word} notes.txt")


def by_a_model(word):
    step = {"id": "work", "tool": "agent", "params": {"instruction": f"Write {word}.txt."}}
    check = {"name": "it is written", "run": f"test -f {word}.txt"}
    return {"paths": [{"id": "A", "steps": [step]}], "checks": [check]}


def writing(word):
    return use("write_file", path=f"{word}.txt", content=f"{word}\n")


def needing_a_stamp(file, port):
    complaint = f"echo 'gateway error: the stamp {file} must hold port {port}'"
    return brief_of([f"grep -qs {port} {file} || {{ {complaint}; exit 3; }}"])


@dataclass
class Filling:
    user: object
    server: object
    model: object
    # Each run has a name, which is its goal unless a playbook has to understand that.
    runs: dict = field(default_factory=dict)

    def fill(self):
        self.configure()
        (self.user.home / "playbooks").mkdir()
        (self.user.home / "playbooks/greeting.yaml").write_text(OWN_PLAYBOOK)
        self.add_accounts()
        self.add_ended_runs()
        self.add_waiting_runs()
        self.add_runs_of_a_model()
        self.add_interrupted_runs()
        self.add_templates()
        self.add_patterns()
        self.add_schedules()
        self.add_conversations()
        self.add_memory()
        self.exports = {page: self.server.export_library(page) for page in (PATTERNS, TEMPLATES)}
        return self

    def configure(self, first="", last=""):
        (self.user.home / "config.toml").write_text(f"{first}\n{CONFIG}\n{last}\n")

    def project(self, name):
        folder = self.user.home.parent / "projects" / name.replace(" ", "-")
        if not folder.exists():
            folder.mkdir(parents=True)
            (folder / "notes.txt").write_text(NOTES)
        return folder

    def start(self, name, until, goal=None, **fields):
        fields = {"folder": str(self.project(name)), "mode": "auto"} | fields
        self.runs[name] = self.server.start_run(goal or name, until, **fields)["id"]
        return self.runs[name]

    def steer(self, run, action, until, **body):
        self.server.call("POST", f"runs/{run}/{action}", **body)
        return self.server.wait_for(run, until)

    def add_accounts(self):
        self.user.xyglue("user", "add", "ada", "--role", "approver", input=f"{PASSWORD}\n")
        self.token = self.user.xyglue("user", "token", "ada", "--label", "Nightly").strip()
        with self.server.client() as stranger:
            self.server.submit("/sign-in/", client=stranger, name="eve", password="a wrong one")

    def add_ended_runs(self):
        falls_through = adding("three", ["echo Nö way; exit 1"])
        completed = self.start("completed", "pending", brief=falls_through, mode="semi")
        self.steer(completed, "approve", "success", path="A")
        self.start("compared", "success", brief=adding("three", ["touch other"]), compare=True)
        self.start("unverified", "success", brief=brief_of([r"printf '\0\1' > logo.bin"]))
        self.start("failed", "failed", brief=brief_of(["echo It broke >&2; exit 1"]))
        script = "echo 'echo three >> notes.txt' > add.sh"
        self.start(
            "healed", "success", brief=brief_of([script, "./add.sh"], check="test -x add.sh")
        )
        checked = brief_of(
            ["echo three >> notes.txt"], check="echo ok > out/log && grep three *.txt"
        )
        self.start("healed check", "success", brief=checked)

        Repo(self.project("applied")).commit({"notes.txt": NOTES})
        self.steer(self.start("applied", "success", brief=adding("three")), "apply", "success")
        undone = self.start("undone", "success", brief=adding("three"))
        self.steer(undone, "apply", "success")
        self.steer(undone, "undo", "success")
        self.start("follow-up", "success", brief=adding("four"), follows=completed, folder=None)

        rejected = self.start("rejected", "pending", brief=adding("three"), mode="semi")
        self.steer(rejected, "reject", "cancelled", reason="Not wanted")
        cancelled = self.start("cancelled", "running", brief=brief_of(["echo $((6*7)); sleep 99"]))
        eventually(lambda: "42" in self.server.api.get(f"/api/runs/{cancelled}/output").text)
        self.steer(cancelled, "cancel", "cancelled")
        self.server.call(
            "DELETE", f"runs/{self.start('deleted', 'failed', brief=brief_of(['false']))}"
        )
        del self.runs["deleted"]

    def add_waiting_runs(self):
        edited = self.start("edited", "pending", brief=adding("three"), mode="semi")
        self.server.call("PATCH", f"runs/{edited}/brief", protect=["README.md"])
        self.start("own playbook", "pending", "greeting for Ada", mode="semi")
        rest = self.start("service", "pending", "A REST API for books", mode="semi", folder=None)
        self.steer(rest, "rethink", "pending", remark="without an ORM")
        (self.project("command") / "report.py").write_text('print("All is well")\n')
        goal = "turn report.py into an installable command called report"
        self.start("command", "pending", goal, mode="semi")

        history = Repo(self.project("culprit"))
        test = "import unittest, shop\n\n\nclass T(unittest.TestCase):\n    def test_price(self):\n"
        test += "        assert shop.PRICE == 1\n"
        history.commit({"notes.txt": NOTES, "shop.py": "PRICE = 1\n", "test_shop.py": test})
        self.culprit = history.commit({"shop.py": "PRICE = 2\n"}, "Raise the price")
        history.commit({"notes.txt": "three\n"})
        self.start("culprit", "pending", "find the commit that broke the tests", mode="semi")

        self.configure(last='[permissions]\nwrite_file = "ask"')
        asks = by_a_model("three")
        asks["paths"][0]["steps"] = [
            {"id": name, "tool": "write_file", "params": {"path": f"{name}.txt", "content": name}}
            for name in ("first", "three")
        ]
        self.steer(
            question := self.start("question", "pending", brief=asks),
            "answer",
            "pending",
            id=self.server.call("GET", f"runs/{question}")["waiting_for"]["id"],
            decision="allow",
        )
        self.configure()

    def add_runs_of_a_model(self):
        self.configure(first=f'model = "{MODEL}"')
        self.model.set_script(_THOUGHTS)
        thought = self.start("thought", "pending", "Write down a thought", mode="semi")
        voices = self.server.call("GET", f"runs/{thought}")["brief"]["voices"]
        assert [author["form"] for author in voices] == ["model"] * 3, voices

        for name in ("recorded", "recorded again"):
            self.model.set_script([use("read_file", path="notes.txt"), writing("poem"), "Written."])
            folder = str(self.project("recorded"))
            self.start(name, "success", "Write a poem", brief=by_a_model("poem"), folder=folder)

        stamp = use("shell_exec", command="mkdir -p run && echo 8001 > run/a.stamp")
        self.model.set_script([stamp, "Stamped."])
        brief = needing_a_stamp("run/a.stamp", 8001)
        self.start("repaired", "success", brief=brief, allow=["shell_exec"])

        self.model.set_script([writing("half"), Failure(401, "authentication_error")])
        self.start("paused", "pending", brief=by_a_model("whole"))
        self.model.set_script([writing("half"), use("read_file", path="notes.txt"), "Never sent."])
        self.kill("mid-conversation", by_a_model("whole"), at=r"one\\+ntwo")
        self.configure()

    def add_interrupted_runs(self):
        self.user.python("-c", _CREATE, "created", *self._files("created", adding("three")))
        self._note_newest("created", "queued")
        for state in WORKING_STATES:
            self.kill(state, adding("three"), at=rf"\b{state}\b")
        second = "echo half >> notes.txt; echo $((6*7))%; sleep 2; echo whole >> notes.txt"
        brief = brief_of(["echo first >> notes.txt", second], check="grep whole notes.txt")
        self.kill("mid-step", brief, at="42%")

    def kill(self, name, brief, at):
        folder, file = self._files(name, brief)
        command = ["run", name, "--folder", folder, "--brief", file, "--mode", "auto"]
        self.user.program("killed", at, *command, status=-signal.SIGKILL)
        self._note_newest(name, "interrupted")

    def _files(self, name, brief):
        file = self.project(name).with_suffix(".json")
        file.write_text(json.dumps(brief))
        return self.project(name), file

    def _note_newest(self, name, status):
        [newest] = self.server.call("GET", "runs?limit=1")["items"]
        assert newest["goal"] == name
        self.runs[name] = self.server.wait_for(newest["id"], status)["id"]

    def add_templates(self):
        for name in ("proven", "proven again"):
            self.start(name, "success", "Count to five", brief=adding("five"))
        templates = self.server.call("GET", "templates?limit=100")["items"]
        self.templates = {template["goal"]: template["id"] for template in templates}
        for goal, action in [("Write a poem", "promote"), ("compared", "retire")]:
            self.server.call("POST", f"templates/{self.templates[goal]}/{action}")
        self.server.call("POST", "templates", brief=adding("six") | {"goal": "Count to six"})

    def add_patterns(self):
        [learned] = self.server.call("GET", "patterns?origin=learned")["items"]
        self.server.call("POST", f"patterns/{learned['key']}/approve")
        seed = self.server.call("GET", f"patterns/{EDITED_SEED}")
        kept = {name: seed[name] for name in ("fix", "category", "match")}
        self.server.call("PUT", f"patterns/{EDITED_SEED}", name="Our own name for it", **kept)
        self.server.call("POST", "patterns/bash-under-sh/disable")
        fix = {"kind": "calls", "calls": [{"params": {"command": "touch <<model>>.schema"}}]}
        own = {"name": "No schema", "match": r"no schema for (?P<model>\w+)", "fix": fix}
        self.server.call("PUT", "patterns/stale-schema", **own)

    def add_schedules(self):
        # The next 29 February, so that none fires by itself.
        fields = {"cron": "0 9 29 2 *", "timezone": "Europe/Berlin"}
        folder = str(self.project("scheduled"))
        self.schedule = self.server.call(
            "POST", "schedules", goal="greeting for Grace", folder=folder, **fields
        )["id"]
        self.server.call("POST", f"schedules/{self.schedule}/run")
        [fired] = self.server.call("GET", "runs?limit=1")["items"]
        self.runs["scheduled"] = self.server.wait_for(fired["id"], "success")["id"]
        other = self.server.call(
            "POST", "schedules", template=self.templates["Count to five"], **fields
        )
        self.server.call("PATCH", f"schedules/{other['id']}", paused=True)

    def add_conversations(self):
        self.sessions = self.user.program("sessions", "What grows in bed 3?", "Rhubarb")
        for text in ("/schedules", f"/show {self.runs['edited']}"):
            said = self.server.call("POST", "assistant/messages", text=text)["id"]
            eventually(lambda said=said: said in self._answered())

    def _answered(self):
        return [line["reply_to"] for line in self.server.call("GET", "assistant/messages")["items"]]

    def add_memory(self):
        """Last, and for a folder of its own, since a template serves only the memory it knew."""
        folder = str(self.project("remembering"))
        goal = "Count on. Here we never use tabs."
        self.start("remembering", "success", goal, brief=adding("three"))
        self.server.call("POST", "memory", text="We never use an ORM", folder=folder)
        self.server.call("POST", "memory", text="Be brief", scope="run", owner=self.runs["edited"])
        wrong = self.server.call("POST", "memory", text="We use tabs", folder=folder)
        self.server.call("DELETE", f"memory/{wrong['id']}")


def _path(letter, instruction, *habits):
    step = {"id": "work", "label": "Write", "tool": "agent", "needs": [], "network": False}
    return {
        "id": letter,
        "label": instruction,
        "summary": instruction,
        "breaks": [{"habit": habit, "instead": "Do without"} for habit in habits],
        "steps": [step | {"params": [{"parameter": "instruction", "value": instruction}]}],
        "risk": "low",
        "confidence": 0.8,
    }


# The answers of the Scout, the Physicist and the Architect.
_THOUGHTS = [
    {
        "findings": ["notes.txt has two lines"],
        "domain": "writing",
        "summary": "A thought is usually written in a file.",
        "tools": ["a text file"],
        "sequence": ["Think", "Write"],
        "assumptions": ["It is prose"],
        "ideas": ["Poets count syllables"],
        "playbook_fits": False,
    },
    {
        "constraints": [
            {"name": "It is text", "kind": "physics", "reason": "So it is.", "alternatives": []},
            {"name": "Prose", "kind": "habit", "reason": "It is usual.", "alternatives": ["Verse"]},
            {"name": "English", "kind": "habit", "reason": "Likewise.", "alternatives": ["Latin"]},
        ],
        "not_demanded": [],
        "checks": [
            {
                "name": "it is written",
                "files": [{"path": "look.sh", "content": "grep thought thought.txt\n"}],
                "run": 'sh "$XYGLUE_CHECKS/look.sh"',
                "required": True,
                "network": False,
            }
        ],
        "why_no_check": "",
        "protect": ["notes.txt"],
        "outdated_tests": [],
    },
    {
        "paths": [
            _path("A", "Compose a Latin couplet", "Prose", "English"),
            _path("B", "Rhyme two short lines", "Prose"),
            _path("C", "Put one plain sentence in a file"),
        ],
        "recommended_path": "C",
        "recommendation": "It is the simplest.",
    },
]
