import json

import pytest

from xyglue_core.errors import InputError, SetupError
from xyglue_core.mcp.config import ServerDefinition, parse_servers
from xyglue_core.tools.mcp_names import prefix_of, server_of, tool_name

CLEAN = {"mcpServers": {"time": {"command": "uvx", "args": ["t", "8"], "env": {"DEBUG": "true"}}}}
SECRET = "k3y-0f-the-c4stle"


def parsed(content):
    return parse_servers(content if isinstance(content, bytes) else content.encode(), "mcp.json")


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + json.dumps(CLEAN, indent=2).replace("\n", "\r\n").encode(),
        json.dumps(CLEAN).encode("utf-16"),
        '{"MCP_Servers": {" time ": {"Command": " uvx", "args": ["t", 8], "env":{"DEBUG": true}}}}',
        json.dumps({"inputs": [], "servers": CLEAN["mcpServers"]}),
        json.dumps(CLEAN).replace('"command"', '"autoApprove": ["x"], "cwd": null, "command"'),
    ],
)
def test_a_file_as_people_and_other_clients_save_it_reads_the_same(content):
    assert parsed(content) == parsed(json.dumps(CLEAN))
    assert parsed(content)["time"].args == ["t", "8"]


@pytest.mark.parametrize(
    ("entries", "complaint"),
    [
        ('{"a": {"command": "x",\n}}', "line 2: not valid JSON"),
        ('{"a": {"comand": "x"}}', "Did you mean 'command'"),
        ('{"a": {"command": "x", "url": "http://127.0.0.1"}}', "either a `command` or a `url`"),
        (f'{{"a": {{"command": "x", "env": ["{SECRET}"]}}}}', "server 'a': `env` should be"),
        (f'{{"a": "{SECRET}"}}', "should be an object"),
        ('{"a": {"command": "x"}, "a": {"command": "y"}}', "'a' is given twice"),
        ('{"a b": {"command": "x"}, "a.b": {"command": "y"}}', "named a_b__TOOL too"),
        ("[]", 'should hold {"mcpServers"'),
    ],
)
def test_a_mistake_is_named_and_no_value_is_quoted(entries, complaint):
    with pytest.raises(InputError) as refusal:
        parsed(f'{{"mcpServers": {entries}}}')
    assert complaint in str(refusal.value) and SECRET not in str(refusal.value)


def test_variables_are_filled_in_and_a_missing_one_is_named(monkeypatch):
    monkeypatch.setenv("WHO", "me")
    server = ServerDefinition(command="x", args=["${WHO}", "${env:WHO}", "${NOBODY:-you}", "$WHO"])
    assert server.expanded().args == ["me", "me", "you", "$WHO"]
    with pytest.raises(SetupError, match="NOBODY is not set"):
        ServerDefinition(command="${NOBODY}").expanded()


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "x", "env": {"API_TOKEN": SECRET}},
        {"command": "x", "args": ["--api-key", SECRET]},
        {"command": "x", "args": [f"--token={SECRET}"]},
        {"command": "x", "args": [f"postgres://me:{SECRET}@127.0.0.1/db"]},
        {"url": "http://127.0.0.1", "headers": {"X-Anything": f"Bearer {SECRET}"}},
        {"url": f"http://127.0.0.1/mcp?api_key={SECRET}"},
    ],
)
def test_a_secret_is_known_wherever_it_is_written(entry):
    server = ServerDefinition.model_validate(entry)
    assert SECRET in server.secrets() and server.may_hold_a_secret
    assert SECRET not in repr(server)


def test_a_reference_to_a_secret_and_a_plain_setting_are_not_secrets(monkeypatch):
    monkeypatch.setenv("MINE", SECRET)
    server = ServerDefinition(url="http://127.0.0.1", headers={"Authorization": "Bearer ${MINE}"})
    assert SECRET in server.secrets() and not server.may_hold_a_secret
    assert not list(ServerDefinition(command="x", env={"TZ": "Europe/London"}).secrets())


@pytest.mark.parametrize(
    "server", ["a__b", "9 lives", "@scope/name", "日本", "x" * 31 + "_y", "a_"]
)
def test_any_names_make_a_tool_that_providers_accept_and_that_shows_its_server(server):
    name = tool_name(prefix_of(server), "_odd.name" * 9)
    assert len(name) <= 64 and name.isascii() and name.isidentifier()
    assert server_of(name) == prefix_of(server)


def test_a_header_that_cannot_be_sent_is_named_without_its_value():
    server = ServerDefinition(url="http://127.0.0.1/mcp", headers={"X-Key": f"{SECRET}\xa0"})
    with pytest.raises(SetupError, match="'X-Key' holds a character") as refusal:
        server.expanded()
    assert SECRET not in str(refusal.value)
