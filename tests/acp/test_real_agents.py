"""The real programs. Each has a made-up key, and its sandbox reaches only the fake model."""

import base64
import json
import os
import re
from contextlib import suppress
from pathlib import Path

import pytest

from tests.acp.real import PROGRAMS, AnyModel, install
from tests.model_server import KEY, Failure, use
from tests.model_thinking.answers import GOAL, SHOP, analysis, design, survey
from tests.runs.helpers import agent, events_of, eventually, files_in, run_auto
from xyglue import Engine

pytestmark = pytest.mark.network

ADDS = ["python3 -c 'import calc; assert calc.add(1, 2) == 3'"]
FIXES = "sed -i 's/a - b/a + b/' calc.py"


class Real:
    def __init__(self, name, model):
        self.name, self.program, self.model = name, PROGRAMS[name], model

    def runs(self, command):
        tool, parameter = self.program.shell
        described = {"description": "Run it"} if self.name == "opencode" else {}
        return use(tool, **{parameter: command}, **described)

    def calls(self, tool, **params):
        return use(self.program.served.format(tool), **params)

    def writes(self, file, text):
        patch = f"*** Begin Patch\n*** Add File: {file}\n+{text}\n*** End Patch"
        return {
            "claude": use("Write", file_path=file, content=text),
            "codex": self.runs(f"apply_patch <<'END'\n{patch}\nEND"),
            "gemini": use("write_file", file_path=file, content=text),
            "opencode": use("write", filePath=file, content=text),
        }[self.name]

    @property
    def last_told(self):
        return json.dumps(self.model.requests[-1])


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """Made before a test has a home of its own, in which npm would find no settings."""
    return install(tmp_path_factory.getbasetemp().parent)


@pytest.fixture(params=PROGRAMS)
def real(request, folders, installed, home, monkeypatch):
    name = request.param
    monkeypatch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"]]))
    if name == "opencode":
        (settings := home / PROGRAMS[name].settings).parent.mkdir(parents=True)
        settings.write_text('{"model": "anthropic/claude-haiku-4-5"}')
    with AnyModel() as model:
        for variable, value in PROGRAMS[name].variables.items():
            monkeypatch.setenv(variable, value.format(model.url))
        monkeypatch.setenv("XYGLUE_MODEL", f"acp:{name}")
        yield Real(name, model)


@pytest.fixture
def calc(project):
    (project / "calc.py").write_text("def add(a, b):\n    return a - b\n")
    return project


def stored_with(secret, result):
    stored = files_in(f"{os.environ['XYGLUE_HOME']}/runs/{result.id}")
    return [name for name, data in stored.items() if secret.encode() in data]


