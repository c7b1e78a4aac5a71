"""What the browser tests share."""

import os
from functools import cache
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"width": 375, "height": 740}
_NEVER_SERIOUS = {"region": {"enabled": False}}
# The rules whose verdict a theme or a width can change.
_RULES_OF_LOOKS = [
    "color-contrast",
    "link-in-text-block",
    "scrollable-region-focusable",
    "button-name",
    "link-name",
    "label",
]


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def say(page, text):
    """Sends a message from the assistant's page, and gives XYGLUE's answer to it."""
    page.get_by_label("Your message").fill(text)
    with page.expect_navigation():
        click(page, "Send")
    return page.locator(".said.reply").last


def expect_refusals(console):
    """The browser complains of each form that was answered with an error."""
    console[:] = [line for line in console if "responded with a status of 4" not in line]


def badge(page):
    return page.locator(".run-header .badge").first


def watch(page, server, run):
    page.goto(f"{server.url}/runs/{run['id']}/")
    page.wait_for_selector("[data-connected]")


def shown_run(page, server):
    return server.api.get(f"/api/runs/{page.url.split('/runs/')[1].split('/')[0]}").json()


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return started.value.path()


def timeline_text(page):
    return " ".join(page.locator(".timeline").text_content().split())


def tab_to(page, target):
    for _ in range(80):
        if target.evaluate("target => target == document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"The Tab key never reaches {target}.")


def findings(page, name):
    """What axe finds serious, in both themes, and whatever overflows a phone.

    With XYGLUE_TEST_SCREENSHOTS naming a folder, it also saves a picture of each look.
    """
    found, desktop = [], page.viewport_size
    page.evaluate(f"() => {{ {_axe().axe_script}\n}}")
    looks = [
        ("light", desktop, {"rules": _NEVER_SERIOUS}),
        ("dark", PHONE, {"runOnly": _RULES_OF_LOOKS}),
    ]
    for theme, size, only in looks:
        page.emulate_media(color_scheme=theme, reduced_motion="reduce")
        page.set_viewport_size(size)
        options = {"resultTypes": ["violations"], **only}
        found += [
            f"{name}, {theme}: {rule['id']} at {[node['target'] for node in rule['nodes'][:3]]}"
            for rule in page.evaluate("async o => (await axe.run(o)).violations", options)
            if rule["impact"] in ("serious", "critical")
        ]
        if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
            found.append(f"{name} is wider than {size['width']} pixels")
    if folder := os.environ.get("XYGLUE_TEST_SCREENSHOTS"):
        for theme in ("light", "dark"):
            for size in (desktop, PHONE):
                page.emulate_media(color_scheme=theme)
                page.set_viewport_size(size)
                picture = Path(folder, f"{name}-{theme}-{size['width']}.png")
                page.screenshot(path=picture, full_page=True)
    page.emulate_media(color_scheme="light")
    page.set_viewport_size(desktop)
    return found


_axe = cache(Axe)
