"""The system's Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

from support.requirements import require_dependency, require_module


@contextmanager
def launch_browser():
    """No host name resolves in it, so a request that no test intercepts goes nowhere."""
    path = shutil.which("chromium") or shutil.which("google-chrome")
    require_dependency(path, "Chromium")
    require_module("playwright")
    from playwright.sync_api import sync_playwright

    flags = ["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=flags) as browser,
    ):
        yield browser