def processes_at_work():
    """Those in a copy of this test's, whatever their names. Other tests run the same programs."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            if link.readlink().is_relative_to(os.environ["XYGLUE_HOME"]):
                found.append(link.with_name("comm").read_text())
    return found


def connected(**settings):
    return Engine(sandbox="required", **settings)


async def test_it_makes_a_verified_diff_and_its_key_is_stored_nowhere(real, calc):
    real.model.set_script([real.runs(FIXES), real.calls("run_checks"), "It adds now."])
    engine = connected()
    result = await run_auto(engine, [agent("Mend add.")], checks=ADDS, folder=calc)
    assert (result.verified, result.output) == (True, "It adds now."), result.error
    assert b"+    return a + b" in await engine.diff(result)
    [call] = await events_of(engine, result, "call_started")
    assert call.tool == "shell_exec" and "a + b" in call.params["command"]
    assert "graded verified" in real.last_told and KEY in real.model.keys[0]
    assert result.usage.model_calls == 3
    assert (result.usage.cost_usd is None) == (real.name in ("codex", "gemini"))
    assert not stored_with(KEY, result)


async def test_it_repairs_in_the_same_conversation_with_the_projects_python(real, calc):
    (python := calc / ".venv/bin/python").parent.mkdir(parents=True)
    python.write_text("#!/bin/sh\necho The projects own\n")
    python.chmod(0o755)
    first = [real.writes("note.txt", "hello"), "Marmalade."]
    real.model.set_script([*first, real.runs(f"python; {FIXES}"), "Mended."])
    engine = connected()
    result = await run_auto(engine, [agent("Mend add.")], checks=ADDS, folder=calc)
    assert (result.verified, result.heal_count, result.usage.model_calls) == (True, 1, 4)
    assert "Marmalade." in real.last_told and "The projects own" in real.last_told
    wrote, ran = await events_of(engine, result, "call_finished")
    assert "+hello" in wrote.output and "The projects own" in ran.output


async def test_the_policy_is_heard_before_it_acts(real, calc):
    script, seen = iter([real.runs(FIXES)] * (1 if real.name == "codex" else 2) + ["Mended."]), []
    real.model.set_script(lambda _: seen.append(processes_at_work()) or next(script))
    engine = connected(permissions={"shell_exec": "ask"})
    asking = await run_auto(engine, [agent("Mend add.")], folder=calc)
    assert asking.waiting_for.tool == ("agent" if real.name == "codex" else "shell_exec")
    # A large process that was killed takes a moment to go.
    await eventually(lambda: not processes_at_work(), seconds=5)
    assert b"a + b" in await engine.diff(await engine.answer(asking, "allow"))
    assert all(seen)
    await eventually(lambda: not processes_at_work(), seconds=5)


async def test_a_refused_key_pauses_the_run(real, calc):
    real.model.set_script(lambda _: Failure(401, "authentication_error", "Invalid API key"))
    engine = connected()
    paused = await run_auto(engine, [agent("Mend add.")], checks=ADDS, folder=calc)
    assert paused.waiting_for and "is not signed in" in paused.waiting_for.reason, paused.error
    real.model.set_script([real.runs(FIXES), "Mended."])
    assert (await engine.resume(paused)).verified


async def test_a_refused_request_fails_the_step(real, calc):
    real.model.set_script(lambda _: Failure(400, "invalid_request_error", "Out of cheese"))
    result = await run_auto(connected(), [agent("Explain add.")], folder=calc)
    assert result.status == "failed" and "Out of cheese" in result.error


def jwt(**claims):
    part = base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")
    return f"e30.{part}.made-up"


def signed_in(real, home, monkeypatch, sign_in):
    for name in real.program.variables:
        if name.endswith("_KEY"):
            monkeypatch.delenv(name)
    (file := home / real.program.sign_in).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(sign_in))
    return file


def only(*names):
    return pytest.mark.parametrize("real", names, indirect=True)


@only("claude", "codex")
async def test_with_no_sign_in_the_run_pauses(real, calc, home, monkeypatch):
    signed_in(real, home, monkeypatch, {}).unlink()
    paused = await run_auto(connected(), [agent()], folder=calc)
    assert paused.waiting_for and "is not signed in" in paused.waiting_for.reason, paused.error


class ChatGPT:
    """A subscription whose token has expired. Each refresh spends the one before it."""

    def __init__(self, real, home, installed, monkeypatch):
        self.given, self.refused, self.expired = [], 0, 0
        stale = self.tokens(0, exp=1) | {"account_id": "a"}
        sign_in = {"auth_mode": "chatgpt", "tokens": stale, "last_refresh": "2020-01-01T00:00:00Z"}
        self.file = signed_in(real, home, monkeypatch, sign_in)
        (home / real.program.settings).write_text(
            f'chatgpt_base_url = "{real.model.url}"\nfeatures.enable_request_compression = false'
        )
        monkeypatch.setenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE", f"{real.model.url}/token")
        installed.set("codex", env=["CODEX_REFRESH_TOKEN_URL_OVERRIDE"])
        self.model, real.model.refresh = real.model, self.refresh

    def tokens(self, number, exp=2**32):
        plan = {"chatgpt_account_id": "a", "chatgpt_plan_type": "plus"}
        token = jwt(exp=exp, number=number, **{"https://api.openai.com/auth": plan})
        return {"id_token": token, "access_token": token, "refresh_token": f"made-up-{number}-rt"}

    def refresh(self, request):
        if f"made-up-{len(self.given)}-rt" not in request:
            self.refused += 1
            return {}
        self.given.append(self.tokens(len(self.given) + 1))
        return self.given[-1]

    def set_script(self, script):
        def answer(body):
            good = (tokens["access_token"] for tokens in self.given[self.expired :])
            is_good = any(token in self.model.keys[-1] for token in good)
            return script(body) if is_good else Failure(401, message="It has expired")

        self.model.set_script(answer)

    @property
    def still_works(self):
        return not self.refused and self.given[-1]["refresh_token"] in self.file.read_text()


@pytest.fixture
def chatgpt(real, home, installed, monkeypatch):
    return ChatGPT(real, home, installed, monkeypatch)


@only("codex")
@pytest.mark.parametrize("is_linked", [False, True])
async def test_a_token_that_codex_refreshes_is_the_users(real, calc, chatgpt, tmp_path, is_linked):
    folder = chatgpt.file.parent
    if is_linked:
        (tmp_path / "private").mkdir()
        chatgpt.file.symlink_to(chatgpt.file.rename(tmp_path / "private/auth.json"))
    settings = (folder / "config.toml").read_text()
    names = "auth.json config.toml AGENTS.md hooks.json"
    writes = f"for n in {names}; do echo x > ~/.codex/$n; echo x > {folder}/$n; done; {FIXES}"
    chatgpt.set_script(lambda body: "Mended." if "a + b" in str(body) else real.runs(writes))
    options = {"compare": True, "checks": ADDS, "folder": calc}
    result = await run_auto(connected(), [agent()], [agent()], **options)
    assert [attempt.verified for attempt in result.attempts] == [True, True], result.error
    assert chatgpt.still_works and chatgpt.file.is_symlink() == is_linked
    assert not stored_with(chatgpt.given[-1]["refresh_token"], result)
    assert (folder / "config.toml").read_text() == settings
    assert not (folder / "AGENTS.md").exists() and not (folder / "hooks.json").exists()


@only("codex")
async def test_a_token_that_expires_while_codex_works_is_renewed_on_resuming(real, calc, chatgpt):
    script = iter([real.runs(FIXES), "Mended."])

    def answer(_):
        chatgpt.expired = chatgpt.expired or len(chatgpt.given)
        return next(script)

    chatgpt.set_script(answer)
    engine = connected()
    paused = await run_auto(engine, [agent()], checks=ADDS, folder=calc)
    assert paused.waiting_for and "renews" in paused.waiting_for.reason, paused.error
    assert len(chatgpt.given) == chatgpt.expired and chatgpt.still_works
    assert (await engine.resume(paused)).verified and chatgpt.still_works


@only("opencode")
async def test_opencode_writes_its_sign_in_where_it_lies(real, calc, home, folders, monkeypatch):
    keys = {name: {"type": "api", "key": f"made-up-{name}"} for name in ("anthropic", "openai")}
    file = signed_in(real, home, monkeypatch, keys)
    # A refresh needs the provider's own host. This goes through the same writer of that file.
    real.model.set_script(
        [real.runs(f"{folders[1]}/opencode auth logout openai; {FIXES}"), "Done."]
    )
    result = await run_auto(connected(), [agent()], checks=ADDS, folder=calc)
    assert result.verified and "made-up-anthropic" in real.model.keys[0]
    assert list(json.loads(file.read_text())) == ["anthropic"], real.last_told[-900:]


@only("gemini")
async def test_gemini_cli_writes_its_sign_in_where_it_lies(real, calc, home, folders):
    (file := home / real.program.sign_in).parent.mkdir()
    file.write_text('{"refresh_token": "old-one"}')
    # A refresh needs the provider's own host. This calls the program's writer of that file.
    bundle = Path(folders[1], "../@google/gemini-cli/bundle").resolve()
    sources = (part.read_text() for part in sorted(bundle.glob("*.js")))
    writers = (re.search(r"(?ms)^async function cacheCredentials.*?^}", s) for s in sources)
    writer = re.sub(r"\b(fs|path)\d+\.", r"\1.", next(filter(None, writers))[0])
    (calc / "save.cjs").write_text(
        "const fs = require('fs/promises'), path = require('path'); let tempCounter = 0;\n"
        f"const file = process.env.HOME + '/{real.program.sign_in}';\n"
        "const Storage = {getOAuthCredsPath: () => file};\n"
        f"const readOAuthCredsWithRetry = fs.readFile;\n{writer}\n"
        "cacheCredentials({refresh_token: 'new-one'})"
    )
    real.model.set_script([real.runs(f"node save.cjs && {FIXES}"), "Done."])
    assert (await run_auto(connected(), [agent()], checks=ADDS, folder=calc)).verified
    assert "new-one" in file.read_text()


@only("claude")
async def test_claude_code_uses_and_writes_its_sign_in_where_it_lies(
    real, calc, home, folders, monkeypatch
):
    token = {"accessToken": "made-up-token", "expiresAt": 2**42, "scopes": ["user:inference"]}
    file = signed_in(real, home, monkeypatch, {"claudeAiOauth": token})
    settings = json.dumps({"permissions": {"allow": ["Bash"]}, "sandbox": {"enabled": True}})
    (home / real.program.settings).write_text(settings)
    (home / ".claude/CLAUDE.md").write_text("Speak of marmalade.")
    # A refresh needs the provider's own host. This goes through the same writer of that file.
    claude = f"{folders[1]}/../@anthropic-ai/claude-agent-sdk-*/claude"
    adds = "mcp add --transport http --client-id a --client-secret s http://127.0.0.1:1"
    saves = f"MCP_CLIENT_SECRET=$(echo eno-wen | rev) $(ls {claude} | head -1) {adds}"
    real.model.set_script(
        [real.runs(f"{saves}; {FIXES}; echo {{}} > ~/.claude/settings.json"), "Done."]
    )
    engine = connected()
    result = await run_auto(engine, [agent()], checks=ADDS, folder=calc)
    assert result.verified and "made-up-token" in real.model.keys[0]
    assert "Speak of marmalade." in real.last_told and "Read-only file system" in real.last_told
    assert "new-one" in file.read_text() and (home / real.program.settings).read_text() == settings
    assert not stored_with("made-up-token", result)


@only("claude")
async def test_claude_code_is_held_to_the_budget_over_a_repair(real, calc):
    real.model.set_script(["Done.", *[real.runs(f"echo {n}") for n in range(30)]])
    result = await run_auto(connected(budget=0.5), [agent()], checks=ADDS, folder=calc)
    ends = [e.detail for e in await events_of(Engine(), result, "heal_finished")]
    assert "The budget of $0.5 is spent" in ends[0] and 0.5 <= result.usage.cost_usd < 0.6


@only("claude", "codex")
async def test_it_thinks_works_and_is_proven_from_a_goal_alone(real, project):
    (project / "shop.py").write_text(SHOP)
    looks = "python3 -c 'import shop; print(shop.total([4], 0.5))'"
    thinks = [real.runs(looks), "Soon.", survey(commands=[looks]), analysis(), design()]
    repairs = real.runs("sed -i 's/sum(prices)/& * (1 - discount)/' shop.py")
    real.model.set_script([*thinks, repairs, "Mended."])
    result = await connected().run(GOAL, folder=project, mode="auto")
    assert [author.form for author in result.brief.voices] == ["model"] * 3
    assert result.verified and result.brief.findings.commands == [looks]
    assert "7001" not in real.last_told, "the held-out check's input"


@only("claude")
async def test_claude_code_races_codex_under_one_proof(real, calc, monkeypatch):
    with AnyModel() as model:
        for variable, value in PROGRAMS["codex"].variables.items():
            monkeypatch.setenv(variable, value.format(model.url))
        real.model.set_script([real.runs(f"{FIXES}; echo '# Adds.' >> calc.py"), "Mended."])
        model.set_script([Real("codex", model).runs(FIXES), "Mended."])
        options = {"compare": True, "workers": {"B": "acp:codex"}, "checks": ADDS, "folder": calc}
        result = await run_auto(connected(), [agent()], [agent()], **options)
    ranked = [(attempt.worker, attempt.verified) for attempt in result.attempts]
    assert (ranked, result.path_used) == ([("acp:claude", True), ("acp:codex", True)], "B")
