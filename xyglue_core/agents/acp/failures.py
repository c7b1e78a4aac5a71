"""Says why an installed agent failed, as a provider's error, with what the user can do."""

import json
import re

from acp import RequestError

from xyglue_core.agents.acp.process import Process
from xyglue_core.environment.levels import REFUSED
from xyglue_core.models.installed_agents import InstalledAgent
from xyglue_core.models.provider import ErrorKind, ProviderError
from xyglue_core.prompt_text import clip

_CODES: dict[int, ErrorKind] = {-32000: "auth", -32003: "quota", -32004: "server"}
# Most agents pass their provider's words on, under the code for any internal error.
_WORDS: dict[ErrorKind, str] = {
    "quota": r"(usage|spend|hit your.{0,20}).limit|quota|credit balance|out of credit|billing",
    "auth": r"\b401\b|unauthori[sz]ed|authenticat|api.key|(sign|log)(ged)? ?in\b|token.*expired",
    "rate_limit": r"\b429\b|rate.?limit|too many requests",
    "context_overflow": r"prompt is too long|context.(window|length)",
    "server": r"\b(50[0234]|529)\b|overloaded|high demand|stream disconnected",
}


def of_error(agent: InstalledAgent, process: Process, error: RequestError) -> ProviderError:
    details = json.dumps(error.data, ensure_ascii=False) if error.data else ""
    said = clip(f"{error} {details}".strip(), 1_000).rstrip(".")
    by_words = (kind for kind, words in _WORDS.items() if re.search(words, said, re.IGNORECASE))
    kind = _CODES.get(error.code) or next(by_words, "agent")
    remedy = f"{agent.how_to_sign_in} Then resume the run."
    if agent.renewal:
        remedy += " If its token has only expired, resuming alone renews it."
    sentences = {
        "auth": f"is not signed in, or its sign-in was refused: {said}. {remedy}",
        "quota": f"has used up its quota: {said}. Resume the run once it is renewed.",
    }
    message = f"{agent.title} {sentences.get(kind, f'failed: {said}.')}"
    return ProviderError(message + _refusals(agent, process), kind)


def of_process(agent: InstalledAgent, process: Process, what: str) -> ProviderError:
    complaint = f" It said: {process.complaint}" if process.complaint else ""
    return ProviderError(f"{agent.title} {what}.{_refusals(agent, process)}{complaint}", "agent")


def _refusals(agent: InstalledAgent, process: Process) -> str:
    hosts = re.findall(rf"{REFUSED} (\S+?)[.,] ", "\n".join(process.refusals))
    others = "".join(f" {note}" for note in process.refusals[:3] if REFUSED not in note)
    if not hosts:
        return others
    return (
        f"{others} It was not allowed to reach {', '.join(hosts[:5])}. If it needs to, add that to "
        f"`hosts` under [acp.{agent.name}] in config.toml."
    )
