"""What no fix may do, whether it was seeded, learned, imported or is a model's own idea.

This searches text and parses nothing, because it must also see into quotes, Makefiles and part of
a script. It stops a fix that goes wrong in good faith. The permission policy and the sandbox are
what hold one that is disguised.
"""

from collections.abc import Mapping
from typing import Any

from healing.expressions import captures

_AS_A_PROGRAM = (
    r"(?:^|[;&|(`{\"']|\b(?:then|else|do|if|exec|env|time|nohup|command|xargs(?: +-\S+)*"
    r"|timeout +\S+) )\s*(?:\w+=\S* +)*(?:\S*/)?"
)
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
_RAISED_RIGHTS = rf"{_AS_A_PROGRAM}(?:sudo|doas|pkexec|su)(?:\s|$)"
_KILLING = (
    rf"{_AS_A_PROGRAM}(?:pkill|killall|taskkill|fuser\b[^\n;&|]* -\w*k|npx +kill-port"
    r"|(?:systemctl|service|docker)\b[^\n;&|]* (?:stop|kill|restart))\b"
    r"|\bxargs\b[^\n;&|]* kill\b"
)
_KILL = rf"{_AS_A_PROGRAM}kill(?: +-\w+)* +(?P<target>[^\s;&|)]+)"
_SCRIPTS = (".sh", ".bash", "makefile")


def objection_to_command(command: str) -> str | None:
    if captures(_TLS_OFF, command) is not None:
        return "turns off TLS checks"
    if captures(_RAISED_RIGHTS, command) is not None:
        return "uses sudo or the like"
    if captures(_KILLING, command) is not None or _kills_a_stranger(command):
        return "kills a process that it did not start"
    return None


def objection_to_call(tool: str, params: Mapping[str, Any]) -> str | None:
    """Why no fix may make this call, as the rest of a sentence that starts with "It"."""
    if tool == "shell_exec":
        return objection_to_command(str(params.get("command", "")))
    is_script = str(params.get("path", "")).lower().endswith(_SCRIPTS)

    def objection(text: str) -> str | None:
        if is_script or text.startswith("#!"):
            return objection_to_command(text)
        return "turns off TLS checks" if captures(_TLS_OFF, text) is not None else None

    written = objection(str(params.get("content") or params.get("new_text") or ""))
    return written if written != objection(str(params.get("old_text", ""))) else None


def _kills_a_stranger(command: str) -> bool:
    """A command may stop its own jobs: `kill $!`, `kill %1`, or `pid=$!` and then `kill $pid`."""
    for part in command.replace("&&", "\n").replace(";", "\n").splitlines():
        if found := captures(_KILL, part):
            target = found["target"].strip("\"'")
            variable = target.strip("${}")
            if not (target == "$!" or target.startswith("%") or f"{variable}=$!" in command):
                return True
    return False
