"""The fake Responses API, with `store` off: what it refuses, and its events."""

import hashlib
import json
import re

_INCOMPLETE = ("max_output_tokens", "content_filter")
_PARAMETERS = {
    *("model", "input", "instructions", "tools", "text", "reasoning"),
    *("store", "stream", "include", "max_output_tokens"),
}
_FIELDS = {
    "message": ({"role", "content"}, {"id", "status", "phase"}),
    "reasoning": ({"id", "summary", "encrypted_content"}, {"content", "status"}),
    "function_call": ({"call_id", "name", "arguments"}, {"id", "status"}),
    "function_call_output": ({"call_id", "output"}, set()),
}


def turns(body):
    """The conversation as roles and contents, with one turn for each reply."""
    found = [{"role": "system", "content": body.get("instructions", "")}]
    for item in body["input"]:
        role = "tool" if "output" in item else item.get("role", "assistant")
        content = item.get("output") or item.get("content")
        if role == found[-1]["role"] == "assistant":
            found[-1]["content"] = found[-1]["content"] or content
        else:
            found.append({"role": role, "content": content})
    return found


def _encrypted(model, item_id):
    return "gAAAA" + hashlib.sha256(f"{model} {item_id}".encode()).hexdigest()


def rules(body):
    for name in body.keys() - _PARAMETERS:
        yield f"Unknown parameter: '{name}'."
    if body.get("store") is not False:
        yield "This organization does not let responses be stored."
    if body.get("max_output_tokens", 16) < 16:
        yield "Invalid 'max_output_tokens': below the minimum of 16."
    for tool in body.get("tools", []):
        if not {"type", "name", "parameters", "strict"} <= tool.keys():
            yield "tools: a function is flat, and says whether it is strict"
        elif tool["strict"]:
            yield from _strict_rules(tool["parameters"])
    if form := body.get("text", {}).get("format"):
        if not {"type", "name", "schema"} <= form.keys():
            yield "Missing required parameter: 'text.format.name'."
        elif form.get("strict"):
            yield from _strict_rules(form["schema"])
    yield from _item_rules(body["model"], body["input"])


def _strict_rules(schema):
    if set(schema.get("required", ())) != set(schema.get("properties", ())):
        yield "A strict schema requires every property."


def _item_rules(model, items):
    waiting, ids = set(), [item["id"] for item in items if "id" in item]
    if len(set(ids)) < len(ids):
        yield "Duplicate item found."
    for number, item in enumerate(items):
        kind, item_id = item.get("type", "message"), item.get("id", "")
        required, optional = _FIELDS[kind]
        if not required <= item.keys() - {"type"} <= required | optional or None in item.values():
            yield f"Missing or unknown parameter in 'input[{number}]'."
            return
        if kind == "reasoning":
            if item["encrypted_content"] != _encrypted(model, item_id):
                yield "The encrypted content could not be verified."
            if not any("id" in following for following in items[number + 1 : number + 2]):
                yield f"Item '{item_id}' was provided without its required following item."
        elif item_id and f"rs_{item_id.split('_')[1]}" not in ids:
            yield f"Item '{item_id}' was provided without its required 'reasoning' item."
        if kind == "message":
            own = "output_text" if item["role"] == "assistant" else "input_text"
            parts = [] if isinstance(item["content"], str) else item["content"]
            if any(part["type"] not in (own, "refusal") for part in parts):
                yield f"Invalid value in 'input[{number}].content'."
        elif kind == "function_call":
            if not re.fullmatch(r"[\w-]{1,64} [\w-]{1,64}", f"{item['call_id']} {item['name']}"):
                yield f"Invalid name or call_id in 'input[{number}]'."
            waiting.add(item["call_id"])
        elif kind == "function_call_output":
            if item["call_id"] not in waiting:
                yield f"No tool call found for function call output {item['call_id']}."
            waiting.discard(item["call_id"])
    if waiting:
        yield f"No tool output found for function call {min(waiting)}."


def _items(reply, body, number):
    shown = reply.thinking and body.get("reasoning", {}).get("summary")
    yield {
        "type": "reasoning",
        "id": f"rs_{number}",
        "summary": [{"type": "summary_text", "text": reply.thinking}] if shown else [],
        "encrypted_content": _encrypted(body["model"], f"rs_{number}"),
        "status": None,
    }
    part = {"type": "output_text", "text": reply.text, "annotations": []}
    if reply.stop == "refusal":
        part = {"type": "refusal", "refusal": "Against policy."}
    if reply.text or reply.stop == "refusal":
        yield {
            "type": "message",
            "id": f"msg_{number}",
            "role": "assistant",
            "status": "completed",
            "phase": "commentary" if reply.calls else "final_answer",
            "content": [part],
        }
    for place, (name, given) in enumerate(reply.calls):
        yield {
            "type": "function_call",
            "id": f"fc_{number}_{place}",
            "call_id": f"call_{number}_{place}",
            "name": name,
            "arguments": given if isinstance(given, str) else json.dumps(given),
            "status": "completed",
        }


def _deltas(kind, text):
    for half in filter(None, (text[: len(text) // 2], text[len(text) // 2 :])):
        yield {"type": f"response.{kind}.delta", "delta": half}


def events(reply, body, number):
    """`reply.stop` is "refusal", why the response is incomplete, or the code that it fails with."""
    response = {"id": f"resp_{number}", "object": "response", "model": body["model"], "output": []}
    yield {"type": "response.created", "response": response | {"status": "in_progress"}}
    items = reply.items or list(_items(reply, body, number))
    for item in items:
        # Only the finished item's encrypted content is whole.
        begun = item | {"encrypted_content": "gAA"} if item["type"] == "reasoning" else item
        yield {"type": "response.output_item.added", "item": begun}
        for summary in item.get("summary", ()):
            yield from _deltas("reasoning_summary_text", summary["text"])
            yield {"type": "response.reasoning_summary_text.done", "text": summary["text"]}
        for part in item.get("content", ()):
            yield from _deltas("output_text", part.get("text", ""))
        yield from _deltas("function_call_arguments", item.get("arguments", ""))
        yield {"type": "response.output_item.done", "item": item}
    if reply.reports_usage:
        sent, written = len(json.dumps(body)) // 4, len(json.dumps(items)) // 4
        cache = {
            "cached_tokens": reply.cached_tokens,
            "cache_write_tokens": reply.cache_write_tokens,
        }
        response["usage"] = {
            "input_tokens": sent,
            "input_tokens_details": cache,
            "output_tokens": written,
            "total_tokens": sent + written,
        }
    response |= {"status": "completed", "output": items}
    if reply.stop in _INCOMPLETE:
        response |= {"status": "incomplete", "incomplete_details": {"reason": reply.stop}}
    elif reply.stop not in (None, "refusal"):
        response |= {"status": "failed", "error": {"code": reply.stop, "message": reply.stop}}
    yield {"type": f"response.{response['status']}", "response": response}
