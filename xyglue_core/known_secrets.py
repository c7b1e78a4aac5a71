"""Finding the secret values that this machine holds, so that they can be redacted."""

import os
import re
from collections.abc import Iterator, Sequence
from io import StringIO
from pathlib import Path
from urllib.parse import unquote

from xyglue_core.credentials_file import stored_keys
from xyglue_core.network_settings import network_settings
from xyglue_core.secret_files import secret_text

SHORTEST_SECRET = 8

_SECRET_NAME = re.compile(
    r"SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)KEY|TOKENS?(_|$)"
    r"|(^|_)(KEYS?|PASS|PAT|SALT|COOKIE|AUTHORIZATION)(_|$)|_(AUTH|PWD)$",
    re.IGNORECASE,
)
# Names that say something about a secret without being one.
_ABOUT_A_SECRET = re.compile(
    r"_(FILE|PATH|DIR|URL|URI|NAME|TYPE|BACKEND|HEADER|PREFIX|MODEL|CLASS|ENV)$"
    r"|(^|_)PUBLIC_|^GIT_CONFIG_KEY_",
    re.IGNORECASE,
)
_PATH = re.compile(r"(~|\.{1,2})?(/[\w.@-]{1,24}){2,}")
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/]+)@")
_URL_TOKEN = re.compile(r"://([\w-]{20,})@")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{20,}")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_PLACEHOLDER = re.compile(
    r"(password|secret|test|testpass|admin|postgres)[0-9]{0,4}|(your|change)[-_ ]?(me|this)?"
    r"[-_ ][a-z_ -]*|(.)\4*",
    re.IGNORECASE,
)
_MOST_FILE_BYTES = 512 * 1024


def is_distinctive(value: str) -> bool:
    """False for what also occurs in ordinary text, which redacting it would wreck."""
    if len(value) < SHORTEST_SECRET or _PLACEHOLDER.fullmatch(value):
        return False
    words = re.split(r"[-_. ]", value)
    if all(map(_WORD.fullmatch, words)):
        return len(value) >= (12 if len(words) == 1 else 16)
    return True


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name) and not _ABOUT_A_SECRET.search(name))


def machine_secrets() -> Iterator[str]:
    """From this process's environment, the stored keys, and the package indexes' settings."""
    for name, value in os.environ.items():
        yield from _in_setting(name, value)
    yield from stored_keys()
    yield from index_secrets()


def index_secrets() -> Iterator[str]:
    """Those that a command which installs packages may be given."""
    settings = network_settings()
    for name, value in settings.variables.items():
        if not name.upper().endswith("_PROXY"):
            yield from _in_setting(name, value)
    for text in settings.config_files.values():
        for line in text.splitlines():
            name, _, value = line.partition("=")
            yield from _in_setting(name.strip(), value.strip(" \"'") or line)


def setting_secrets(name: str, value: str) -> Iterator[str]:
    """From one variable that a person wrote down for a program."""
    yield from _in_setting(name, value)
    yield from _random_runs(value)


def project_secrets(folder: Path, secret_files: Sequence[str]) -> Iterator[str]:
    from dotenv.parser import parse_stream

    for name in secret_files:
        text = _read(folder / name)
        if "env" in Path(name).name.lower():
            for setting in parse_stream(StringIO(text, newline=None)):
                if setting.key and setting.value:
                    yield from setting_secrets(setting.key, setting.value)
        else:
            yield from _in_setting("", text)
            yield from _random_runs(text)


def _in_setting(name: str, value: str) -> Iterator[str]:
    if is_secret_name(name) and not _PATH.fullmatch(value):
        yield value
    for password in _URL_PASSWORD.findall(value) + _URL_TOKEN.findall(value):
        yield from (password, unquote(password))


def _random_runs(text: str) -> Iterator[str]:
    """Generated strings, such as the end of a webhook's address, whatever they are called."""
    return (run for run in _LONG_RUN.findall(text) if len(re.findall(r"[0-9]+", run)) > 1)


def _read(file: Path) -> str:
    try:
        if not file.is_file():
            return ""
        with file.open("rb") as opened:
            return secret_text(opened.read(_MOST_FILE_BYTES))
    except OSError:
        return ""
