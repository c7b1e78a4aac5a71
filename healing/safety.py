"""What no fix may do, whether it was seeded, learned, imported or is a model's own idea.

It stops a fix that goes wrong in good faith. The permission policy and the sandbox are what hold
one that is disguised.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from healing.expressions import captures
from xyglue_core.shell import inside_quotes, nodes_in, parse, simple_commands, unquoted

_TLS_OFF = "|".join(
    [
        r"--insecure|--no-check-certificate|--trusted-host|--allow-insecure-host|--no-verify-ssl",
        r"\bcurl\b[^\n;&|]* (?-i:-[a-zA-Z]*k[a-zA-Z]*)(?:\s|$)",
        r"(?:verify(?:_ssl|_certs|_peer)?|strict[-_]ssl|reject_?unauthorized|check_hostname"
        r"|check[-_]certificate|\bssl)[\"']?[ =:]+[\"']?(?:false|0|no|off)\b",
        r"GIT_SSL_NO_VERIFY|PIP_TRUSTED_HOST|trusted-host|UV_INSECURE_HOST|--no-strict-ssl",
        r"CA_BUNDLE=(?:''|\"\"|\s|$)|_create_unverified_context|\bCERT_NONE\b",
        r"InsecureSkipVerify: *true|danger_accept_invalid|insecure-skip-tls-verify",
    ]
)
_RAISED_RIGHTS = r"(?:sudo|doas|pkexec|su)(?:\s|$)"
_KILLING = (
    r"(?:pkill|killall|taskkill|fuser\b.* -\w*k|npx +kill-port|xargs\b.* kill"
    r"|(?:systemctl|service|docker)\b.* (?:stop|kill|restart))\b"
)
_KILL = r"kill(?: +-\w+)* +(?P<target>[^\s;&|)]+)"
# Before a program: make's marks, or what starts programs. The grammar leaves a keyword among the
# words in part of a script, and after `time` or `!`.
_AS_A_PROGRAM = (
    r"(?:^[@+-]*|(?:\{|\b(?:then|else|do|if|exec|env|time|nohup|command|xargs|timeout))"
    r"(?: [-\d$]\S*)* )(?:\w+=\S* )*(?:\S*/)?"
)
_ANYWHERE = r"(?:^|[^\w.-])-?"
_SUSPECT = r"\b(?:su|sudo|doas|pkexec|fuser|systemctl|service|docker)\b|kill"
_MOST_QUOTES = 100
_SCRIPTS = (".sh", ".bash", "makefile")


def objection_to_command(command: str, *, guessing: bool = True) -> str | None:
    """`guessing` takes every word for a program in what cannot be parsed."""
    if captures(_TLS_OFF, command) is not None:
        return "turns off TLS checks"
    lines = list(_lines_in(command, guessing))

    def starting(program: str) -> list[dict[str, str]]:
        found = (captures(before + program, line) for before, line in lines)
        return [groups for groups in found if groups is not None]

    if starting(_RAISED_RIGHTS):
        return "uses sudo or the like"
    if starting(_KILLING) or not all(_is_own_job(k["target"], command) for k in starting(_KILL)):
        return "kills a process that it did not start"
    return None


def objection_to_call(tool: str, params: Mapping[str, Any]) -> str | None:
    """Why no fix may make this call, as the rest of a sentence that starts with "It"."""
    if tool == "shell_exec":
        return objection_to_command(str(params.get("command", "")))
    new = str(params.get("content") or params.get("new_text") or "")
    old = str(params.get("old_text", ""))
    if str(params.get("path", "")).lower().endswith(_SCRIPTS) or new.startswith("#!"):
        return objection_to_edit(old, new)
    is_turned_off = captures(_TLS_OFF, new) is not None and captures(_TLS_OFF, old) is None
    return "turns off TLS checks" if is_turned_off else None


def objection_to_edit(old: str, new: str) -> str | None:
    """A fix may keep what a command or a script surely did already."""
    objection = None if new == old else objection_to_command(new)
    return objection if objection != objection_to_command(old, guessing=False) else None


def _lines_in(command: str, guessing: bool) -> Iterator[tuple[str, str]]:
    """Each command, also in quotes, after the expression for what comes before its program."""
    scripts = [command]
    for count, script in enumerate(scripts):
        if captures(_SUSPECT, script) is None:
            continue
        if count > _MOST_QUOTES or (root := parse(script)) is None:
            parts = re.split(r"[\n;&|]", script.replace("\\\n", " "))
            yield from ((_ANYWHERE, part) for part in parts if guessing)
            continue
        for words in simple_commands(script):
            yield _AS_A_PROGRAM, " ".join(re.sub(r"[ \t\n]", "_", word) for word in words)
        for node in nodes_in(root):
            # A lone name is more likely searched for than run.
            if (inside := inside_quotes(node)) and (text := script[inside]) not in ("sudo", "su"):
                scripts.append(unquoted(node, script) if node.type == "string" else text)


def _is_own_job(target: str, command: str) -> bool:
    """A command may stop its own jobs: `kill $!`, `kill %1`, or `pid=$!` and then `kill $pid`."""
    target = target.strip("\"'")
    return target == "$!" or target.startswith("%") or f"{target.strip('${}')}=$!" in command
