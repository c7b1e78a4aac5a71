"""The three roles, and which one each request needs. No view checks a role for itself."""

import re
from enum import IntEnum
from typing import Any

from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest

# Admins are Django's superusers, approvers are in this group, and everyone else is a viewer.
APPROVERS = "approvers"


class Role(IntEnum):
    """Each may do all that those before it may."""

    VIEWER = 1
    APPROVER = 2
    ADMIN = 3

    def __str__(self) -> str:
        return self.name.lower()

    @property
    def with_article(self) -> str:
        return f"{'a' if self is Role.VIEWER else 'an'} {self}"


ROLES = {str(role): role for role in Role}

# The first match counts. A route that nothing matches can be read by a viewer and changed only by
# an admin, so one that is added later starts closed.
_TO_READ = [
    (Role.ADMIN, r"/admin(/.*)?"),
    (Role.APPROVER, r"(/api)?/folders(/.*)?|/runs/[^/]+/edit/"),
]
_TO_CHANGE = [
    (Role.VIEWER, r"/sign-out/|/account/.*"),
    (Role.APPROVER, r"/|(/api)?/templates/[^/]+/run/?"),
    (Role.APPROVER, r"(/api)?/(runs|proofs|schedules|assistant)(/.*)?"),
]


def is_a_change(method: str | None) -> bool:
    return method not in ("GET", "HEAD", "OPTIONS")


def role_needed(method: str | None, path: str) -> Role:
    rules, otherwise = (_TO_CHANGE, Role.ADMIN) if is_a_change(method) else (_TO_READ, Role.VIEWER)
    return next((role for role, rule in rules if re.fullmatch(rule, path, re.DOTALL)), otherwise)


def role_of(user: User | AnonymousUser) -> Role | None:
    """None for nobody, and for a deactivated account."""
    if not user.is_active:
        return None
    if user.is_superuser:
        return Role.ADMIN
    is_approver = any(group.name == APPROVERS for group in user.groups.all())
    return Role.APPROVER if is_approver else Role.VIEWER


def template_context(request: HttpRequest) -> dict[str, Any]:
    """For hiding what would be refused. The refusal itself is the middleware's."""
    role: Role | None = getattr(request, "role", None)
    return {
        "role": str(role or ""),
        "can": {"drive": role in (Role.APPROVER, Role.ADMIN), "administer": role is Role.ADMIN},
    }
