"""A release's documented examples, run as they are written against today's code."""

import json
import os
import re
import socket
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.model_server import Failure, ModelServer, use
from tests.programs import require
from tests.releases.filling import OWN_PLAYBOOK, PASSWORD, PATTERNS, TEMPLATES, adding
from tests.releases.history import BROKEN_ON_PURPOSE, RELEASES, ROOT, assert_upgrade_step
from tests.releases.installation import differences
from tests.review.helpers import Repo, opinion
from tests.web.processes import eventually

pytestmark = pytest.mark.long

# test_interfaces.py still checks the commands and flags of these.
NOT_RUN = {
    r"pip install|uv tool install|python -m benchmarks.playbooks": "It needs a package index.",
    r"XYGLUE_TEST_MODEL=": "It runs XYGLUE's own tests on a real model.",
    r"export XYGLUE_(DATABASE_URL|HOME)=|xyglue (worker|move-database)": "It needs PostgreSQL.",
    r"xyglue serve": "It lasts until it is stopped. The server of these tests is started by it.",
    r"sudo ": "It needs another account.",
}
# What a reader would type in place of a stand-in, or would do by hand. `newest` names a run.
FILLED_IN = {
    r"\b(3f2a|3f9a|RUN)\b|(?<=runs/)ID": "$(newest)",
    r'^(api \S+) +# until its status is ("\w+")': r"reaches '\2' \1",
    r"http://127.0.0.1:8000": "$SERVER",
    r"=/new/folder": "=$PWD/../restored",
    r"^(cd users) && PORT=8080 (.*)": r"(\1 && service \2)",
    r"^make ": 'make --dry-run -C "$CHECKOUT" ',
    r"(?s)^(#!/bin/sh\n.*)": r"hook <<'END'\n\1END\n",
}
HELPERS = """
set -e
curl() { command curl --fail-with-body "$@"; }
planner() { python -c 'import planner; planner.main()' "$@"; }
newest() {
  curl -s -H "Authorization: Bearer $TOKEN" "$SERVER/api/runs?limit=1" |
    grep -Eo '[0-9a-f]{32}' | head -1
}
reaches() {
  for _ in $(seq 30); do "${@:2}" | grep -q "status.: *$1" && return; done
  return 1
}
service() {
  PORT=$FREE_PORT "$@" &
  trap "kill $!" EXIT
  curl -s --retry 30 --retry-delay 1 --retry-connrefused -w 'users: %{http_code}' \\
    "127.0.0.1:$FREE_PORT/users"
}
hook() {
  cat > .git/hooks/pre-push && chmod +x .git/hooks/pre-push
  git init -q --bare ../remote && git push ../remote feature 2>&1
}
"""
# What a page's commands or programs must print, beyond succeeding.
PRINTS = {
    ("README", "sh"): r"users: 200",
    ("README", "python"): r"Verified on path A",
    ("agents", "python"): r"Years.\n2031-05-04 [\d.e-]+\n\[grep\]\nNo other.launch .* Observatory",
    ("agents", "sh"): r"And in weeks\?",
    ("api", "sh"): r'event: path_finished.*"applied": ?true',
    ("assistant", "sh"): r"Verified on path A",
    ("command-line", "sh"): r"\+\+\+ b/export.py",
    ("models", "sh"): r"anthropic:claude-sonnet-5-6.*ollama:qwen3:8b",
    ("python", "python"): r"Verified on path A.*hello",
    ("review", "sh"): r"(Adds a discount.*){5}",
    ("schedules", "sh"): r"At 09:00 on Monday",
    ("thinking", "sh"): r"# Brief: Count to three",
}
# These pages take a model for granted. Others say that they need none, or connect one themselves.
WITH_A_MODEL = {"agents", "command-line", "review"}
# Every other example is of a kind that `kind_of` names, and that a test below runs.
FOR_OTHER_PROGRAMS = {"nginx", "ini", "package", "workflow"}

