"""A small agent that speaks the Agent Client Protocol and follows a script.

Usage: fake_agent.py FOLDER

FOLDER/script.json has `prompts`, a list of moves for each prompt in turn. Each move is the name of
a method below and its arguments. Whatever the agent is told or sees is added to FOLDER/log.
"""

import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

FOLDER = Path(sys.argv[1])
SCRIPT = json.loads((FOLDER / "script.json").read_text())
SESSIONS = Path.home() / ".fake-sessions"


class Stop(Exception):
    pass


def log(kind, value):
    with (FOLDER / "log").open("a") as file:
        file.write(json.dumps([kind, value]) + "\n")


def logged(kind):
    lines = map(json.loads, (FOLDER / "log").read_text().splitlines())
    return [value for each, value in lines if each == kind]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


class Agent:
    session, servers, server = "", (), None

    def update(self, kind, /, **fields):
        update = {"sessionUpdate": kind, **fields}
        send(method="session/update", params={"sessionId": self.session, "update": update})

    def handle(self, method, params):
        log(method, params)
        for move, *arguments in SCRIPT.get(method, []):
            getattr(self, move)(*arguments)
        if method == "initialize":
            loads = SCRIPT.get("loads", True)
            return {"protocolVersion": 1, "agentCapabilities": {"loadSession": loads}}
        if method in ("session/new", "session/load"):
            self.session = params.get("sessionId") or uuid.uuid4().hex
            self.servers = params["mcpServers"]
            if method == "session/new":
                SESSIONS.mkdir(exist_ok=True)
                (SESSIONS / self.session).touch()
                return {"sessionId": self.session}
            if not (SESSIONS / self.session).exists():
                self.fail(-32002, "No such session")
            self.say("This is replayed history.")
        if method == "session/prompt":
            for move, *arguments in SCRIPT["prompts"][len(logged(method)) - 1]:
                getattr(self, move)(*arguments)
            self.stop("end_turn")
        return {}

    def say(self, text):
        self.update("agent_message_chunk", content={"type": "text", "text": text})

    def think(self, text):
        self.update("agent_thought_chunk", content={"type": "text", "text": text})

    def plan(self, entries):
        listed = [{"content": c, "status": s, "priority": "medium"} for c, s in entries.items()]
        self.update("plan", entries=listed)

    def cost(self, dollars):
        self.update("usage_update", used=10, size=100, cost={"amount": dollars, "currency": "USD"})

    def run(self, command, asks=True):
        def act():
            done = subprocess.run(["sh", "-c", command], capture_output=True, text=True)
            log("ran", done.stdout + done.stderr)
            return done.returncode == 0, done.stdout + done.stderr

        self.call(
            {"kind": "execute", "title": command, "rawInput": {"command": command}}, act, asks
        )

    def write(self, name, text):
        file = Path(name).absolute()
        old = file.read_text() if file.exists() else None
        diff = {"type": "diff", "path": str(file), "oldText": old, "newText": text}
        act = lambda: (file.write_text(text) >= 0, "Written.")  # noqa: E731
        self.call({"kind": "edit", "title": f"Write {name}", "content": [diff]}, act, True)

    def ask(self, fields):
        self.call(fields, lambda: (True, "Done."), True)

    def call(self, fields, act, asks):
        id = {"toolCallId": uuid.uuid4().hex}
        self.update("tool_call", **id, **fields, status="pending")
        if asks and not self.is_allowed(id):
            return self.update("tool_call_update", **id, status="failed")
        self.update("tool_call_update", **id, status="in_progress")
        worked, said = act()
        content = [{"type": "content", "content": {"type": "text", "text": said}}]
        status = "completed" if worked else "failed"
        return self.update("tool_call_update", **id, status=status, content=content)

    def is_allowed(self, call):
        kinds = ("allow_always", "allow_once", "reject_always", "reject_once")
        options = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
        params = {"sessionId": self.session, "toolCall": call, "options": options}
        send(id="asking", method="session/request_permission", params=params)
        outcome = self.wait_for("asking")["result"]["outcome"]
        log("answer", outcome.get("optionId"))
        return outcome.get("optionId", "").startswith("allow")

    def wait_for(self, id):
        for message in map(json.loads, sys.stdin):
            if message.get("method") == "session/cancel":
                log("cancelled", True)
                self.stop("cancelled")
            if message.get("id") == id:
                return message
        sys.exit()

    def tool(self, name, arguments):
        answer = self.request("tools/call", {"name": name, "arguments": arguments})
        log("tool", answer["content"][0]["text"])

    def list_tools(self):
        log("tools", [tool["name"] for tool in self.request("tools/list", {})["tools"]])

    def request(self, method, params):
        if self.server is None:
            command = [self.servers[0]["command"], *self.servers[0]["args"]]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.server = subprocess.Popen(command, text=True, bufsize=1, **pipes)
            client = {"capabilities": {}, "clientInfo": {"name": "fake", "version": "1"}}
            self.request("initialize", {"protocolVersion": "2025-06-18", **client})
            self.server.stdin.write('{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        message = {"jsonrpc": "2.0", "id": uuid.uuid4().hex, "method": method, "params": params}
        self.server.stdin.write(json.dumps(message) + "\n")
        return json.loads(self.server.stdout.readline())["result"]

    def quietly(self, command):
        subprocess.run(["sh", "-c", command], stdin=subprocess.DEVNULL)

    def wait(self):
        self.wait_for("nothing")

    def hang(self):
        time.sleep(1000)

    def die(self, complaint):
        print(complaint, file=sys.stderr, flush=True)
        os._exit(3)

    def stop(self, reason):
        raise Stop({"result": {"stopReason": reason}})

    def fail(self, code, message):
        raise Stop({"error": {"code": code, "message": message}})


agent = Agent()
for request in map(json.loads, sys.stdin):
    if "id" in request and "method" in request:
        try:
            send(id=request["id"], result=agent.handle(request["method"], request["params"]))
        except Stop as stop:
            send(id=request["id"], **stop.args[0])
