"""Which key goes to which address, once some are stored."""

import pytest

from runs.actions.connecting import connect_model
from xyglue_core.config import EngineConfig, load_config
from xyglue_core.credentials_file import Credentials
from xyglue_core.errors import InputError, XyglueError
from xyglue_core.models.access import endpoints
from xyglue_core.models.credentials import store_credentials

STORED = Credentials("stored-key-0123456789", "http://127.0.0.1:1/v1")


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("XYGLUE_CREDENTIALS_FILE", str(tmp_path / "credentials.json"))
    store_credentials("openai", STORED)
    return tmp_path / "credentials.json"


@pytest.mark.parametrize(
    ("variables", "given", "expected"),
    [
        ({}, None, (STORED.key, STORED.address)),
        ({}, "given", ("given", "https://api.openai.com/v1")),
        ({"OPENAI_API_KEY": "exported"}, None, ("exported", "https://api.openai.com/v1")),
        ({"OPENAI_BASE_URL": "http://127.0.0.1:2"}, None, (None, "http://127.0.0.1:2")),
    ],
)
def test_a_stored_key_and_its_address_are_never_parted(monkeypatch, variables, given, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    first, other = endpoints(["openai:m", "gemini:m"], given)
    assert ((first.api_key, first.base_url), other.api_key) == (expected, None)


@pytest.mark.parametrize(
    ("variables", "settings", "entered", "reason"),
    [
        ({"XYGLUE_MODEL": "ollama:m"}, {}, {}, "would not be used"),
        ({"OPENAI_API_KEY": "exported"}, {}, {}, "comes first"),
        ({}, {"api_key": "in-the-file"}, {}, "would be sent to this provider"),
        ({}, {}, {"key": "export KEY=abc"}, "not a key"),
        ({}, {}, {"address": "127.0.0.1:1"}, "should be like"),
        ({}, {}, {"address": "http://me:word@127.0.0.1:1"}, "no name or password"),
    ],
)
def test_what_could_not_work_is_refused_untried(
    monkeypatch, file, variables, settings, entered, reason
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    before, typed = file.read_text(), {"key": "new", "address": STORED.address} | entered
    with pytest.raises(XyglueError, match=reason):
        connect_model(EngineConfig(**settings), "openai:m", by="tester", **typed)
    assert file.read_text() == before


def test_a_damaged_file_is_named(file):
    file.write_text('{"openai": "key"}')
    with pytest.raises(InputError, match=r"credentials\.json cannot be used"):
        endpoints(["openai:m"], None)


def test_a_key_under_its_variables_name_in_the_settings_file_is_sent_to_the_page(tmp_path):
    (tmp_path / "config.toml").write_text('ANTHROPIC_API_KEY = "misplaced"')
    with pytest.raises(InputError, match="Settings page") as refusal:
        load_config(tmp_path)
    assert "misplaced" not in str(refusal.value)