# What the manual takes to be installed. Commands do not see a virtual environment on the PATH.
PROGRAMS = {
    "python": sys.executable,
    "python3": sys.executable,
    "pytest": f"{sys.executable} -m pytest",
    "uvx": f'env PATH="{Path(sys.executable).parent}:$PATH"',
}
PROJECT = {
    "pytest.ini": "[pytest]\naddopts = --disable-plugin-autoload\n",
    "notes.txt": "one\ntwo\n",
    "notes.md": "Launch: 2031-05-04, owned by the platform team\n",
    "words.txt": "pear\napple\n",
    ".xyglue/playbooks/greeting.yaml": OWN_PLAYBOOK,
    "requirements.txt": "# Nothing yet.\n",
    "report.py": 'print("All is well")\n',
    "tests/test_export.py": "import pathlib\n\n\ndef test_export():\n"
    '    assert pathlib.Path("export.py").exists()\n',
}


def kind_of(example):
    if example.language == "toml":
        return "package" if "[project]" in example.text else "settings"
    if example.language == "markdown":
        return "role" if "\nmodel:" in example.text else "skill"
    if example.language not in ("yaml", "json"):
        return example.language
    data = yaml.safe_load(example.text)
    if isinstance(data, list):
        return "steps"
    if "mcpServers" in data:
        return "servers"
    kinds = {"jobs": "workflow", "code": "error", "name": "playbook", "paths": "brief"}
    kinds |= {"patterns": "patterns", "templates": "templates", "checks": "checks"}
    return next(kind for key, kind in kinds.items() if key in data)


def examples_of(release, kind, page=None):
    found = [e for e in release.examples if kind_of(e) == kind and page in (None, e.page)]
    assert found, f"Release {release} shows no {kind}."
    return found


def pages_with(kind):
    pages = {e.page for r in RELEASES if r.is_in_history for e in r.examples if e.language == kind}
    return sorted(pages) or ["README"]


def answer(request):
    """A model that reviews, talks and writes a file, and leaves the thinking to the rules."""
    if "write_file" in request.tools:
        return "Written." if request.turn else use("write_file", path="export.py", content="\n")
    if "days_until" in request.tools:
        return "Many days."
    return opinion() if "severity" in json.dumps(request.body) else Failure(400)


