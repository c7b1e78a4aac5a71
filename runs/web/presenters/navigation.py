"""The links at the top of every page, and in the admin's sidebar."""

from typing import Any, NamedTuple

from django.apps import apps
from django.http import HttpRequest
from django.urls import reverse

from runs.web.presenters.attention import Attention

# Each page's label and URL name. A group's own link leads to its first page.
GROUPS = {
    "Runs": {"All runs": "home", "Search": "search"},
    "Automation": {"Schedules": "schedules", "Assistant": "assistant", "Sessions": "sessions"},
    "Library": {"Templates": "templates", "Patterns": "patterns", "Memory": "memory"},
    "Reports": {"Insights": "insights", "Evaluations": "evaluations"},
}
_MENU = {
    "Settings": "settings",
    "Your account": "account",
    "Activity": "activity",
    "API": "api:openapi-view",
}
_ADMIN_TABLES = {
    "Runs": {"Runs": "runs_run"},
    "Library": {
        "Templates": "capture_template",
        "Patterns": "healing_pattern",
        "Ground records": "capture_groundrecord",
    },
    "Team": {"Accounts": "team_account", "API tokens": "team_apitoken"},
}


class Link(NamedTuple):
    label: str
    url: str
    is_current: bool


class Navigation:
    def __init__(self, path: str, *, is_admin: bool) -> None:
        self._path = path
        self.needs_you = self._link("Needs you", "needs-you")
        self.groups: list[Link] = []
        # The group that this page belongs to, if any, and the pages of that group.
        self.group = ""
        self.pages: list[Link] = []
        for group, names in GROUPS.items():
            pages = self._links(names)
            if any(page.is_current for page in pages):
                self.group, self.pages = group, pages
            self.groups.append(Link(group, pages[0].url, group == self.group))
        self.menu = self._links(_MENU | {"Admin": "admin:index"} if is_admin else _MENU)

    def _links(self, names: dict[str, str]) -> list[Link]:
        return [self._link(label, name) for label, name in names.items()]

    def _link(self, label: str, name: str) -> Link:
        url = reverse(name)
        below = f"{url}runs/" if name == "home" else url
        return Link(label, url, self._path == url or self._path.startswith(below))


def admin_sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    """In Unfold's form: the way back to the dashboard, and then the tables by group."""
    needs_you = {
        "title": "Needs you",
        "link": reverse("needs-you"),
        "badge": Attention().count,
        "badge_variant": "primary",
    }
    # Unfold would mark this link on every page, since each address begins with it.
    dashboard = {"title": "Dashboard", "link": reverse("home"), "active": False}
    groups = dict(_ADMIN_TABLES)
    if apps.is_installed("procrastinate.contrib.django"):
        groups["Runs"] = groups["Runs"] | {"Workers' jobs": "procrastinate_procrastinatejob"}
    tables = [
        {
            "title": group,
            "items": [
                {"title": label, "link": reverse(f"admin:{table}_changelist")}
                for label, table in names.items()
            ],
        }
        for group, names in groups.items()
    ]
    return [{"items": [needs_you, dashboard]}, *tables]
