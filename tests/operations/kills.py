"""Kills XYGLUE at seeded points of a run's life, and audits what is left.

`python -m tests.operations.kills KILLS SEED` needs an empty XYGLUE_HOME. Each life is a fork that
carries the run on through the public interface, and sends itself SIGKILL at its Nth write, query or
command within a chosen moment, or a few milliseconds after it. Left to chance alone, nearly all
kills would land in the longest moments.
"""

import asyncio
import gc
import json
import os
import random
import signal
import sys
import tempfile
import threading
import traceback
from collections import Counter, namedtuple
from importlib import import_module
from pathlib import Path

from tests.runs.helpers import brief, call, files_in, sh, wait_until_released
from tests.workspace.folders import git, repository, write
from xyglue import Engine, tool, tool_context
from xyglue_core.environment.settings import CommandSettings
from xyglue_core.home import data_folder
from xyglue_core.workspace.origin import Layout
from xyglue_core.workspace.spares import Spares
from xyglue_core.workspace.workspace import Workspace
from xyglue_site.startup import load_django, open_database

# The first of these that the thread or any task is inside names the moment.
MOMENTS = {
    "workspace/apply.py": "apply",
    "actions/delivering.py": "branch",
    "learning/finishing.py": "learning",
    "runner/heals/": "heal",
    "in checkpoint": "checkpoint",
    "workspace/spares.py": "spare",
    "workspace/overlay.py": "overlay",
    "workspace/capture.py": "capture",
    "workspace/proposed.py": "capture",
    "workspace/copy.py": "copying",
    "runner/planning.py": "thinking",
    "runner/steps.py": "step",
    "xyglue_core/proof/": "proof",
}
# What a job does: run a Brief that heals and falls through, or think first, or prove a change.
# Then how it takes the result, and its setting `copies`.
KINDS = [
    ("brief", "apply", "shared"),
    ("think", "branch", "plain"),
    ("prove", None, "shared"),
    ("brief", "branch", "plain"),
    ("think", "apply", "shared"),
    ("prove", None, "plain"),
]
_WRITES = {"os.rename", "os.mkdir", "os.remove", "os.chmod", "subprocess.Popen"}
_PAGES = "for n in 1 2 3 4 5 6 7 8; do echo $n > docs/page$n; done"

Aim = namedtuple("Aim", "moment tick delay")


