"""A file keeps the form in which it was saved."""

import pytest

LATIN = "name = 'café'\nsize = 1\n".encode("latin-1")
SEEN = "name = 'caf\ufffd'\n"


@pytest.mark.parametrize(
    ("old", "content", "new"),
    [
        (b"\xef\xbb\xbfone\r\ntwo\r\n", "one\nthree\n", b"\xef\xbb\xbfone\r\nthree\r\n"),
        (b"\xef\xbb\xbfone\n", "\ufeffé\n", "\ufeffé\n".encode()),
        (b"a\r\nb", "a\r\nb\nc", b"a\r\nb\r\nc"),
        (b"a\nb\r\n\nc\n\r\nd\n", "z\na\nb\nc\n\nd\n", b"z\na\nb\r\nc\n\r\nd\n"),
        (b"a\r\n", "", b""),
        (LATIN, f"# New\n{SEEN}size = 2\n", b"# New\nname = 'caf\xe9'\nsize = 2\n"),
        (b"a\n\xe9\n\xe8\nb\n", "x\n\ufffd\n\ufffd\ny\n", b"x\n\xe9\n\xe8\ny\n"),
        *(
            ("\ufeffa\r\n".encode(name), "é\nb\n", "\ufeffé\r\nb\r\n".encode(name))
            for name in ("utf-16-le", "utf-16-be")
        ),
        (b"\x89PNG\r\n\0", "text\n", b"text\n"),
    ],
)
async def test_a_rewritten_file_keeps_its_form(call, create, folder, old, content, new):
    create({"f": old})
    assert (await call("write_file", path="f", content=content)).success
    assert (folder / "f").read_bytes() == new


@pytest.mark.parametrize(
    ("old", "params", "reason"),
    [
        (LATIN, {"content": f"# Hi\n  {SEEN}"}, "line 2 is not"),
        (LATIN, {"content": f"{SEEN}size = 'é'\n"}, "line 2 is not"),
        (LATIN, {"content": SEEN, "exact": True}, "stands for bytes"),
        (b"\xe9\n\xe8\n", {"content": "\ufffd\n"}, "unclear which"),
    ],
)
async def test_no_byte_is_lost_to_what_stood_in_for_it(call, create, folder, old, params, reason):
    create({"f": old})
    assert "not UTF-8" in (await call("read_file", path="f")).output
    assert reason in (await call("write_file", path="f", **params)).error
    assert (folder / "f").read_bytes() == old


async def test_a_file_is_converted_when_that_is_asked_for(call, create, folder):
    create({"f": "\ufeffé\r\n".encode("utf-16-le")})
    assert "were kept" in (await call("write_file", path="f", content="é\n")).output
    await call("write_file", path="f", content="é\n", exact=True)
    assert (folder / "f").read_bytes() == "é\n".encode()


async def test_utf16_is_read_searched_and_edited(call, create, folder):
    create({"a.ps1": "\ufeffone\r\ndeux é\r\n".encode("utf-16-le")})
    assert (await call("read_file", path="a.ps1")).output == "one\r\ndeux é\r\n"
    assert (await call("grep", pattern="é$")).output == "a.ps1:2:deux é"
    await call("edit_file", path="a.ps1", old_text="one", new_text="1\n2")
    assert (folder / "a.ps1").read_bytes() == "\ufeff1\r\n2\r\ndeux é\r\n".encode("utf-16-le")
