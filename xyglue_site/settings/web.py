"""The server's settings. Importing them reads `config.toml`, and writes nothing."""

import re
from hashlib import sha256
from os import fsencode
from pathlib import Path

from django.utils.functional import lazy

from xyglue_core.limits import MAX_BRIEF_BYTES, MAX_BRIEF_STEPS
from xyglue_core.server_config import server_config
from xyglue_site.settings import base
from xyglue_site.settings.base import *  # noqa: F403
from xyglue_site.tokens import secret_key

DEBUG = False
SECRET_KEY = lazy(secret_key, str)()
XYGLUE_SERVER = server_config()
# The ASGI middleware in front of Django also compares the port, which this list cannot.
ALLOWED_HOSTS = [XYGLUE_SERVER.local_name, "localhost"]
ROOT_URLCONF = "xyglue_site.urls"
# Templates need a zone. Pages show times in the browser's own.
TIME_ZONE = "UTC"  # type: ignore[assignment]
# JSON escapes can make a Brief that is within its limit several times longer.
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * MAX_BRIEF_BYTES
# The Brief editor sends a few fields for each step.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10 * MAX_BRIEF_STEPS

INSTALLED_APPS = [
    "unfold",
    "unfold.contrib.import_export",
    "import_export",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
    "ninja",
    *base.INSTALLED_APPS,
    "xyglue_apps.team",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "xyglue_site.middleware.content_security_policy",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "xyglue_site.middleware.require_sign_in",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]

# Browsers share cookies between the ports of a host, so each data folder names its own.
_suffix = sha256(fsencode(base.XYGLUE_HOME)).hexdigest()[:10]
SESSION_COOKIE_NAME = f"xyglue_session_{_suffix}"
SESSION_COOKIE_AGE = 30 * 24 * 3600
CSRF_COOKIE_NAME = f"xyglue_csrf_{_suffix}"
XYGLUE_BROWSER_COOKIE_NAME = f"xyglue_browser_{_suffix}"
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "xyglue_site.views.csrf_failure"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
LOGIN_URL = "/sign-in/"
LOGIN_REDIRECT_URL = "/"
_validators = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_validators}.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": f"{_validators}.CommonPasswordValidator"},
    {"NAME": f"{_validators}.NumericPasswordValidator"},
    {"NAME": f"{_validators}.UserAttributeSimilarityValidator"},
    {"NAME": "xyglue_apps.team.accounts.EndsAccess"},
]

if XYGLUE_SERVER.public_host:
    ALLOWED_HOSTS.append(re.sub(r":\d+$", "", XYGLUE_SERVER.public_host))
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True

if not XYGLUE_SERVER.shares_its_host:
    # With this prefix, no other host of the same domain can set them.
    SESSION_COOKIE_NAME = f"__Host-{SESSION_COOKIE_NAME}"
    CSRF_COOKIE_NAME = f"__Host-{CSRF_COOKIE_NAME}"

# A wheel carries templates/ and static/ inside this package; a checkout has them beside it.
_package = Path(__file__).parent.parent
_assets = _package if (_package / "templates").is_dir() else _package.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "xyglue_apps.team.roles.template_context",
            ]
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_ALLOW_ALL_ORIGINS = False
# Browsers ask again each time, so an upgrade never meets a stale script.
WHITENOISE_MAX_AGE = 0

UNFOLD = {
    "SITE_TITLE": "XYGLUE admin",
    "SITE_HEADER": "XYGLUE",
    "SITE_ICON": "/static/xyglue/icon.svg",
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": "/static/xyglue/icon.svg"}],
    "SIDEBAR": {"navigation": "runs.web.presenters.navigation.admin_sidebar"},
    # The greys and the accent of static/xyglue/tokens.css.
    "COLORS": {
        "base": {
            "50": "#f6f6f9",
            "100": "#eeeff4",
            "200": "#e2e3eb",
            "300": "#c6c8d6",
            "400": "#a0a4b9",
            "500": "#5c6075",
            "600": "#44485d",
            "700": "#353949",
            "800": "#2a2d3c",
            "900": "#181a24",
            "950": "#0f1017",
        },
        "primary": {
            "50": "#f5f3ff",
            "100": "#ebe7ff",
            "200": "#d9d1ff",
            "300": "#c2b5ff",
            "400": "#ab98ff",
            "500": "#9a85f8",
            "600": "#5b3fd6",
            "700": "#4c32bd",
            "800": "#3e2999",
            "900": "#322279",
            "950": "#1f154d",
        },
    },
}
