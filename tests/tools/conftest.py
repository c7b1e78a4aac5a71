import pytest

from xyglue_core.environment.environment import Environment
from xyglue_core.tools.context import ToolContext
from xyglue_core.tools.executor import execute
from xyglue_core.tools.toolbox import Toolbox


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "copy").mkdir()
    return tmp_path / "copy"


@pytest.fixture
def emitted():
    return []


@pytest.fixture
def context(folder, emitted):
    return ToolContext(Environment(folder, folder.parent / "home", timeout=30), emitted.append)


@pytest.fixture
def call(context):
    return lambda name, **params: execute(Toolbox().get(name), params, context)


@pytest.fixture
def create(folder):
    def write(files):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    return write
