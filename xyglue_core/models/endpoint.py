"""Where one model is served, and what that server's failures mean."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from xyglue_core.errors import without_secrets
from xyglue_core.models.last_calls import LastCall
from xyglue_core.models.provider import ErrorKind, ProviderError

CONNECT_SECONDS = 10.0
# A local server says nothing while it loads a model and reads a long prompt.
SILENCE_SECONDS = 600.0
# llama.cpp drops a connection after a stream without saying so, which fails the next request on
# it. A new connection costs little beside a model's reply.
HEADERS = {"Connection": "close"}

# Names that only a machine or its own network resolves.
_LOCAL_NAME = re.compile(r"[^.]+|.+\.(localhost|local|lan|internal|home\.arpa|ts\.net)")
# Nobody runs these themselves, so a local address is only a gateway to them.
_ONLY_HOSTED = re.compile(
    r"(gemini|openrouter):.*|.*[:/.](claude-|gemini-|gpt-[5-9]).*|ollama:.*[:-]cloud"
)
_OPENAIS_REASONING_MODELS = re.compile(r"(.*[/.])?(gpt-[5-9]|o\d\b).*")

# Services disagree on the status of these failures, so their wording is read first.
_WORDING: dict[ErrorKind, str] = {
    "quota": (
        r"insufficient_quota|billing_error|credit balance|spend(ing)?[ _](limit|cap)"
        # Gemini names a wait of seconds even when the day's quota is spent.
        r"|reached your [\w ]{0,40}usage limit|quotaId\W+\w+PerDay"
    ),
    "auth": r"authentication_error|permission_error|api.key.(not.valid|invalid|expired)",
    "context_overflow": (
        r"context_length_exceeded|exceed_context_size|prompt is too long|maximum context length"
        r"|exceeds? (the )?(available )?context|input token count.* exceeds"
        r"|longer than the (context|maximum model) length"
    ),
    "rate_limit": r"rate_limit_e",
    "bad_request": r"invalid_request_error|not_found_error",
}
_STATUSES: dict[int, ErrorKind] = {
    401: "auth",
    402: "quota",
    403: "auth",
    408: "timeout",
    409: "server",
    413: "context_overflow",
    429: "rate_limit",
    501: "bad_request",
    504: "timeout",
    505: "bad_request",
}


@dataclass(frozen=True)
class Endpoint:
    """What a provider's factory is given."""

    provider: str
    model: str
    api_key: str | None = field(default=None, repr=False)
    base_url: str | None = None
    # The variable to name when the key is refused.
    key_variable: str | None = None
    # The user gave the address, so the server may only resemble the provider's own.
    is_custom: bool = False
    # The user's setting.
    context_tokens: int | None = None
    # The key and the address were entered in Settings.
    is_stored: bool = False

    @property
    def last_call(self) -> LastCall:
        return LastCall(self.spec, self.api_key, self.base_url)

    @property
    def spec(self) -> str:
        return f"{self.provider}:{self.model}"

    @property
    def is_local(self) -> bool:
        """Whether the model runs on this machine or its private network, where nobody bills."""
        if _ONLY_HOSTED.fullmatch(self.spec):
            return False
        try:
            host = urlsplit(self.base_url or "").hostname or ""
        except ValueError:
            return False
        try:
            return not ip_address(host).is_global
        except ValueError:
            return bool(_LOCAL_NAME.fullmatch(host.removesuffix(".")))

    @property
    def prefers_responses(self) -> bool:
        """OpenAI's newer models take tools only by the Responses API, through a gateway too."""
        is_openais = not self.is_custom or _OPENAIS_REASONING_MODELS.fullmatch(self.model)
        return self.provider == "openai" and bool(is_openais)

    def error(
        self, kind: ErrorKind, detail: str, retry_after: float | None = None
    ) -> ProviderError:
        """A failure in words that can be shown and stored: it never holds the key."""
        if self.api_key and len(self.api_key) >= 8:
            detail = detail.replace(self.api_key, "[redacted]")
        detail = " ".join(without_secrets(detail).split())[:400].rstrip(".")
        key = self.key_variable or "the API key"
        fix_key = "Enter a valid key in Settings" if self.is_stored else f"Set {key} to a valid key"
        what, advice = {
            "auth": ("refused the key", f" {fix_key}, then resume."),
            "quota": (
                "is out of credit or quota",
                " Add credit, raise the limit or choose another model, then resume.",
            ),
            "rate_limit": ("is limiting requests", ""),
            "server": ("failed", ""),
            "network": ("could not be reached", ""),
            "timeout": ("did not answer in time", ""),
            "context_overflow": ("found the conversation too long", ""),
            "bad_request": ("refused the request", ""),
        }[kind]
        return ProviderError(
            f"{self.spec} {what}: {detail}.{advice}", kind, retry_after=retry_after
        )

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Around the reading of a reply, in which any field may be of any type."""
        try:
            yield
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            detail = f"its reply has a form that XYGLUE cannot read ({error})"
            raise self.error("server", detail) from error

    def refusal(self, status: int, body: object, headers: Mapping[str, str]) -> ProviderError:
        """Classify an error body. One that came in the middle of a stream has status 200."""
        detail = _message_in(body)
        if status != 200:
            detail = f"{detail} (HTTP {status})"
        elif isinstance(body, dict) and isinstance(body.get("code"), int):
            status = body["code"]
        error = self.error(_kind_of(status, str(body)), detail, _retry_after(headers, str(body)))
        error.status = status
        return error


def _kind_of(status: int, body: str) -> ErrorKind:
    worded = next((kind for kind, words in _WORDING.items() if re.search(words, body, re.I)), None)
    if worded in ("quota", "auth", "context_overflow"):
        return worded
    if status in _STATUSES:
        return _STATUSES[status]
    if status == 200:
        return worded or "server"
    return "server" if status >= 500 else "bad_request"


def _message_in(body: Any) -> str:
    match body:
        case {"message": message, "metadata": {"raw": raw}}:
            # OpenRouter's own message says only that a provider failed.
            return f"{message}: {raw}"
        case [first, *_] | {"error": first} | {"message": first}:
            return _message_in(first)
    return str(body or "no reason was given")


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    if delay := re.search(r"retryDelay\W+(\d{1,9}(\.\d+)?)s", body):
        # Gemini's, which it rounds down.
        return float(delay[1]) + 1
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    date = parsedate_tz(value)
    return max(0.0, mktime_tz(date) - time.time()) if date else None
