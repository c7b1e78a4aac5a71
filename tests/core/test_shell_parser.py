import pytest

from healing.command_edits import with_program, with_variable
from healing.effects import only_fetches
from xyglue_apps.learning.template_specs.slots import is_only_data
from xyglue_core.shell import simple_commands


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        ("""A=1 env B=2 x "a b" 'c'\\ d 2>&1 | y >out e""", [["x", "a b", "c d"], ["y", "e"]]),
        ("x 'a; b' é # y", [["x", "a; b", "é"]]),
        ("x $(y `z`)", [["x", "$(y `z`)"], ["y", "`z`"], ["z"]]),
        ("for n in 1 2; do x; done", [["for"], ["x"]]),
        ("x - <<END && y\nit's z\nEND\n", [["x", "-"], ["y"]]),
        ("x a\n\\y b", [["x", "a"], ["y", "b"]]),
        ("x a$| y \\\n  b \\\n", [["x", "a$"], ["y", "b"]]),
        ("x\r\ny", [["x\r"], ["y"]]),
        ("x >&- a", [["x", "a"]]),
        ("x - 2>f", [["x", "-"]]),
    ],
)
def test_commands_are_read_as_a_shell_reads_them(script, commands):
    assert simple_commands(script) == commands


@pytest.mark.parametrize("script", ["curl u 'a", "curl u )", "echo `curl u` `x`", "echo\n\\\nx u"])
def test_what_cannot_be_read_is_never_taken_for_harmless(script):
    assert simple_commands(script) == []
    assert not only_fetches(script) and not is_only_data(script, "u")


@pytest.mark.parametrize(
    "script", ["curl u >f -d a", "curl -d<<E a u\nE\n", "curl u\n\\x", "curl u -d\\\n 2>&1"]
)
def test_no_word_hides_from_the_test_for_a_fetch(script):
    assert not only_fetches(script)


def test_deep_nesting_is_read():
    assert simple_commands("( " * 5000 + "x" + " )" * 5000) == [["x"]]


def test_only_a_program_is_replaced():
    script = "echo 'é; X' X && A=1 X a | xargs X\ncat <<E\nX\nE\nif X; then :; fi"
    wanted = "echo 'é; X' X && A=1 Y a | xargs Y\ncat <<E\nX\nE\nif Y; then :; fi"
    assert with_program(script, "X", "Y") == wanted


def test_only_a_plain_assignment_is_replaced():
    script = "L=C x L=C; export L='C'; env L=C y; L=$M z"
    assert with_variable(script, "L", "a b") == (
        "L='a b' x L=C; export L='a b'; env L='a b' y; L=$M z"
    )


@pytest.mark.parametrize(
    ("script", "is_data"),
    [
        ("mkdir books && echo a > books/a", True),
        ("true && ./books", False),
        ("A=books x", False),
        ("find . -exec books {} +", False),
        ("env books", False),
        ("pip install books", False),
    ],
)
def test_a_value_is_data_only_where_nothing_runs_it(script, is_data):
    assert is_only_data(script, "books") == is_data
