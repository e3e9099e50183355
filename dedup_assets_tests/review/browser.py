"""The system's Chromium, the site on a loopback port, and what every page must pass."""

import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager

import uvicorn
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
PHONE = {"width": 360, "height": 700}

_SWITCHES = (
    *"--headless --no-sandbox --no-first-run --disable-gpu --disable-dev-shm-usage --disable-extensions".split(),
    *"--disable-background-networking --disable-component-update --disable-back-forward-cache".split(),
    *"--no-startup-window --no-proxy-server --remote-debugging-port=0".split(),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
)
_OVERFLOWING = """[document.documentElement, ...document.querySelectorAll(".scroll:has(> .rows), main > .card")]
    .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.outerHTML.slice(0, 120))"""

expect.set_options(timeout=60_000)


@contextmanager
def chromium_process(profile):
    """Yields the address at which Playwright can connect."""
    command, port_file = [CHROMIUM, *_SWITCHES, f"--user-data-dir={profile}"], profile / "DevToolsActivePort"
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            while not (port_file.exists() and "\n" in port_file.read_text()):
                assert process.poll() is None, "Chromium did not start"
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port_file.read_text().split()[0]}"
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def serving(app, **options):
    """Serves an ASGI application from a thread, and yields its port."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=5, **options))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def watched_page(browser, address, **options):
    """Anything on the console but a refused form fails the test, as does a request to another site."""
    complaints = []
    with browser.new_context(base_url=address, **options) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("console", lambda message: _is_refusal(message.text) or complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: request.url.startswith(address) or complaints.append(request.url))
        yield page
    assert not complaints, complaints


def _is_refusal(message):
    return "status of 400" in message or "status of 409" in message


def press(page, key):
    """A key that leads to another page."""
    with page.expect_navigation():
        page.keyboard.press(key)


def assert_accessible(page):
    """axe-core finds nothing on the page as it is now, and neither the page nor a list is wider than the window."""
    # Preloading would fetch the style sheets by script, which the content policy forbids.
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    assert not found.violations_count, f"{page.url}: {found.generate_report()}"
    assert page.evaluate(_OVERFLOWING) == [], page.url
