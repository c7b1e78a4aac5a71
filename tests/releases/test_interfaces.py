"""Every name, flag and route of a release is still there, and asks for nothing more."""

import copy
import json
import re
import subprocess

import pytest
import yaml

from tests.releases.history import BROKEN_ON_PURPOSE, ROOT
from tests.releases.installation import differences

pytestmark = pytest.mark.long

_OPENAPI = """
import json, django
django.setup()
from django.urls import resolve
print(json.dumps(resolve("/api/openapi.json").func.keywords["api"].get_openapi_schema()))
"""


def broken(old, new):
    gone = [line for line in differences(old, new) if "was 'required', and is 'opt" not in line]
    return gone + list(newly_required(old, new))


def newly_required(old, new, place=""):
    for key, value in new.items():
        if key not in old:
            if "required" in (value, isinstance(value, dict) and value.get("takes", {}).get("it")):
                yield f"{place} {key} is new, and required"
        elif isinstance(value, dict) and isinstance(old[key], dict):
            yield from newly_required(old[key], value, f"{place} {key}")


def test_names_commands_and_flags(release, released, today, tmp_path):
    old, new = (each.at(tmp_path / "home").program("interface") for each in (released, today))
    assert old["python"]["Engine"]["members"]["run"]["takes"]["folder"] == "optional"
    assert "--cron" in old["xyglue"]["schedule"]["add"]
    # The promise is of what the manual shows.
    fenced = [example.text for example in release.examples if example.language == "python"]
    prose = re.sub(r"^```.*?^```", "", "\n".join(release.manual.values()), flags=re.M | re.S)
    shown = set(re.findall(r"\w+", " ".join(fenced + re.findall(r"`([^`]+)`", prose))))
    for name, thing in old["python"].items():
        members = thing.get("members", {})
        for hidden in members.keys() - shown:
            del members[hidden]
        # XYGLUE makes these, and a program only reads them.
        if name in ("Session", "Reply", "SessionEvent", "Question"):
            old["python"][name] = {"members": members}
            new["python"][name] = {"members": new["python"][name]["members"]}
    assert broken(old, new) == []


def routes_in(schema):
    """Each operation with what it takes and the fields that it answers with."""

    def fields(node, given, within=()):
        if reference := node.get("$ref"):
            named = schema["components"]["schemas"][reference.rpartition("/")[2]]
            return {} if reference in within else fields(named, given, (*within, reference))
        found = {}
        for part in [*node.get("anyOf", ()), *node.get("allOf", ()), node.get("items")]:
            found |= fields(part, given, within) if part else {}
        for name, field in node.get("properties", {}).items():
            found[name] = fields(field, given, within)
            if given:
                is_required = name in node.get("required", ())
                found[name]["takes"] = {"it": "required" if is_required else "optional"}
        if given:
            found |= {f"={choice}": True for choice in node.get("enum", ())}
        return found

    def body(message, given):
        return fields(
            message.get("content", {}).get("application/json", {}).get("schema", {}), given
        )

    return {
        re.sub(r"{\w+}", "ID", f"{method} {path}"): {
            "query": {
                each["name"]: "required" if each["required"] else "optional"
                for each in operation["parameters"]
                if each["in"] == "query"
            },
            "body": body(operation.get("requestBody", {}), given=True),
            "answers": {
                status: body(response, given=False)
                for status, response in operation["responses"].items()
                if status < "300"
            },
        }
        for path, operations in schema["paths"].items()
        for method, operation in operations.items()
    }


