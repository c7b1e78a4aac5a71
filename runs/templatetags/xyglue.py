"""The template tags of the design system. `{% load xyglue %}`."""

import re
from collections.abc import Iterable
from typing import Any

from django import template
from django.db.models import Model
from django.template.defaultfilters import stringfilter
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from healing.library.curation import withdrawn_fix
from runs.models import Run
from runs.web.presenters.calls import CHECK_WORDS, call_view
from runs.web.presenters.navigation import Navigation
from runs.web.presenters.problems import in_page_words
from runs.web.presenters.terminal import Piece
from runs.web.presenters.text import exact
from xyglue_apps.learning.models import Template
from xyglue_core.environment.levels import network_label
from xyglue_core.project.outcomes.text import without_colour

_TABLES: dict[str, type[Model]] = {"run": Run, "template": Template}

register = template.Library()

register.filter(exact)
register.filter(call_view)
register.filter("uncoloured", stringfilter(without_colour))
register.filter(network_label)
register.filter(withdrawn_fix)
register.filter(stringfilter(in_page_words))


@register.simple_tag(takes_context=True)
def navigation(context: template.Context) -> Navigation:
    is_admin = bool((context.get("can") or {}).get("administer"))
    return Navigation(context["request"].path, is_admin=is_admin)


@register.simple_tag(takes_context=True)
def link_to(context: template.Context, kind: str, key: str | int, label: str = "") -> SafeString:
    """A link to a run or a template that is known by its id alone, and may have been deleted."""
    known: Any = context.render_context.dicts[0]
    if (table := _TABLES[kind]) not in known:
        # One query for the page, however many it names.
        known[table] = set(table._default_manager.values_list("pk", flat=True))
    name = str(key)[:8] if kind == "run" else key
    if key in known[table]:
        return format_html('<a href="{}">{}</a>', reverse(kind, args=[key]), label or name)
    gone = f"{kind.capitalize()} {name}" if label else name
    return format_html('{} <span class="tag">deleted</span>', gone)


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


@register.filter
def dollars(cost: float | None) -> str:
    if cost is None:
        return "cost unknown"
    return f"${cost:.4f}" if 0 < cost < 0.01 else f"${cost:,.2f}"


@register.filter
def prose(text: object) -> SafeString:
    """A message, with what it has between backticks set as code. Nothing else is markup."""
    return mark_safe(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", exact(without_colour(str(text)))))


@register.filter
def pairs(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """For keys that people choose: to a template, `mapping.items` could be the key "items"."""
    return list(mapping.items())


@register.filter
def check_outcome(status: str | None) -> str:
    return CHECK_WORDS.get(status, status) if status else "not run"


@register.filter
def coloured(pieces: Iterable[Piece]) -> SafeString:
    return format_html_join("", '<span class="{}">{}</span>', pieces)
