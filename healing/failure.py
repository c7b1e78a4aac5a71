"""A failed step or check, as healing sees it."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from healing.detector.detect import diagnose
from healing.detector.diagnosis import TRANSIENT, Category, Diagnosis
from xyglue_core.environment.levels import REFUSED
from xyglue_core.project.outcomes.text import without_escapes

# Waiting never helps, and trying again can lock an account.
NEVER_RETRIED = frozenset({Category.AUTH, Category.QUOTA})
MARKED_RETRYABLE = "The tool marked this failure as retryable."

_TAIL_CHARACTERS = 8_000
_VARYING = re.compile(r"0x[0-9a-f]+|\b[0-9a-f]{8,}\b|/tmp/tmp\w+|\d+")
_REFUSAL = re.compile(rf"^\[({REFUSED} .*)\]$", re.MULTILINE)
# What clients make of a proxy's 403. Any other failure has a cause of its own, and the refusal was
# of something that the command could do without, such as a look for updates.
_AS_A_REFUSAL_LOOKS = {Category.AUTH, Category.NETWORK, Category.TLS, Category.UNKNOWN}
_OUT_OF_REACH = (
    "In the sandbox a command reaches only what its `network` names, even on this machine. If it "
    "needs more, give it `network: packages`, or name the `host:port` there."
)
_WHY_AN_AGENT_STOPPED = {
    "context_full": Category.CONTEXT_OVERFLOW,
    "unusable": Category.MALFORMED_OUTPUT,
}
_ADVICE = {
    Category.AUTH: "The credentials were missing or refused, so it was not tried again. "
    "Give it valid ones, then run again.",
    Category.QUOTA: "The account is out of credit, so it was not tried again. "
    "Add credit or raise its limit, then run again.",
    Category.TLS: "Healing never turns certificate checks off. Renew the certificate, or name "
    "its authority in SSL_CERT_FILE, then run again.",
}


@dataclass(frozen=True)
class Failure:
    category: Category
    evidence: str
    # What patterns are matched against: the evidence, then the end of the output.
    text: str
    # The same for two failures that differ only in numbers, or in the copy they happened in.
    signature: str = ""
    retry_after: float | None = None
    retryable: bool = False
    # It printed nothing, so there is nothing to diagnose.
    silent: bool = False
    facts: Mapping[str, Any] = field(default_factory=dict)
    # Its category usually passes with time, but this one will not: HTTP 501, say.
    outlasts_waiting: bool = False

    @property
    def timed_out(self) -> bool:
        return bool(self.facts.get("timed_out"))

    @property
    def advice(self) -> str:
        """What only the user can do about it, if that is so."""
        if self.evidence.startswith(REFUSED):
            return self.evidence
        if self.category is Category.NETWORK and self.facts.get("network_is_limited"):
            return _OUT_OF_REACH
        return _ADVICE.get(self.category, "")


def failure_of(
    error: str = "",
    output: str = "",
    facts: Mapping[str, Any] = {},
    *,
    retryable: bool = False,
    folder: str = "",
) -> Failure:
    """`facts` is a tool result's metadata. A program's own tool may put anything there."""
    # Of a command, `error` only repeats the exit code.
    of_command = "exit_code" in facts and error.startswith("The command ")
    spoken = (output if of_command else f"{output}\n{error}").strip()
    diagnosis = diagnose(
        _REFUSAL.sub("", spoken),
        _fact(facts, "exit_code", int),
        exception=_fact(facts, "exception", str),
        status=_fact(facts, "status", int),
        timed_out=bool(facts.get("timed_out")),
    )
    if diagnosis.category in _AS_A_REFUSAL_LOOKS and (refusals := _REFUSAL.findall(spoken)):
        diagnosis = Diagnosis(Category.PERMISSION, False, "\n".join(refusals))
    category = _of_agent(facts) or diagnosis.category
    evidence = error if facts.get("timed_out") else diagnosis.evidence or error
    parts = [evidence, without_escapes(spoken[-_TAIL_CHARACTERS:])]
    if retryable and category not in TRANSIENT:
        parts.append(MARKED_RETRYABLE)
    steady = _VARYING.sub("0", evidence.replace(f"{folder}/", "") if folder else evidence)
    asked_for = _fact(facts, "retry_after", int | float)
    return Failure(
        category,
        evidence,
        "\n".join(parts),
        hashlib.sha256(f"{category} {steady}".encode(errors="replace")).hexdigest()[:16],
        diagnosis.retry_after if asked_for is None else asked_for,
        retryable,
        silent=not spoken,
        facts=facts,
        outlasts_waiting=(
            category is diagnosis.category
            and category in TRANSIENT
            and not (diagnosis.transient or retryable)
        ),
    )


def _fact(facts: Mapping[str, Any], name: str, kind: Any) -> Any:
    value = facts.get(name)
    return value if isinstance(value, kind) else None


def _of_agent(facts: Mapping[str, Any]) -> Category | None:
    """The loop knows why it stopped. Its message may quote anything that the model said."""
    if kind := _fact(facts, "provider_error", str):
        return Category(kind) if kind in tuple(Category) else Category.UNKNOWN
    if stopped := _fact(facts, "stopped", str):
        return _WHY_AN_AGENT_STOPPED.get(stopped, Category.UNKNOWN)
    return Category.UNKNOWN if facts.get("no_model") or facts.get("denied") else None
