"""The database and the apps that own tables. The web stack would slow every start."""

import os

from xyglue_core.home import data_folder
from xyglue_site import databases

XYGLUE_HOME = data_folder()

INSTALLED_APPS = [
    "runs",
    "healing",
    "xyglue_apps.learning",
    "xyglue_apps.sessions",
    "xyglue_apps.automation",
]

# A bare DATABASE_URL belongs to the user's project.
if _url := os.environ.get("XYGLUE_DATABASE_URL", "").strip():
    DATABASES = {"default": databases.postgres(_url)}
    INSTALLED_APPS.append("procrastinate.contrib.django")
else:
    DATABASES = {"default": databases.sqlite(XYGLUE_HOME / databases.SQLITE_FILE)}
PROCRASTINATE_AUTODISCOVER_MODULE_NAME = ""
# On PostgreSQL, how long a process may be silent before others take its runs.
XYGLUE_LEASE_SECONDS = 30.0
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

USE_I18N = False
USE_TZ = True
# None leaves the process's time zone alone, which matters inside a user's script.
TIME_ZONE = None
LOGGING_CONFIG: str | None = None
