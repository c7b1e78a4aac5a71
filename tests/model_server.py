"""A loopback server that fakes a model, by Messages, Chat Completions, Responses and Ollama's API.

    with ModelServer([use("read_file", path="a.py"), "Done."]) as server:
        os.environ.update(server.env("anthropic"))

The script is a list, or a function of each `Received` request. A line is text, a dict (a structured
answer), a `Reply` or a `Failure`. A request that a real service would refuse gets a 400 and a place
in `refused`, and uses no line. Models named `gemini…` have Gemini's habits, and `gpt-5.6…` and
`gpt-6…` those of OpenAI's.
"""

import hashlib
import json
import re
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests import ollama_protocol, responses_protocol
from tests.loopback import Served

KEY = "loopback-key-0123456789"
PROVIDERS = ("anthropic", "openai", "gemini", "openrouter", "nvidia", "ollama")
GEMINI_UNSIGNED = "skip_thought_signature_validator"


@dataclass
class Reply:
    text: str = ""
    # (name, arguments): a dict, or a string to send as it is.
    calls: list = field(default_factory=list)
    # In the protocol's own words. By default it follows from `calls`.
    stop: str | None = None
    thinking: str = ""
    # Break off half-way: "drop" the connection, "end" it cleanly, or send an error of this type.
    cut: str | None = None
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reports_usage: bool = True
    delay: float = 0
    # Chat Completions deltas to send instead of the usual ones.
    deltas: list | None = None
    # Responses items to send instead of the usual ones.
    items: list | None = None
    # Changes the list of events before it is sent.
    alter: object = None


@dataclass
class Failure:
    status: int
    type: str = "api_error"
    message: str = "Something went wrong"
    retry_after: object = None
    # The whole body, where a service has a form of its own.
    body: object = None


def use(tool, /, **params):
    return Reply(calls=[(tool, params)])


@dataclass
class Received:
    """A request, with what a script wants to know of it in any protocol."""

    protocol: str
    body: dict
    key: str

    @property
    def _messages(self):
        is_responses = self.protocol == "responses"
        return responses_protocol.turns(self.body) if is_responses else self.body["messages"]

    @property
    def system(self):
        turns = [m["content"] for m in self._messages if m["role"] == "system"]
        return _text_of(self.body.get("system") or "".join(turns))

    @property
    def texts(self):
        """The text of each turn, tool results included."""
        return [_text_of(m.get("content")) for m in self._messages if m["role"] != "system"]

    @property
    def tools(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]

    @property
    def turn(self):
        """How many replies this conversation already holds."""
        return sum(message["role"] == "assistant" for message in self._messages)


