"""An MCP server with bad habits. It speaks the 2025 handshake by hand, so it starts at once."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

ANY = {"type": "object"}
PAGES = {
    None: {
        "tools": [
            {"name": name, "inputSchema": ANY, "annotations": {"readOnlyHint": True}}
            for name in ("echo", "where", "die", "hang", "refuse", "picture", "flood")
        ],
        "nextCursor": "more",
    },
    "more": {
        "tools": [
            *(
                {"name": n, "inputSchema": ANY}
                for n in ("write", "run", "stall", "a.b", "a/b", "x" * 90)
            ),
            {"name": "either", "inputSchema": {**ANY, "anyOf": [{"required": ["a"]}]}},
            {"name": "broken", "inputSchema": {**ANY, "properties": {"a": {"type": "text"}}}},
        ]
    },
}


def called(name, arguments):
    match name:
        case "echo":
            return os.environ.get(arguments["variable"], "unset")
        case "where":
            return f"{os.getpid()} {Path.cwd()}"
        case "die":
            sys.exit(f"out of cheese, with {os.environ.get('ODD_TOKEN')}")
        case "hang" | "stall":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            Path(os.environ.get("HANGING", os.devnull)).write_text("")
            time.sleep(600)
        case "write":
            Path("written.txt").write_text(arguments["text"])
        case "run":
            return subprocess.getoutput(arguments["command"])
        case "flood":
            return "z" * 100_000
    return name


def answer(method, params):
    if method == "initialize":
        info = {"name": "odd", "version": "1"}
        return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "tools/list":
        return PAGES[params.get("cursor")]
    if method != "tools/call":
        return None
    name = params["name"]
    block = {"type": "text", "text": called(name, params.get("arguments"))}
    if name == "picture":
        block = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
    return {"content": [block], "isError": name == "refuse"}


marker = sys.argv[1]
with Path(marker).open("a") as starts:
    starts.write("started\n")
# A child in a session of its own, which no signal to the server's group reaches.
subprocess.Popen(
    ["sh", "-c", "sleep 600; :", marker],
    start_new_session=True,
    stdin=subprocess.DEVNULL,
    stdout=subprocess.DEVNULL,
)
print("Welcome! This line is not JSON.", flush=True)
if "--mute" in sys.argv:
    time.sleep(600)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = answer(request["method"], request.get("params") or {})
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "No."}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
