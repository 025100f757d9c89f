import pytest
from support.browser import launch_browser
from support.catalogues import write_catalogue


@pytest.fixture(scope="package")
def shared_page():
    """Not for the session: Playwright's event loop would stay active in later tests."""
    with launch_browser() as browser:
        page = browser.new_page(has_touch=True, permissions=["clipboard-read", "clipboard-write"])
        page.set_default_timeout(20_000)
        yield page


@pytest.fixture
def page(shared_page):
    """A desktop window without stored reviews. A script's error fails the test."""
    errors = []

    def record_error(error):
        errors.append(error)

    shared_page.on("pageerror", record_error)
    shared_page.set_viewport_size({"width": 1280, "height": 720})
    yield shared_page
    shared_page.remove_listener("pageerror", record_error)
    shared_page.unroute_all()
    if shared_page.url.startswith("file:"):
        shared_page.evaluate("localStorage.clear()")
    assert errors == []


@pytest.fixture
def open_catalogue(page, tmp_path):
    def open_signs(signs, name="signs.html", **options):
        page.goto((path := write_catalogue(tmp_path / name, signs, **options)).as_uri())
        return path

    return open_signs