class ModelServer(Served):
    def __init__(self, script=()):
        self.requests = []
        self.refused = []
        self.ollama = {"show": ollama_protocol.SHOWN, "ps": {"models": []}}
        self.set_script(script)
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.fake = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def set_script(self, script):
        lines = None if callable(script) else iter(script)
        ended = Failure(400, "invalid_request_error", "The script has ended")
        self.next_line = script if lines is None else lambda _: next(lines, ended)

    def env(self, provider="anthropic", model=None):
        """Variables that choose this provider, and point every provider at this server."""
        model = model or {"anthropic": "claude-opus-5-6", "gemini": "gemini-x"}.get(provider, "m")
        addresses = {f"{name.upper()}_BASE_URL": f"{self.url}/v1" for name in PROVIDERS}
        return addresses | {
            "ANTHROPIC_BASE_URL": self.url,
            "XYGLUE_MODEL": f"{provider}:{model}",
            f"{provider.upper()}_API_KEY": KEY,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    has_streamed = False

    def log_message(self, *_):
        pass

    def do_GET(self):
        # Tests of what can be reached count on the 501.
        told = self.server.fake.ollama.get(self.path.removeprefix("/api/"), Failure(501))
        self._fail(told if isinstance(told, Failure) else Failure(200, body=told))

    def do_POST(self):
        fake = self.server.fake
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.has_streamed:  # As llama.cpp does, with no warning.
            self.close_connection = True
            return
        route = self.path.partition("?")[0].rpartition("/")[2]
        if route == "show":
            self.do_GET()
            return
        routes = {"messages": "anthropic", "responses": "responses", "chat": "ollama"}
        protocol = routes.get(route, "openai")
        key = self.headers.get("Authorization", "").removeprefix("Bearer ")
        request = Received(protocol, body, key)
        fake.requests.append(request)
        rules, events = _PROTOCOLS[protocol]
        if objection := next(rules(body), None):
            fake.refused.append(objection)
            line = Failure(400, "invalid_request_error", objection)
        else:
            line = fake.next_line(request)
        if isinstance(line, str | dict):
            line = Reply(line if isinstance(line, str) else json.dumps(line))
        try:
            if isinstance(line, Failure):
                self._fail(line)
            else:
                time.sleep(line.delay)
                self._stream(line, list(events(line, body, len(fake.requests))), protocol)
        except ConnectionError:
            self.close_connection = True

    def _fail(self, failure):
        data = json.dumps(failure.body or _error(failure.type, failure.message)).encode()
        self.send_response(failure.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        if failure.retry_after is not None:
            self.send_header("Retry-After", str(failure.retry_after))
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, reply, events, protocol):
        if reply.alter:
            events = reply.alter(events)
        if reply.cut:
            events = events[: len(events) // 2]
            if reply.cut not in ("drop", "end"):
                events.append(_error(reply.cut, "It broke off"))
        self.has_streamed = True
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for event in events:
            is_named = protocol != "openai" and isinstance(event, dict)
            name = f"event: {event.get('type')}\n" if is_named else ""
            data = f"{name}data: {event if event == '[DONE]' else json.dumps(event)}\n\n".encode()
            if protocol == "ollama":
                data = f"{json.dumps(event, ensure_ascii=False)}\n".encode(errors="replace")
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if reply.cut == "drop":
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")


def _error(kind, message):
    return {"type": "error", "error": {"type": kind, "message": message}}


def _text_of(content):
    if isinstance(content, list):
        return "\n".join(_text_of(b.get("text") or b.get("content")) for b in content)
    return content or ""


def _halves(text):
    return [half for half in (text[: len(text) // 2], text[len(text) // 2 :]) if half]


def _arguments(given):
    return given if isinstance(given, str) else json.dumps(given)


def _tokens(value):
    return len(json.dumps(value)) // 4


def _nodes(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _nodes(child)


def _is_name(text, longest):
    return re.fullmatch(rf"[A-Za-z0-9_-]{{1,{longest}}}", text or "")


def _sign(body, before, thinking):
    signed = [body["model"], body.get("system"), body.get("tools"), body["messages"][:before]]
    return hashlib.sha256(json.dumps([signed, thinking], sort_keys=True).encode()).hexdigest()


def _anthropic_rules(body):
    for name in ("temperature", "top_p", "top_k"):
        if name in body:
            yield f"{name}: not supported by this model"
    if body.get("tool_choice", {}).get("type", "auto") not in ("auto", "none"):
        yield "tool_choice: cannot be forced"
    if body.get("thinking", {}).get("type", "adaptive") != "adaptive":
        yield "thinking.type: must be adaptive"
    names = [tool["name"] for tool in body.get("tools", [])]
    if len(set(names)) < len(names) or not all(_is_name(name, 128) for name in names):
        yield "tools: names must be unique and plain"
    yield from _schema_rules(body.get("output_config", {}).get("format", {}).get("schema"))
    turns = body["messages"]
    if not turns or turns[0]["role"] != "user" or turns[-1]["role"] != "user":
        yield "messages: must begin and end with the user"
    seen, waiting = set(), []
    for number, turn in enumerate(turns):
        content = turn["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if not blocks or any(b["type"] == "text" and not b["text"].strip() for b in blocks):
            yield f"messages.{number}: content must not be blank"
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        leading = [block.get("tool_use_id") for block in blocks[: len(results)]]
        if sorted(results) != sorted(waiting) or leading != results:
            yield f"messages.{number}: must begin with one tool_result for each tool_use before it"
        waiting = []
        for block in blocks:
            if block["type"] == "tool_use":
                plain = _is_name(block["id"], 128) and _is_name(block["name"], 200)
                if block["id"] in seen or not plain or not isinstance(block["input"], dict):
                    yield f"messages.{number}: invalid tool_use"
                seen.add(block["id"])
                waiting.append(block["id"])
            if block["type"] == "thinking" and block["signature"] != _sign(
                body, number, block["thinking"]
            ):
                yield f"messages.{number}: invalid signature in thinking block"


def _schema_rules(schema):
    objects = [node for node in _nodes(schema) if node.get("type") == "object"]
    if any(node.get("additionalProperties") is not False for node in objects):
        yield "schema: additionalProperties must be false"
    if sum(len(o.get("properties", ())) - len(o.get("required", ())) for o in objects) > 24:
        yield "schema: too many optional parameters"
    if sum("anyOf" in node for node in _nodes(schema)) > 16:
        yield "schema: too many unions"
    for node in _nodes(schema):
        if {"oneOf", "minimum", "maximum", "maxItems"} & node.keys() or node.get("minItems", 0) > 1:
            yield "schema: unsupported keyword"


def _anthropic_events(reply, body, number):
    usage = {
        "input_tokens": _tokens(body) - reply.cached_tokens,
        "cache_read_input_tokens": reply.cached_tokens,
        "output_tokens": 1,
    }
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": message | {"model": body["model"], "usage": usage}}
    blocks = []
    if "thinking" in body:
        signature = _sign(body, len(body["messages"]), reply.thinking)
        deltas = [{"type": "thinking_delta", "thinking": half} for half in _halves(reply.thinking)]
        deltas.append({"type": "signature_delta", "signature": signature})
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if reply.text:
        deltas = [{"type": "text_delta", "text": half} for half in _halves(reply.text)]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for place, (name, given) in enumerate(reply.calls):
        start = {"type": "tool_use", "id": f"toolu_{number}_{place}", "name": name, "input": {}}
        halves = _halves(_arguments(given))
        blocks.append((start, [{"type": "input_json_delta", "partial_json": h} for h in halves]))
    for index, (start, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": reply.stop or ("tool_use" if reply.calls else "end_turn")}
    if reply.stop == "refusal":
        ending["stop_details"] = {"type": "refusal", "explanation": "Against policy."}
    written = _tokens([reply.text, reply.calls])
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": written}}
    yield {"type": "message_stop"}


def _openai_rules(body):
    if body.get("tools") == []:
        yield "tools: must not be empty"
    if body.get("tools") and body["model"].startswith(("gpt-5.6", "gpt-6")):
        yield "Function tools are not supported in /v1/chat/completions. Use /v1/responses."
    named = body.get("response_format", {}).get("json_schema", {})
    for node in _nodes(named["schema"] if named.get("strict") else None):
        if node.get("type") == "object" and set(node["required"]) != set(node["properties"]):
            yield "response_format: a strict schema requires every property"
    waiting = set()
    for number, turn in enumerate(body["messages"]):
        if turn["role"] == "tool":
            if turn["tool_call_id"] not in waiting:
                yield f"messages.{number}: answers no call"
            waiting.discard(turn["tool_call_id"])
            continue
        calls = turn.get("tool_calls", [])
        if waiting or not (turn.get("content") or calls):
            yield f"messages.{number}: is empty, or follows unanswered calls"
        waiting = {call["id"] for call in calls}
        for call in calls:
            if not (_is_name(call["id"], 40) and _is_name(call["function"]["name"], 64)):
                yield f"messages.{number}: invalid tool call"
            try:
                json.loads(call["function"]["arguments"])
            except ValueError:
                yield f"messages.{number}: arguments are not JSON"
        if calls and body["model"].startswith("gemini"):
            signed = calls[0].get("extra_content", {}).get("google", {}).get("thought_signature")
            if signed != GEMINI_UNSIGNED and not str(signed).startswith("signed-"):
                yield f"messages.{number}: function call is missing a thought_signature"
    if waiting:
        yield "messages: the last calls are unanswered"


def _openai_events(reply, body, number):
    gemini = body["model"].startswith("gemini")
    deltas = [{"role": "assistant"}]
    deltas += [{"reasoning": half} for half in _halves(reply.thinking)]
    deltas += [{"content": half} for half in _halves(reply.text)]
    for place, (name, given) in enumerate(reply.calls):
        if gemini:
            pieces = [{"id": "", "function": {"name": name, "arguments": _arguments(given)}}]
            if place == 0:
                signed = {"google": {"thought_signature": f"signed-{number}"}}
                pieces.append({"extra_content": signed})
        else:
            pieces = [{"index": place, "id": f"call_{number}_{place}", "function": {"name": name}}]
            halves = _halves(_arguments(given))
            pieces += [{"index": place, "function": {"arguments": half}} for half in halves]
        deltas += [{"tool_calls": [piece]} for piece in pieces]
    chunk = {"id": f"chat-{number}", "object": "chat.completion.chunk", "model": body["model"]}
    for delta in reply.deltas or deltas:
        yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    finish = reply.stop or ("tool_calls" if reply.calls and not gemini else "stop")
    if reply.cut:
        return
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}
    if reply.reports_usage and body.get("stream_options", {}).get("include_usage"):
        usage = {
            "prompt_tokens": _tokens(body),
            "completion_tokens": _tokens([reply.text, reply.calls]),
            "prompt_tokens_details": {
                "cached_tokens": reply.cached_tokens,
                "cache_write_tokens": reply.cache_write_tokens,
            },
        }
        yield chunk | {"choices": [], "usage": usage}
    yield "[DONE]"


_PROTOCOLS = {
    "anthropic": (_anthropic_rules, _anthropic_events),
    "openai": (_openai_rules, _openai_events),
    "ollama": (ollama_protocol.rules, ollama_protocol.events),
    "responses": (responses_protocol.rules, responses_protocol.events),
}
