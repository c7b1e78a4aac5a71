"""The assistant's page."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from runs.web.presenters.regions import version_of
from runs.web.statuses import status_for
from runs.web.views.common import text_of
from xyglue_apps.automation.assistant.channel import Channel, has_a_model
from xyglue_apps.automation.assistant.telegram.supervisor import bot_status
from xyglue_apps.automation.schedules.timing import zone_names
from xyglue_core.errors import XyglueError

_CHANNEL = Channel("dashboard")
_MESSAGES_A_PAGE = 40


@require_http_methods(["GET", "HEAD", "POST"])
def page(request: HttpRequest) -> HttpResponse:
    context, status = {}, 200
    if request.method == "POST":
        try:
            _CHANNEL.hear(
                text_of(request.POST, "text"),
                by=request.user.get_username(),
                seen=_number(request.POST.get("seen", "")) or 0,
                timezone=zone_names().get(request.POST.get("timezone", "").lower()),
            )
            return redirect("assistant")
        except XyglueError as error:
            context, status = {"problem": error, "typed": request.POST}, status_for(error)
    return render(
        request, "automation/assistant.html", _conversation(request) | context, status=status
    )


@require_safe
def latest(request: HttpRequest) -> HttpResponse:
    """Asked for each second. Nothing is sent, and so nothing is redrawn, unless it has changed."""
    context = _conversation(request)
    if context["version"] == request.GET.get("version"):
        return HttpResponse(status=204)
    return render(request, "automation/conversation.html", context)


def _number(given: str) -> int | None:
    return int(given) if given.isdecimal() and len(given) < 19 else None


def _conversation(request: HttpRequest) -> dict[str, Any]:
    after = _number(request.GET.get("after", ""))
    telegram, problems = bot_status()
    context: dict[str, Any] = {"telegram": telegram, "problems": problems, "after": after}
    try:
        said = _CHANNEL.read(after, _MESSAGES_A_PAGE)
        first = said.items[0].id if said.items else 1
        context |= {"said": said, "has_a_model": has_a_model(), "has_earlier": first > 1}
        context["earlier"] = max(first - 1 - _MESSAGES_A_PAGE, 0)
    except XyglueError as error:
        context["problems"] = [*dict.fromkeys([str(error), *problems])]
    return context | {"version": version_of(context)}
