"""Ollama's own API, for `model_server.py`."""

import json

SHOWN = {"model_info": {"general.architecture": "qwen3", "qwen3.context_length": 262_144}}
TOO_LONG = "the prompt is longer than the context length currently available to the model"


def rules(body):
    for turn in body["messages"]:
        if not isinstance(turn["content"], str):
            yield "json: cannot unmarshal content into a string"
        for call in turn.get("tool_calls", []):
            if not isinstance(call["function"]["arguments"], dict):
                yield "json: cannot unmarshal arguments into a map"


def events(reply, body, number):
    parts = [{"thinking": reply.thinking}, {"content": reply.text[:1]}, {"content": reply.text[1:]}]
    for place, (name, given) in enumerate(reply.calls):
        function = {"index": place, "name": name, "arguments": given}
        parts.append({"tool_calls": [{"id": f"call_{number}_{place}", "function": function}]})
    for part in parts:
        yield {"message": {"role": "assistant", "content": ""} | part, "done": False}
    counts = {"prompt_eval_count": len(json.dumps(body)) // 4, "eval_count": 5}
    yield {"message": {"content": ""}, "done": True, "done_reason": reply.stop or "stop", **counts}