def names_in(schema):
    """What a generated client is made of: operations, and schemas with their fields' types."""
    schemas = schema["components"]["schemas"]

    def shape(node):
        if name := node.get("$ref", "").rpartition("/")[2]:
            return {name: True} if "properties" in schemas[name] else shape(schemas[name])
        choices = [node["const"]] if "const" in node else node.get("enum", ())
        found = {word: True for word in (node.get("type"), *(f"={c}" for c in choices)) if word}
        for part in [*node.get("anyOf", ()), *node.get("oneOf", ()), *node.get("allOf", ())]:
            found |= shape(part)
        for key in ("items", "additionalProperties"):
            found |= {key: shape(node[key])} if isinstance(node.get(key), dict) else {}
        return found | {f".{name}": shape(f) for name, f in node.get("properties", {}).items()}

    operations = {
        re.sub(r"{\w+}", "ID", f"{method} {path}"): operation["operationId"]
        for path, methods in schema["paths"].items()
        for method, operation in methods.items()
    }
    return {"operations": operations, "schemas": {n: shape(s) for n, s in schemas.items()}}


def names_lost(old, new):
    lost = differences(names_in(old), names_in(new))
    return [line for line in lost if not re.match("|".join(BROKEN_ON_PURPOSE), line)]


@pytest.fixture(scope="module")
def openapi(released, today, tmp_path_factory):
    """The release's schema, and today's."""
    home, settings = tmp_path_factory.mktemp("api") / "home", "xyglue_site.settings.web"
    users = (each.at(home, DJANGO_SETTINGS_MODULE=settings) for each in (released, today))
    return [json.loads(user.python("-c", _OPENAPI)) for user in users]


def test_routes_and_their_fields(openapi):
    old, new = map(routes_in, openapi)
    assert "goal" in old["post /api/runs"]["body"]
    assert "verified" in old["get /api/runs/ID"]["answers"]["200"]
    assert broken(old, new) == []


def test_the_names_and_types_in_the_schema(openapi):
    assert names_lost(*openapi) == []


def test_a_lost_name_or_type_is_noticed(openapi):
    old, new = openapi[0], copy.deepcopy(openapi[1])
    schemas = new["components"]["schemas"]
    del schemas["Notice"]["properties"]["text"]
    schemas["Check"]["properties"]["run"]["type"] = "integer"
    new["paths"]["/api/runs"]["post"]["operationId"] = "begin"
    renamed = json.loads(re.sub(r'(?<=["/])Benchmark"', 'Target"', json.dumps(new)))
    lost = "\n".join(names_lost(old, renamed))
    for line in ("Notice .text is", "Check .run string is", "is 'begin'", "schemas Benchmark is"):
        assert line in lost


def test_the_tools_that_another_agent_is_served(release, released, today, tmp_path):
    [server] = [
        entry
        for example in release.examples
        if example.language == "json"
        for entry in json.loads(example.text).get("mcpServers", {}).values()
        if entry.get("command") == "xyglue"
    ]
    [settings] = [e.text for e in release.examples if e.language == "toml" and "[mcp]" in e.text]
    (tmp_path / "home").mkdir()
    (tmp_path / "home/config.toml").write_text(settings)
    client = {"name": "test", "version": "1"}
    opening = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}

    def tools(installation):
        with subprocess.Popen(
            [installation.bin / server["command"], *server["args"]],
            env=installation.at(tmp_path / "home").environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:

            def send(method, **fields):
                message = {"jsonrpc": "2.0", "method": method, **fields}
                print(json.dumps(message), file=process.stdin, flush=True)
                return "id" in fields and json.loads(process.stdout.readline())["result"]

            send("initialize", id=1, params=opening)
            send("notifications/initialized")
            listed = send("tools/list", id=2)["tools"]
            process.stdin.close()
        return {
            tool["name"]: {
                name: "required" if name in tool["inputSchema"].get("required", ()) else "optional"
                for name in tool["inputSchema"]["properties"]
            }
            for tool in listed
        }

    old = tools(released)
    assert {"request_brief", "approve_run"} <= old.keys()
    assert broken(old, tools(today)) == []


def test_the_inputs_of_the_action(release):
    def inputs(text):
        given = yaml.safe_load(text)["inputs"].items()
        return {name: "required" if each.get("required") else "optional" for name, each in given}

    old = inputs(release.files("action.yml")["action.yml"])
    assert broken(old, inputs((ROOT / "action.yml").read_text())) == []
