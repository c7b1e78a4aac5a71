import pytest

from xyglue_core.environment.environment import Environment
from xyglue_core.environment.screen import Screen

MANY = "".join(f"{n}\n" for n in range(500))


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("a\r\nb\r\r\n\0\tc\x0c", "a\r\nb\r\n\0\tc\x0c"),
        (" 10%\r 50%\r100%\ndone\r", "100%\ndone"),
        ("a long frame\r\x1b[Kshort\n", "short\n"),
        ("a long frame\x1b[2K\x1b[1Gshort", "short"),
        ("[    ] Starting\r[ OK ]\r\n", "[ OK ] Starting\n"),
        ("work |\b/\b-\bdone", "work done"),
        ("\x1b[?25l\x1b[1;31mred\x1b(B\x1b[m\x07", "red"),
        ("\x1b]8;;file:a\x1b\\link\x1b]8;;\x07", "link"),
        ("a 1\nb 1\n\x1b[2Aa 2\nb 2\nend", "a 2\nb 2\nend"),
        ("a 1\nb 1\n\x1b[2F\x1b[JWARNING\na 2\n", "WARNING\na 2\n"),
        ("a 1\nb 1\n\x1b[2A\x1b[2C2\r\x1b[2Bend", "a 2\nb 1\nend"),
        ("error\x1b[2J\x1b[Hwatching", "error\nwatching"),
        ("get token-0123456789 now\rsaving", "saving               now"),
        (f"{MANY}old\n\x1b[Anew\n", f"{MANY}new\n"),
        ("\x1b[999999A\x1b[999999Dx", "x"),
    ],
    ids=lambda text: repr(text[-24:]),
)
@pytest.mark.parametrize("size", [1, 3, 10_000])
def test_it_shows_what_a_terminal_would_wherever_chunks_end(written, shown, size):
    screen = Screen()
    settled = [screen.feed(written[at : at + size]) for at in range(0, len(written), size)]
    assert "".join(settled) + screen.feed("", final=True) == shown


def test_an_endless_line_is_not_held_back():
    screen = Screen()
    assert sum(len(screen.feed("x" * 5_000)) for _ in range(100)) > 490_000


async def test_a_warning_between_two_progress_bars_is_not_cut_out(tmp_path):
    bar = r"printf '\033[2K\rfetching %d of 3000' $(seq 3000); echo"
    shell, live = Environment(tmp_path, tmp_path / "home"), []
    result = await shell.run(f"{bar}; echo WARNING; {bar}", on_output=live.append)
    assert result.output == "fetching 3000 of 3000\nWARNING\nfetching 3000 of 3000\n"
    assert "".join(live).count("fetching") == 6000
    assert (await shell.run(r"printf 'a\rb'", raw=True)).output == "a\rb"
