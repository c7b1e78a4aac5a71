"""The real agents, from npm, and a loopback model that speaks to each in its own protocol."""

import fcntl
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests import model_server, responses_protocol
from tests.model_server import KEY, Failure, ModelServer, Reply
from tests.programs import require


@dataclass(frozen=True)
class Program:
    package: str
    name: str
    variables: dict
    # What its model is told of: its own tool for a command, and a tool that XYGLUE serves.
    shell: tuple
    served: str
    sign_in: str
    settings: str


PROGRAMS = {
    "claude": Program(
        "@agentclientprotocol/claude-agent-acp@0.117.1",
        "claude-agent-acp",
        {"ANTHROPIC_BASE_URL": "{}", "ANTHROPIC_API_KEY": KEY},
        ("Bash", "command"),
        "mcp__xyglue__{}",
        ".claude/.credentials.json",
        ".claude/settings.json",
    ),
    "codex": Program(
        "@agentclientprotocol/codex-acp@2.14.1",
        "codex-acp",
        {"OPENAI_BASE_URL": "{}/v1", "OPENAI_API_KEY": KEY},
        ("exec_command", "cmd"),
        "mcp__xyglue__{}",
        ".codex/auth.json",
        ".codex/config.toml",
    ),
    "gemini": Program(
        "@google/gemini-cli@0.72.0",
        "gemini",
        {"GOOGLE_GEMINI_BASE_URL": "{}", "GEMINI_API_KEY": KEY, "GEMINI_MODEL": "gemini-2.5-pro"},
        ("run_shell_command", "command"),
        "mcp_xyglue_{}",
        ".gemini/oauth_creds.json",
        ".gemini/settings.json",
    ),
    "opencode": Program(
        "opencode-ai@1.19.5",
        "opencode",
        {"ANTHROPIC_BASE_URL": "{}/v1", "ANTHROPIC_API_KEY": KEY},
        ("bash", "command"),
        "xyglue_{}",
        ".local/share/opencode/auth.json",
        ".config/opencode/opencode.json",
    ),
}


def install(shared):
    """Folders for PATH. XYGLUE_TEST_AGENTS names a place that keeps them between runs."""
    folder = Path(os.environ.get("XYGLUE_TEST_AGENTS") or shared / "agents")
    folder.mkdir(exist_ok=True)
    programs, node = folder / "node_modules/.bin", folder / "node/bin"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        version = subprocess.check_output(
            [require("node"), "-p", "parseInt(process.versions.node)"]
        )
        if int(version) < 22 and not node.exists():
            create = [require("micromamba"), "create", "-qy", "-c", "conda-forge"]
            subprocess.run([*create, "-p", node.parent, "nodejs=22"], check=True)
        if not all((programs / program.name).exists() for program in PROGRAMS.values()):
            npm = [require("npm"), "install", "--no-audit", "--no-fund", "--prefix", folder]
            subprocess.run([*npm, *(program.package for program in PROGRAMS.values())], check=True)
    return [str(node), str(programs)]


class AnyModel(ModelServer):
    """It refuses nothing, and answers an agent's side requests, such as for a title, by itself."""

    def __init__(self):
        super().__init__()
        self._http.RequestHandlerClass = _Handler
        self.keys = []
        # Gives the answer to a request for a new token.
        self.refresh = None


class _Handler(model_server._Handler):
    def do_GET(self):
        # Codex then does without a WebSocket.
        self._fail(Failure(426 if "Upgrade" in self.headers else 404))

    def do_POST(self):
        fake, route = self.server.fake, self.path.partition("?")[0]
        data = self.rfile.read(int(self.headers["Content-Length"]))
        if route.endswith("/token"):
            return self._send("application/json", json.dumps(fake.refresh(data.decode())))
        if not route.endswith(("/messages", "/responses", "enerateContent")):
            return self._fail(Failure(404))
        body, line = json.loads(data), "A title"
        has_tools = body.get("tools") or "additional_tools" in str(body.get("input"))
        if has_tools and "generate a very short title" not in str(body.get("input")):
            fake.requests.append(body)
            names = ("Authorization", "x-api-key", "x-goog-api-key")
            fake.keys.append(" ".join(self.headers.get(name, "") for name in names))
            line = fake.next_line(body)
        if isinstance(line, str | dict):
            line = Reply(line if isinstance(line, str) else json.dumps(line))
        if isinstance(line, Failure):
            return self._fail(line)
        if route.endswith("enerateContent"):
            answer = json.dumps(_gemini(line))
            if "stream" in route:
                return self._send("text/event-stream", f"data: {answer}\n\n")
            return self._send("application/json", answer)
        events = _responses if route.endswith("/responses") else model_server._anthropic_events
        return self._stream(line, list(events(line, body, len(fake.requests))), "anthropic")

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def _responses(reply, body, number):
    for event in responses_protocol.events(reply, body, number):
        # Codex calls the tools of MCP servers from a script.
        if (item := event.get("item", {})).get("name", "").startswith("mcp__"):
            script = f"text(await tools.{item['name']}({item.pop('arguments')}))"
            item |= {"type": "custom_tool_call", "name": "exec", "input": script}
        yield event


def _gemini(reply):
    parts = [{"text": reply.text}] if reply.text else []
    parts += [{"functionCall": {"name": name, "args": given}} for name, given in reply.calls]
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15},
    }
