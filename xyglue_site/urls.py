from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.templatetags.static import static
from django.urls import include, path
from django.views.generic import RedirectView

from runs.models import Run
from runs.web.admin import RunAdmin
from xyglue_site.api import api
from xyglue_site.sign_in import sign_in, sign_out
from xyglue_site.views import healthz

# `xyglue_apps.team.admin` edits accounts, by role instead of by group and permission.
admin.site.unregister([User, Group])
admin.site.register(Run, RunAdmin)
if apps.is_installed("procrastinate.contrib.django"):
    from runs.web.jobs_admin import register_jobs

    register_jobs()

urlpatterns = [
    path("healthz", healthz),
    path("favicon.ico", RedirectView.as_view(url=static("xyglue/icon.svg"))),
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-out/", sign_out, name="sign-out"),
    # The admin's own forms would check passwords without slowing down wrong ones.
    path("admin/login/", RedirectView.as_view(url="/admin/")),
    path("admin/password_change/", RedirectView.as_view(pattern_name="account")),
    path("admin/logout/", sign_out),
    path("admin/", admin.site.urls),
    path("api/", api.urls),
    path("", include("runs.web.urls")),
    path("", include("runs.web.views.learning")),
    path("", include("runs.web.views.evaluations")),
    path("", include("xyglue_apps.learning.urls")),
    path("", include("healing.urls")),
    path("", include("xyglue_apps.sessions.urls")),
    path("", include("xyglue_apps.automation.urls")),
    path("", include("xyglue_apps.team.urls")),
]
