"""Headless Chromium, which may reach loopback and nothing else."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@contextmanager
def open_page(url, scheme="light"):
    """The page keeps its script errors in `errors`, and the addresses that it asked for in `asked`."""
    with sync_playwright() as playwright:
        options = {"args": [*QUIET, NO_OTHER_HOST], "chromium_sandbox": hasattr(os, "geteuid") and os.geteuid() != 0}
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), **options)
        page = browser.new_context(color_scheme=scheme, viewport={"width": 1280, "height": 860}).new_page()
        page.errors, page.asked = [], []
        page.on("pageerror", lambda error: page.errors.append(error))
        page.on("request", lambda request: page.asked.append(request.url))
        page.goto(url)
        try:
            yield page
        finally:
            browser.close()