@pytest.fixture(scope="module")
def fake():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def server(today, fake, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    # Whichever provider an example names, it reaches the fake one.
    addresses = {name: value for name, value in fake.env().items() if "_BASE_URL" in name}
    (programs := folder / "programs").mkdir()
    for name, command in PROGRAMS.items():
        (programs / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (programs / name).chmod(0o755)
    path = os.pathsep.join(map(str, [today.bin, programs, os.environ["PATH"]]))
    variables = {"HOME": str(folder), "PATH": path, "NO_PROXY": "127.0.0.1", "PIP_NO_INDEX": "1"}
    user = today.at(folder / "data", **addresses, **variables)
    with user.serving() as server:
        server.user = user
        yield server


@pytest.fixture(autouse=True)
def user(server, fake):
    fake.set_script(answer)
    (server.home / "config.toml").write_text(f"readable_folders = [{json.dumps(sys.prefix)}]")
    yield server.user
    for entry in server.call("GET", "memory")["items"]:
        server.call("DELETE", f"memory/{entry['id']}")


@pytest.fixture
def folder(tmp_path):
    """A reader's project, on a branch."""
    (folder := tmp_path / "project").mkdir()
    repo = Repo(folder)
    repo.commit(PROJECT)
    repo.git("tag", "v2")
    repo.git("switch", "-qc", "feature")
    repo.commit({"prices.py": "DISCOUNT = 5\n"})
    return folder


def write_files_of(release, page, folder):
    for example in release.examples:
        if example.page == page and example.file_name and example.language == "python":
            (folder / example.file_name).write_text(example.text)


def servers_file(release, fake, folder):
    """The manual's servers, with no address but the fake one."""
    text = examples_of(release, "servers")[0].text
    (file := folder / "servers.json").write_text(re.sub(r"https://[\w.]+", fake.url, text))
    return file


def test_every_example_is_of_a_kind_that_is_run(release):
    run = {"python", "sh", "settings", "role", "skill", "steps", "servers", "error", "playbook"}
    run |= {"brief", "patterns", "templates", "checks"}
    assert {kind_of(example) for example in release.examples} <= run | FOR_OTHER_PROGRAMS


def test_what_is_broken_on_purpose_has_its_upgrade_step():
    for phrases in BROKEN_ON_PURPOSE.values():
        assert_upgrade_step(*phrases)


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_programs(release, page, user, fake, folder, tmp_path):
    write_files_of(release, page, folder)
    programs = []
    for number, example in enumerate(e for e in release.examples if e.page == page):
        if example.language == "python" and "def test_" not in example.text:
            programs.append(tmp_path / f"example_{number}.py")
            programs[-1].write_text(example.text)
    writes = [use("write_file", path=path, content="1.") for path in ("a.md", "a.draft.md")]
    fake.set_script(
        [
            *(use("read_file", path="notes.md"), use("days_until", day="2031-05-04"), "Years."),
            {"what": "Launch", "day": "2031-05-04"},
            *(use("grep", pattern="20"), "No other.", "Noted.", *writes, "Drafted."),
            *(use("reader", task="Who?"), use("read_file", path="notes.md"), "Platform.", "Ok."),
        ]
    )
    model = fake.env() if page in WITH_A_MODEL else {}

    printed = user.program("page", *programs, cwd=folder, **model)

    assert re.search(PRINTS.get((page, "python"), ""), printed, re.S), printed
    if tests := list(folder.glob("test_*.py")):
        assert [file.name for file in folder.glob("a.*")] == ["a.draft.md"]
        ran = user.python("-m", "pytest", *tests, cwd=folder)
        assert "2 passed" in ran


@pytest.mark.parametrize("page", pages_with("sh"))
def test_shell_commands(release, page, user, server, fake, folder):
    require("curl"), require("make")
    write_files_of(release, page, folder)
    servers_file(release, fake, folder)
    script = ""
    for example in release.examples:
        if (example.page, example.language) == (page, "sh"):
            left_out = "|".join([*BROKEN_ON_PURPOSE, *NOT_RUN])
            commands = re.sub(rf"(?m)^({left_out}).*\n", "", example.text)
            for stand_in, typed in FILLED_IN.items():
                commands = re.sub(stand_in, typed, commands, flags=re.M)
            script += commands
    if "$(newest)" in script:
        fields = {"folder": str(folder), "brief": adding("three"), "mode": "auto"}
        server.start_run("Count to three", "success", **fields)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    known = {"SERVER": server.url, "TOKEN": server.token, "CHECKOUT": str(ROOT), "FREE_PORT": port}
    known |= fake.env("openai") if page in WITH_A_MODEL else {}

    printed = user.run("bash", "-c", HELPERS + script, cwd=folder, input=f"{PASSWORD}\n", **known)

    assert re.search(PRINTS.get((page, "sh"), ""), printed, re.S), printed[-3000:]
    briefs = [
        run["brief"] for run in server.call("GET", "runs")["items"] if run["folder"] == str(folder)
    ]
    if page == "chores":
        assert len(briefs) == script.count("xyglue run")
        assert [(brief["goal"], brief["notes"]) for brief in briefs if not brief["playbook"]] == []
    if page == "memory":
        [newest] = server.call("GET", "runs?limit=1")["items"]
        assert not any("ORM" in path["label"] for path in newest["brief"]["paths"])


def test_brief_files(release, user, fake, folder):
    config = servers_file(release, fake, folder)
    results = {}
    for example in examples_of(release, "brief"):
        (file := folder.parent / "brief.yaml").write_text(example.text)
        flags = ["--brief", file, "--folder", folder, "--mcp-config", config, "--mode", "auto"]
        results[example.page] = json.loads(user.xyglue("run", "Do it", *flags, "--json"))
    assert (results["brief-files"]["path_used"], results["brief-files"]["verified"]) == ("B", True)
    assert "Asia/Tokyo" in results["mcp"]["output"]


def test_checks(release, server, folder):
    greeter = {"path": "hello.sh", "content": "#!/bin/sh\necho hello\n", "executable": True}
    steps = [
        {"id": file["path"], "tool": "write_file", "params": file}
        for file in (greeter, {"path": "export.py", "content": "\n"})
    ]
    for example in examples_of(release, "checks"):
        brief = yaml.safe_load(example.text) | {"paths": [{"id": "A", "steps": steps}]}
        done = server.start_run("Greet", "success", brief=brief, folder=str(folder), mode="auto")
        assert done["verified_by"] == [check["name"] for check in brief["checks"]]


def test_playbooks(release, server, folder):
    (own := server.home / "playbooks/count").mkdir(parents=True)
    [sort] = examples_of(release, "playbook")
    (own.parent / "sort.yaml").write_text(sort.text)
    goal = yaml.safe_load(sort.text)["goal"]["example"]
    done = server.start_run(goal, "success", folder=str(folder), mode="auto", compare=True)
    assert [attempt["verified"] for attempt in done["attempts"]] == [True] * 3

    [steps] = examples_of(release, "steps")
    paths = [{"id": "A", "steps": yaml.safe_load(steps.text)}]
    count = {
        "name": "count",
        "goal": {"needs": [["tally"]]},
        "paths": paths,
        "project_tests": False,
    }
    (own / "playbook.yaml").write_text(yaml.safe_dump(count))
    (own / "count.py").write_text("print(len(open('words.txt').readlines()), 'words')\n")
    assert (
        "2 words" in server.start_run("tally", "success", folder=str(folder), mode="auto")["output"]
    )


def test_pattern_and_template_files(release, server, folder):
    for kind, page in [("patterns", PATTERNS), ("templates", TEMPLATES)]:
        for example in examples_of(release, kind):
            server.import_library(page, example.text)
    [pattern] = server.call(
        "GET", "patterns?fits=no schema for book: No such file or directory&origin=custom"
    )["items"]
    assert pattern["fix"]["calls"][0]["params"] == {"command": "make schema MODEL=<<model>>"}
    # Its slot is open, so it serves another word.
    waiting = server.start_run("Start a list for films", "pending")
    assert waiting["brief"]["template"]
    server.call("POST", f"runs/{waiting['id']}/approve")
    done = server.wait_for(waiting["id"], "success")
    assert Path(done["workspace"], "films.txt").read_text() == "Films\n"


_READ_SETTINGS = """
import json, os, pathlib, sys, xyglue
read = []
for text in sys.argv[1:]:
    pathlib.Path(os.environ["XYGLUE_HOME"], "config.toml").write_text(text)
    read.append(xyglue.Engine().config.model_dump(mode="json"))
print(json.dumps(read))
"""


def test_settings(release, user, server, folder):
    texts = [example.text for example in examples_of(release, "settings")]
    tables = {}
    for text, read in zip(
        texts, json.loads(user.python("-c", _READ_SETTINGS, *texts)), strict=True
    ):
        written = tomllib.loads(text)
        for table in {"server", "assistant", "telegram", "mcp"} & written.keys():
            tables[table] = text
            del written[table]
        assert list(differences(written, read)) == []

    (user.home / "config.toml").write_text(tables["assistant"] + tables["telegram"])
    (shop := user.home.parent / "code/shop").mkdir(parents=True)
    server.call("POST", "assistant/messages", text="/run tidy up")
    eventually(lambda: server.call("GET", "runs?limit=1")["items"][0]["folder"] == str(shop))
    (user.home / "config.toml").write_text(tables["server"])
    assert "/srv/projects" in user.xyglue("run", "tidy up", "--folder", folder, status=2)


_TAKE_A_ROLE = """
import asyncio, xyglue
model = xyglue.ScriptedProvider([xyglue.tool_call("load_skill", name="migrations"), "Done."])
asyncio.run(xyglue.Agent(model=model, folder=".", role="reviewer").session().prompt("Go"))
print(model.requests[-1])
"""


def test_skills_and_roles(release, user, folder):
    files = {"skill": ".agents/skills/migrations/SKILL.md", "role": "roles/reviewer.md"}
    texts = {file: examples_of(release, kind)[0].text for kind, file in files.items()}
    Repo(folder).commit(texts)
    sent = user.python("-c", _TAKE_A_ROLE, cwd=folder)
    assert [file for file, text in texts.items() if text.splitlines()[-1] not in sent] == []


def test_the_form_of_an_error(release, server):
    [example] = examples_of(release, "error")
    run = server.start_run("Count", "success", brief=adding("one"), mode="auto")
    refused = server.api.post(f"/api/runs/{run['id']}/approve").json()
    assert (
        list(differences(json.loads(example.text) | {"detail": refused["detail"]}, refused)) == []
    )
