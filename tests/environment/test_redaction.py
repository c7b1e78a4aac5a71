import base64
import json
import random
import string
from pathlib import Path
from urllib.parse import quote

import pytest

from xyglue_core import redaction
from xyglue_core.environment.output import head_of, tail_of
from xyglue_core.redaction import MARKER, Redactor

chance = random.Random(7)


def generated(length, alphabet=string.ascii_letters + string.digits):
    return "".join(chance.choices(alphabet, k=length))


SECRET = 'v9/Qz"7 p@é-41xLm'
TOKENS = [
    "sk-ant-api03-" + generated(90),
    "sk-proj-" + generated(120),
    "sk-" + generated(48),
    "ghp_" + generated(36),
    "github_pat_" + generated(82),
    "xoxb-1234567890-" + generated(24),
    "AIzaSy" + generated(33),
    "AKIA" + generated(16, string.ascii_uppercase + "234567"),
]
KEY_LINES = base64.encodebytes(chance.randbytes(700)).decode().splitlines()
KEY = "\n".join(["-----BEGIN RSA PRIVATE KEY-----", *KEY_LINES, "-----END RSA PRIVATE KEY-----"])


def test_a_known_value_goes_in_plain_text_json_and_urls():
    text = f"a {SECRET} b {json.dumps(SECRET)} c ?k={quote(SECRET, safe='')}"
    assert Redactor([SECRET]).text(text) == f'a {MARKER} b "{MARKER}" c ?k={MARKER}'


def test_overlapping_secrets_leave_nothing_of_either():
    assert Redactor(["a1b2c3d4e5", "d4e5f6g7h8"]).text("<a1b2c3d4e5f6g7h8>") == f"<{MARKER}>"


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
def test_token_formats_go_without_being_known(token):
    assert Redactor().text(f"日本 key={token};") == f"日本 key={MARKER};"


@pytest.mark.parametrize(
    "shown",
    [
        KEY,
        KEY.replace("\n", "\r\n"),
        json.dumps(KEY),
        KEY.replace("\n", "\n+"),
        "\n".join(f"{n:6}\t{line}" for n, line in enumerate(KEY.splitlines())),
        "\n".join(f'    "{line}\\n"' for line in KEY.splitlines()),
        KEY.replace("-----\n", "-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A\n\n", 1),
        head_of(KEY, 400),
        tail_of(KEY, 400),
    ],
    ids=["plain", "crlf", "json", "diff", "numbered", "source", "encrypted", "head", "tail"],
)
def test_private_keys_go_however_they_are_shown(shown):
    redacted = Redactor().text(f"before:\n{shown}\nafter")
    assert not any(line[:12] in redacted for line in KEY_LINES)
    assert redacted.startswith("before:\n") and redacted.endswith("\nafter")


def test_ordinary_source_code_passes_unchanged():
    sources = [*Path(json.__file__).parent.glob("*.py"), Path(redaction.__file__)]
    text = "".join(source.read_text() for source in sources) + (
        'password = request.POST["password"]\nAPI_KEY = os.environ["API_KEY"]\n'
        'if line == "-----BEGIN PRIVATE KEY-----":\n    end = "-----END PRIVATE KEY-----"\n'
        f"task-ant-colony-simulation-with-trails ghp_{'x' * 36} AKIAIOSFODNN7EXAMPLE\n"
        f"postgres://user:password@localhost/db sha512-{generated(86)}==\n"
    )
    assert Redactor().text(text) == text


def test_a_run_knows_the_secrets_of_its_environment_and_project(tmp_path, user_home, monkeypatch):
    hidden = [f"{n}x{generated(10)}" for n in range(7)] + [f"7a8b{generated(20)}"]
    monkeypatch.setenv("SHOP_API_KEY", hidden[0])
    monkeypatch.setenv("DATABASE_URL", f"postgres://shop:{hidden[1]}@db/shop")
    monkeypatch.setenv("TOKENIZER", "bert-base-v2.1")
    (user_home / ".npmrc").write_text(f"//npm.invalid/:_authToken={hidden[2]}\n")
    (tmp_path / ".env").write_text(
        f"\ufeffSECRET_KEY='{hidden[3]}'\r\nexport db_password = {hidden[4]} # staging\r\n"
        f"not a setting\r\nCACHE=redis://:{hidden[5]}@cache\r\nHOOK=https://h.invalid/{hidden[7]}\r\n"
        "DEBUG=true\nPASSWORD=postgres\nADMIN_PASSWORD=password123\nAPI_TOKEN=your-token-goes-here\n"
        "DJANGO_SETTINGS_MODULE=shop.settings.production\nKEY_FILE=config/server1.pem\n"
    )
    redactor = Redactor.for_run(tmp_path, [".env", "gone.env"], extra=[hidden[6], "ollama"])
    assert redactor.text(" ".join(hidden)) == " ".join([MARKER] * len(hidden))
    ordinary = (
        "true postgres password123 your-token-goes-here shop.settings.production "
        "config/server1.pem bert-base-v2.1 ollama"
    )
    assert redactor.text(ordinary) == ordinary


def test_json_is_redacted_throughout_and_the_original_is_untouched():
    call = {"env": {SECRET: [1, None, ("x", SECRET)]}, "ok": True}
    redactor = Redactor([SECRET])
    stored = redactor.value(call)
    assert stored == {"env": {MARKER: [1, None, ["x", MARKER]]}, "ok": True}
    assert redactor.holds_marker(stored) and not redactor.holds_marker(call)
    assert redactor.value(stored) == stored


@pytest.mark.parametrize("text", ["a\0b", "a\udcffb"], ids=["nul", "surrogate"])
def test_output_can_be_stored_and_shows_that_it_was_altered(text):
    stored = Redactor().text(text)
    assert b"\0" not in stored.encode()
    assert Redactor().holds_marker({"content": stored})


def test_a_stream_gives_the_same_text_wherever_it_is_split():
    redactor = Redactor([SECRET, "a1b2c3d4e5", "d4e5f6g7h8"])
    parts = [SECRET, "a1b2c3d4e5f6g7h8", *TOKENS, KEY, "v9/", "sk-", "-----BEGIN ", "done", "日本"]
    splits = random.Random(11)
    for _ in range(150):
        text = "".join(part + splits.choice(" \n=") for part in splits.choices(parts, k=5))
        stream, pieces, place = redactor.stream(), [], 0
        while place < len(text):
            size = splits.choice([1, 2, 7, 40, 300])
            pieces.append(stream.feed(text[place : place + size]))
            place += size
        assert "".join(pieces) + stream.flush() == redactor.text(text)


def test_a_stream_holds_back_no_ordinary_output():
    stream = Redactor([SECRET]).stream()
    for chunk in ["collecting ... ", "....F", "42%\r", "3 passed\n", "-" * 70 + "\n", "Continue?"]:
        assert stream.feed(chunk) == chunk
    assert stream.flush() == ""
