"""The workers' queue in the admin. It is read-only: a job that was dropped is queued again."""

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from procrastinate.contrib.django.models import ProcrastinateJob
from procrastinate.jobs import Status
from unfold.admin import ModelAdmin

_STATES = {Status.TODO.value: "Waiting for a worker", Status.DOING.value: "With a worker"}


class JobAdmin(ModelAdmin):  # type: ignore[misc]
    list_display = fields = ["run", "state"]
    list_display_links = None
    # As workers take them.
    ordering = ["-priority", "id"]

    def run(self, job: ProcrastinateJob) -> str:
        run_id = job.args["run_id"]
        link = '<a class="text-primary-600 dark:text-primary-500" href="{}">{}</a>'
        return format_html(link, reverse("run", args=[run_id]), run_id[:8])

    def state(self, job: ProcrastinateJob) -> str:
        return _STATES.get(job.status, job.status.capitalize())

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False


def register_jobs() -> None:
    """Procrastinate's own shows its internals, and does not fit the admin's theme."""
    admin.site.unregister(ProcrastinateJob)
    admin.site.register(ProcrastinateJob, JobAdmin)
