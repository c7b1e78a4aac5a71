import pytest

from thinking.model.hollow_checks import fault_in
from xyglue_core.brief.model import Check
from xyglue_core.project.folder import Folder

RUN = 'python "$XYGLUE_CHECKS/c.py"'


@pytest.fixture
def fault(tmp_path):
    (tmp_path / "old.py").write_text("x = 1\n")
    return lambda run, files=None: fault_in(Check(name="c", run=run, files=files), Folder(tmp_path))


@pytest.mark.parametrize(
    "run",
    [
        "true",
        "echo ok && exit 0",
        "pytest || true",
        "pytest && echo PASS || echo FAIL",
        "pytest; echo done",
        "pytest\nexit 0",
        "pytest 2>&1 | tail -5",
        "set -e; pytest || :",
        "test -f old.py",
        "python3 -c 'print(1); assert True'",
        "python --version",
    ],
)
def test_a_command_that_cannot_fail_is_hollow(fault, run):
    assert "cannot fail" in fault(run)


@pytest.mark.parametrize(
    "run",
    [
        "pytest && echo ok",
        "make || true; pytest",
        "set -e\npytest\necho ok",
        "set -o pipefail; pytest | tail",
        "./app | grep -q '|| true'",
        "pytest || exit 1; echo ok",
        "pytest && ./app | tail",
        "if ./app; then exit 1; fi; true",
        'test "$(./app)" = 3',
        "test -f new.py",
        "python -c 'import new'",
        "newtool --version",
        "python - <<EOF\nassert it's\nEOF",
    ],
)
def test_a_command_that_can_fail_is_let_through(fault, run):
    assert fault(run) is None


@pytest.mark.parametrize(
    ("run", "code", "said"),
    [
        (RUN, "def test_it():\n    assert 1 == 1", "asserts nothing"),
        (RUN, "assert (", "syntax error"),
        ("python c.py", "assert x", "never uses its files"),
        ("python ${XYGLUE_CHECKS}/other.py", "assert x", "not among its own files"),
        (RUN, "import sys, app\nsys.exit(app.f() != 1)", None),
        ('pytest "$XYGLUE_CHECKS"/c*.py', "assert x", None),
        (f"{RUN} | grep -q 3", "print(3)", None),
    ],
)
def test_a_checks_own_files_must_be_used_and_assert_something(fault, run, code, said):
    found = fault(run, {"c.py": code})
    assert said in found if said else found is None
