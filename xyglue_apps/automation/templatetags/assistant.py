"""The template filter of the assistant's page. `{% load assistant %}`."""

import re

from django import template
from django.utils.safestring import SafeString, mark_safe

from runs.web.presenters.text import exact

register = template.Library()

_HEADING = re.compile(r"\ARun .*|^[ABC]: .*|^(?:Checks|Note):", re.MULTILINE)


@register.filter
def with_headings(brief: str) -> SafeString:
    """A Brief is plain text, for any channel. Bold titles let the eye find its three paths."""
    return mark_safe(_HEADING.sub(r"<strong>\g<0></strong>", exact(brief)))
