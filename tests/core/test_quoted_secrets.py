"""No error about bad input repeats a secret, wherever it was put."""

import json
import traceback
from dataclasses import replace

import pytest

from xyglue import Agent, Engine
from xyglue.mcp_server.server import McpSettings
from xyglue_apps.automation.assistant.remote import RemoteChannel
from xyglue_apps.automation.assistant.settings import AssistantConfig, TelegramConfig
from xyglue_core.config import SECTIONS, EngineConfig, load_config, load_section, load_tables
from xyglue_core.errors import InputError, SetupError
from xyglue_core.mcp.config import ServerDefinition, parse_servers
from xyglue_core.models.endpoint import Endpoint
from xyglue_core.models.installed_agents import _AgentTable, find_agent
from xyglue_core.server_config import ServerConfig

# In no known format, so that only its place could give it away.
CORE = "Zq81x9Lp77aB"
SECRET = f"v9{CORE}#Qz4"
TOKEN = f"sk-proj-{CORE * 8}"
FORMS = {"server": ServerConfig, "assistant": AssistantConfig, "telegram": TelegramConfig}
FORMS |= {"mcp": McpSettings, "acp": _AgentTable}
SHAPES = [SECRET, [SECRET], [[SECRET]], {"key": SECRET}, {"a": {"input": SECRET}}, {TOKEN: []}]
SHAPES += [f"https://ada:{CORE}@example.com/a path", f"ada:{CORE}@example.com"]


def refusal(act, *arguments, **keywords):
    """All that a traceback would show, or nothing if the input was taken."""
    try:
        act(*arguments, **keywords)
    except (ValueError, SetupError) as error:
        return "".join(traceback.format_exception(error)) + repr(error)
    return ""


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}" = {toml(item)}' for key, item in value.items()) + "}"
    return json.dumps(value)


@pytest.mark.parametrize("section", ["", *SECTIONS])
def test_no_setting_of_config_toml_quotes_one(tmp_path, section):
    def said(text):
        (tmp_path / "config.toml").write_text(text)
        if section == "acp":
            return refusal(load_tables, tmp_path, section, FORMS[section])
        if section:
            return refusal(load_section, tmp_path, section, FORMS[section])
        return refusal(load_config, tmp_path)

    names = (FORMS[section] if section else EngineConfig).model_fields
    table = "acp.mine" if section == "acp" else section
    places = [f"{table}.{name}" for name in names] + [section] if section else names
    errors = [said(f"{place} = {toml(shape)}") for place in places for shape in SHAPES]
    assert any(errors) and [error for error in errors if CORE in error] == []


@pytest.mark.parametrize("make", [Engine, Agent, EngineConfig])
def test_no_keyword_quotes_one(make):
    shapes = [*SHAPES, SECRET.encode(), {SECRET}]
    if make is EngineConfig:
        # Pydantic's own report names the keys of a mapping.
        shapes.remove({TOKEN: []})
    errors = [refusal(make, **{n: shape}) for n in EngineConfig.model_fields for shape in shapes]
    assert any(errors) and [error for error in errors if CORE in error] == []


@pytest.mark.parametrize(
    "text",
    [
        f"api_key = {TOKEN}",
        f'api_key = "{SECRET}',
        f"{TOKEN} = true",
        f"[{TOKEN}]\n[{TOKEN}]",
        f"a = {{ {TOKEN} = 1, {TOKEN} = 2 }}",
        "a = " + "[" * 5000,
    ],
    ids=range(6),
)
def test_broken_toml_quotes_none(tmp_path, text):
    (tmp_path / "config.toml").write_text(text)
    said = refusal(load_config, tmp_path)
    assert "config.toml: " in said and CORE not in said


def test_no_entry_of_an_mcp_list_quotes_one():
    def use(entry):
        for server in parse_servers(json.dumps({"mcpServers": {"a": entry}}).encode(), "").values():
            assert server.may_hold_a_secret in (True, False)
            server.expanded()

    entries = [
        {"command": "a", name: shape} for name in ServerDefinition.model_fields for shape in SHAPES
    ]
    entries += [*SHAPES, {"url": f"https://ada:{CORE}\N{FULLWIDTH NUMBER SIGN}@example.com"}]
    errors = [refusal(use, entry) for entry in entries]
    assert any(errors) and [error for error in errors if CORE in error] == []


@pytest.mark.parametrize(
    "message",
    [
        f"not {TOKEN!r:.30}",
        f"not 123456789:AA{CORE}",
        f"postgres://ada:{CORE}/x@db.example.com/a cannot be reached",
        f"https://example.com/a?b=c&access_token={CORE} is wrong",
        f"there is no program 'API_KEY={CORE}'",
        f"not {CORE * 9!r:.60}",
    ],
    ids=range(6),
)
def test_any_message_loses_cut_tokens_passwords_and_the_machines_secrets(monkeypatch, message):
    monkeypatch.setenv("DEPLOY_TOKEN", CORE * 9)
    errors = [InputError(message), SetupError(message), Endpoint("a", "b").error("server", message)]
    assert CORE not in repr(errors)


@pytest.mark.parametrize(
    ("model", "said"),
    [(f"acp:{CORE}", "no agent of that name."), (f"{CORE}:model", "no provider of that name.")],
)
def test_a_name_that_may_be_a_secret_leaves_a_sentence(model, said):
    with pytest.raises(InputError, match=said):
        Engine(model=model)


def test_a_missing_agents_program_is_named_unless_the_user_wrote_what_may_be_a_secret():
    claude = find_agent("acp:claude")
    assert "no program 'claude-agent-acp'. Install" in claude.why_missing
    assert "no program of that name." in replace(claude, command=[SECRET]).why_missing


def test_a_bad_address_is_refused_without_its_password():
    said = refusal(RemoteChannel, f"https://ada:{CORE * 12}@example.com:port", "")
    assert "should be an address" in said and CORE not in said


def test_an_ordinary_slip_is_still_quoted_and_an_ordinary_message_is_whole():
    assert "not 'atuo'" in refusal(Engine, mode="atuo")
    assert "not -3" in refusal(Engine, budget=-3)
    assert "api_key: should be a valid string, not a list" in refusal(Engine, ["short"])
    plain = "npm_config_cache=/tmp/a, task-runner-2024, http://127.0.0.1:8000/a, ssh://git@host/a"
    assert str(InputError(plain)) == plain


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_config_toml_is_read_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "config.toml").write_text('[agents]\r\nscout = "Zoë"\r\n', encoding)
    assert load_config(tmp_path).agents.scout == "Zoë"
