import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import require
from tests.web.processes import Server, sign_in

# Or the browser would ask about a dozen static files with every page.
_CACHED_FILES = "import xyglue_site.settings.web as web; web.WHITENOISE_MAX_AGE = 3600; "
# What a browser does for a person, or for its own safety, and that costs a third of these tests.
_LIGHTER = [
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-site-isolation-trials",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,RenderDocument,"
    "SpareRendererForSitePerProcess,BackForwardCache,PaintHolding,HttpsUpgrades",
]


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """By module, so that no test depends on which files its worker ran before."""
    server = Server(tmp_path_factory.mktemp("home"), prelude=_CACHED_FILES).start()
    yield server
    server.stop()


@pytest.fixture
def server(shared_server):
    """No test may make it log a fault."""
    logged = len(shared_server.log.read_text())
    yield shared_server
    (shared_server.home / "config.toml").unlink(missing_ok=True)
    assert shared_server.log.read_text()[logged:] == ""


@pytest.fixture
def owner(server):
    """An HTTP client that is signed in to the pages."""
    with server.client() as client:
        sign_in(client, server.link)
        yield client


@pytest.fixture(scope="module")
def browser():
    """By module, because Playwright's event loop would be in the way of async tests."""
    chromium = require("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_LIGHTER)


@pytest.fixture
def console():
    """What the browser complained of. A test that expects a complaint takes it out."""
    complaints = []
    yield complaints
    assert complaints == []


@pytest.fixture(scope="module")
def tab(browser):
    """Only one: Chromium draws a second at a frame a second, and each click waits for frames."""
    return browser.new_page()


@pytest.fixture
def page(tab, server, console):
    """A blank tab that is signed in."""
    listeners = {
        "console": lambda message: console.append(message.text),
        "pageerror": lambda error: console.append(str(error)),
    }
    tab.set_viewport_size({"width": 1280, "height": 860})
    # With no graphics card, a turning spinner takes most of a core.
    tab.emulate_media(color_scheme="light", reduced_motion="reduce")
    tab.goto(f"{server.link}&next=/healthz")
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.unroute_all(behavior="ignoreErrors")
    tab.goto("about:blank")