class Job:
    def __init__(self, place, number):
        self.work, self.taking, self.copies = KINDS[number % len(KINDS)]
        self.goal, self.has_a_brief = f"Write release notes number {number}", self.work == "brief"
        self.folder, self.ledger = place / f"project{number}", place / f"ledger{number}"
        self.ledger.touch()
        build = "#!/bin/sh\ncat node_modules/word/index >> log\n"
        tracked = {"docs/index": "index\n", "log": "start\n", "build.sh": build}
        repository(self.folder, tracked | {".gitignore": "node_modules\n"})
        git(self.folder, "config", "user.name", "Test")
        git(self.folder, "config", "user.email", "test@example.com")
        write(self.folder, {"node_modules/word/index": "old\n"})
        self._leave_a_spare(place / "earlier")
        write(self.folder, {"node_modules/word/index": "built\n"})
        if self.work == "prove":
            write(self.folder, {"log": "start\nnoted\n"})
        self.before, self.git_state = self._files(), self._git_state()
        self.after = self.before | {"log": b"start\nnoted\n"}
        if self.has_a_brief:
            self.after["log"] += b"built\nhalf\nwhole\nnoted\n"
            self.after |= {f"docs/page{n}": b"%d\n" % n for n in range(1, 9)}
        self.noted_when_finished = {}

    def _leave_a_spare(self, root):
        if spares := Spares.of(data_folder(), "auto", CommandSettings(copies=self.copies)):
            Workspace(root).capture(self.folder, spares=spares)
            spares.keep(Layout(root), move=True)
            Workspace(root).delete()

    def _files(self):
        files = files_in(self.folder)
        return {name: text for name, text in files.items() if not name.startswith(".git/")}

    def _git_state(self):
        heads = git(self.folder, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
        return heads, (self.folder / ".git/index").read_bytes()

    def options(self):
        if not self.has_a_brief:
            return {"tools": ["note"], "checks": ["grep -q noted log"]}
        slow = sh(f"echo half >> log; sleep 0.03; {_PAGES}; echo whole >> log")
        noting = [call("note", name, {"instruction": name}) for name in ("first", "last")]
        winner = [noting[0], sh("./build.sh"), slow, noting[1]]
        return {"brief": brief([sh("echo A >> log; exit 3")], winner, checks=["grep -q whole log"])}

    async def carry_on(self, run_id):
        @tool(idempotent=True)
        def note(instruction: str):
            with self.ledger.open("a") as ledger, (tool_context().folder / "log").open("a") as log:
                ledger.write(instruction + "\n")
                log.write("noted\n")

        engine = Engine(copies=self.copies)
        engine.register_tool(note)
        if run_id:
            result = await engine.result(run_id)
        elif self.work == "prove":
            check = "grep -q noted log && grep -q built node_modules/word/index"
            result = await engine.create_proof(folder=self.folder, checks=[check])
        else:
            result = await engine.create(self.goal, folder=self.folder, **self.options())
        while result.status in ("queued", "interrupted", "pending"):
            waits = result.status == "pending"
            result = await (engine.approve(result, "A") if waits else engine.resume(result))
        assert result.verified, result.brief.format()
        if self.taking and not (result.applied or result.delivery):
            await engine.apply(result, branch=self.taking == "branch")

    def run(self):
        from runs.models import Run

        runs = list(Run.objects.filter(folder=self.folder))
        assert len(runs) <= 1, "the run was stored twice"
        return runs[0] if runs else None

    def audit(self, is_over):
        from runs.journal.reading import events_of
        from xyglue_apps.learning.models import GroundRecord

        open_database()  # As any command does. It settles an interrupted apply.
        run = self.run()
        is_applied = bool(run and run.applied_to)
        assert self._files() == (self.after if is_applied else self.before)
        assert self._git_state() == self.git_state
        branches = git(self.folder, "branch", "--format=%(refname:short)", "--list", "xyglue/*")
        for branch in branches.split():
            names = git(self.folder, "ls-tree", "-r", "--name-only", branch).split()
            held = {n: git(self.folder, "show", f"{branch}:{n}").encode() for n in names}
            assert held == {n: t for n, t in self.after.items() if "node_modules" not in n}
        events = events_of(run.pk) if run else []
        assert [event.seq for event in events] == list(range(1, len(events) + 1))
        finished, noted = set(), Counter(self.ledger.read_text().splitlines())
        for event in events:
            if event.type == "step_started":
                assert (event.path, event.step) not in finished, f"{event.step} was repeated"
            elif event.type == "step_finished" and event.success:
                finished.add((event.path, event.step))
                name = event.step if self.has_a_brief else self.goal
                assert self.noted_when_finished.setdefault(name, noted[name]) == noted[name]
        if is_over:
            kinds = Counter(event.type for event in events)
            is_a_run, is_a_branch = self.work != "prove", self.taking == "branch"
            assert kinds["approved"] == is_a_run
            assert is_applied == kinds["applied"] == (self.taking == "apply")
            assert len(branches.split()) == kinds["delivered"] == is_a_branch
            assert not is_a_branch or run.delivery["branch"] == branches.strip()
            assert run.heal_count == self.has_a_brief
            assert GroundRecord.objects.filter(pk=run.pk).exists() == is_a_run
            git(self.folder, "fsck", "--no-dangling")


def _moment(loop):
    places = [frame for frame, _ in traceback.walk_stack(sys._getframe())]
    for task in asyncio.all_tasks(loop):
        awaited = task.get_coro()
        while frame := getattr(awaited, "cr_frame", None):
            places.append(frame)
            awaited = awaited.cr_await
    inside = " ".join(f"{f.f_code.co_filename} in {f.f_code.co_name}" for f in places)
    return next((moment for sign, moment in MOMENTS.items() if sign in inside), "other")


def _arm(aim, report):
    """Returns the count of ticks by moment, which grows as the life goes on."""
    from django.db.backends.utils import CursorWrapper

    loop, ticks = asyncio.get_running_loop(), Counter()
    moment = "other"
    # A collection can switch threads while a frame is being read, which can crash Python.
    gc.disable()

    def die():
        os.write(report, moment.encode())
        os.kill(os.getpid(), signal.SIGKILL)

    def tick():
        nonlocal moment
        moment = now = _moment(loop)
        ticks[now] += 1
        if aim and (now, ticks[now]) == aim[:2]:
            if not aim.delay:
                die()
            threading.Timer(aim.delay, die).start()

    execute = CursorWrapper.execute
    CursorWrapper.execute = lambda *given: tick() or execute(*given)
    sys.addaudithook(lambda event, _: tick() if event in _WRITES else None)
    return ticks


def _life(job, aim=None):
    """The moment at which it was killed; or, if it reached the end, its ticks by moment."""
    from django.db import connection

    run = job.run()
    connection.close()
    reading, writing = os.pipe()
    if not (child := os.fork()):

        async def live():
            ticks = _arm(aim, writing)
            await job.carry_on(run and run.pk)
            return ticks

        try:
            ticks = asyncio.run(live())
            os.write(writing, b"" if aim else json.dumps(ticks).encode())
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writing)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with os.fdopen(reading) as report:
        assert status in (0, -signal.SIGKILL), f"a run was lost, with exit status {status}"
        wait_until_released()
        job.audit(is_over=not status)
        return report.read() if status else json.loads(report.read() or "{}")


def survive(kills, seed):
    """Fails at the first loss. Returns the number of runs that were killed, and kills by moment."""
    load_django()
    open_database()
    for module in ("runs.service", "runs.runner.heals.loop", "runs.learning.finishing"):
        import_module(module)
    chance, moments, killed = random.Random(seed), Counter(), set()
    with tempfile.TemporaryDirectory() as place:
        # One whole life of each kind shows which moments it has, and how long they are.
        lengths = [_life(Job(Path(place), number)) for number in range(len(KINDS))]
        for number in range(len(KINDS), 3 * kills):
            job, ticks = Job(Path(place), number), lengths[number % len(KINDS)]
            # The moments killed least, in the order in which they come.
            rarest = sorted(ticks, key=lambda moment: (moments[moment], chance.random()))[:3]
            rarest = [moment for moment in rarest if not moments[moment]] or rarest
            for moment in sorted(rarest, key=list(ticks).index)[: kills - moments.total()]:
                delay = chance.choice([0, chance.uniform(0, 0.02)])
                aim = Aim(moment, chance.randint(1, ticks[moment]), delay)
                # A moment's first kill is at its first tick, which cannot be missed.
                ended = _life(job, aim if moments[moment] else Aim(moment, 1, 0))
                if not isinstance(ended, str):
                    break
                moments[ended] += 1
                killed.add(number)
            else:
                _life(job)
            if moments.total() == kills:
                return len(killed), dict(moments.most_common())
    raise AssertionError(f"Too few kills landed: {moments}")


if __name__ == "__main__":
    print(json.dumps(survive(int(sys.argv[1]), int(sys.argv[2]))))
