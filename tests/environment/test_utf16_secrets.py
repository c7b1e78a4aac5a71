"""Secrets in files as Windows saves them, and in output that holds such a file's bytes."""

import codecs

import pytest

from tests.environment.test_redaction import KEY, KEY_LINES, TOKENS
from tests.runs.helpers import events_of, run_auto, sh
from xyglue_core.redaction import MARKER, Redactor
from xyglue_core.secret_files import holds_private_key

SECRET = "hunter2-Zq81-x9Lp-77aB"
SAVED = {
    "little-endian": lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    "big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "added to UTF-8": lambda text: b"# A comment\n" + text.encode("utf-16-le"),
}


@pytest.fixture(params=SAVED)
def saved(request):
    return lambda text: SAVED[request.param](text.replace("\n", "\r\n"))


@pytest.mark.parametrize("name", [".env", ".netrc"])
def test_a_secret_file_gives_up_its_secrets(tmp_path, saved, name):
    secret = "a1B2c3D4e5F6g7H8i9J0kL"
    (tmp_path / name).write_bytes(saved(f"API_KEY={secret}\nDEBUG=1\n"))
    assert Redactor.for_run(tmp_path, [name]).text(f"<{secret}>") == f"<{MARKER}>"


@pytest.mark.parametrize(
    ("variable", "text"),
    [
        ("NPM_CONFIG_USERCONFIG", f"//index.example/:_authToken={SECRET}\n"),
        ("PIP_CONFIG_FILE", f"[global]\nindex-url = https://ada:{SECRET}@index.example/simple\n"),
    ],
    ids=["npm", "pip"],
)
def test_so_does_an_index_configuration(tmp_path, monkeypatch, saved, variable, text):
    (tmp_path / "settings").write_bytes(saved(text))
    monkeypatch.setenv(variable, str(tmp_path / "settings"))
    assert Redactor.for_run(None, ()).text(SECRET) == MARKER


def test_a_pem_file_is_known_by_its_key(tmp_path, saved):
    (tmp_path / "key.pem").write_bytes(saved(KEY))
    (tmp_path / "public.pem").write_bytes(saved(KEY.replace("RSA PRIVATE KEY", "CERTIFICATE")))
    assert holds_private_key(tmp_path / "key.pem")
    assert not holds_private_key(tmp_path / "public.pem")


@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_raw_bytes_are_redacted_however_they_are_split(saved, size):
    accented = "pässwörd-Zq81-пароль-x9Lp"
    printed = saved(f"a={SECRET}\nb={accented}\nc={TOKENS[0]}\n{KEY}\nend").decode(errors="replace")
    stream = Redactor([SECRET, accented]).stream()
    chunks = [printed[start : start + size] for start in range(0, len(printed), size)]
    shown = ("".join(map(stream.feed, chunks)) + stream.flush()).replace("\u2400", "")
    assert shown.endswith(f"a={MARKER}\r\nb={MARKER}\r\nc={MARKER}\r\n{MARKER}\r\nend")
    assert KEY_LINES[3] not in shown


async def test_a_run_stores_neither_the_value_nor_its_raw_bytes(engine, project):
    (project / ".env").write_text(f"DB_PASSWORD={SECRET}\n", "utf-16")
    (project / "plain.txt").write_text(SECRET)
    (project / "env.bak").write_bytes((project / ".env").read_bytes())
    result = await run_auto(engine, [sh("cat plain.txt env.bak")], folder=project)
    stored = repr([result, *await events_of(engine, result)]).replace("\u2400", "")
    assert f"DB_PASSWORD={MARKER}" in stored and SECRET not in stored
