import pytest

from xyglue_core.brief.model import Check, Step
from xyglue_core.environment.levels import requested_network


@pytest.mark.parametrize(
    ("written", "level"),
    [
        (False, False),
        ("no", False),
        ([], False),
        (True, True),
        (" Yes", True),
        (1, True),
        ("Packages ", "packages"),
        (["packages"], "packages"),
        ("API.example.com.", ["api.example.com"]),
        ("a.example, localhost:5432", ["a.example", "localhost:5432"]),
        (["packages", "db", "db", "[::1]:80", "*.b.example"], ["db", "[::1]:80", "*.b.example"]),
        (["bücher.example"], ["xn--bcher-kva.example"]),
    ],
)
def test_a_level_is_read_as_people_write_it(written, level):
    step = Step(id="a", tool="shell_exec", network=written)
    assert step.network == level and type(step.network) is type(level)
    assert Step.model_validate_json(step.model_dump_json()) == step


@pytest.mark.parametrize(
    "written",
    ["pakages", "", 7, {"a": 1}, [True], ["true"], ["*"], ["*.com"], ["a.example:0"], ["0x7f.1"]],
)
def test_anything_else_is_refused(written):
    with pytest.raises(ValueError, match=r"should be|stand alone"):
        Check(name="a", run="true", network=written)


def test_a_url_in_place_of_a_host_is_explained():
    with pytest.raises(ValueError, match="no scheme or path"):
        requested_network(["https://a.example/x"])


def test_a_model_cannot_say_true():
    assert requested_network(True) == "packages"
