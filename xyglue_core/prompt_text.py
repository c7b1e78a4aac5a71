"""Lays text out for a model to read."""

import re
from collections.abc import Iterable


def sections(*parts: tuple[str, str]) -> str:
    """Markdown, without the parts that are empty."""
    return "\n\n".join(f"# {title}\n\n{body.strip()}" for title, body in parts if body.strip())


def bullets(items: Iterable[str]) -> str:
    return "\n".join("- " + item.strip().replace("\n", "\n  ") for item in items)


def fenced(text: str) -> str:
    """Quote text so that nothing in it can end the quotation."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}" if text.strip() else ""


def clip(text: str, most: int) -> str:
    """Keep the head and the tail, where errors and summaries are."""
    if len(text) <= most:
        return text
    half = max(most // 2, 1)
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
