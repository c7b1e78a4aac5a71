"""The real settings, on a data folder of this test process's own."""

import atexit
import os
import shutil
import sys
import tempfile

from tests import postgres

for name in list(os.environ):
    if name.startswith("XYGLUE_") and not name.startswith("XYGLUE_TEST_"):
        del os.environ[name]
for name in ("ANTHROPIC_API_KEY", "VIRTUAL_ENV", "CONDA_PREFIX"):
    os.environ.pop(name, None)
# Most made-up projects declare packages that they never install. tests/projects turns this on.
os.environ["XYGLUE_SETUP"] = "false"
os.environ["XYGLUE_HOME"] = os.path.realpath(tempfile.mkdtemp(prefix="xyglue-test-"))
atexit.register(shutil.rmtree, os.environ["XYGLUE_HOME"], ignore_errors=True)
# A version manager's shim takes several times as long to start as the Python behind it.
if "shims" in (shutil.which("python3", path=os.environ["PATH"].replace(sys.prefix, "")) or ""):
    os.environ["PATH"] = f"{sys.base_prefix}/bin{os.pathsep}{os.environ['PATH']}"
if postgres.SERVER:
    os.environ["XYGLUE_DATABASE_URL"] = postgres.new_database_url()

from xyglue_site.settings.web import *  # noqa: E402, F403
from xyglue_site.settings.web import DATABASES  # noqa: E402

# A real database, at the usual place, so that the commands a test starts share it.
DATABASES["default"]["TEST"] = {"NAME": DATABASES["default"]["NAME"]}
