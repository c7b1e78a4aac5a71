import pytest

from xyglue_core.text import decode

TEXT = "KEY=café ☕\r\nOTHER=1\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_bom_names_the_encoding_and_is_dropped(encoding):
    assert decode(f"\ufeff{TEXT}".encode(encoding)) == TEXT


def test_text_with_no_bom_is_utf_8():
    assert decode(TEXT.encode()) == TEXT


def test_bytes_that_are_not_text_are_replaced_or_kept_as_asked():
    assert decode(b"caf\xe9") == "caf\ufffd"
    assert decode(b"caf\xe9", "surrogateescape").encode(errors="surrogateescape") == b"caf\xe9"
