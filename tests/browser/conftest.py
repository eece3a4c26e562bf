import pytest

from tests.browser.driving import CHROMIUM, new_page, open_browser, start_lab


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        pytest.skip("no Chromium on PATH, so the browser tests cannot run")
    with open_browser() as opened:
        yield opened


@pytest.fixture
def page(browser):
    """A blank page, for files that need no kernel."""
    with new_page(browser) as opened:
        yield opened


@pytest.fixture(scope="package")
def lab(browser, tmp_path_factory):
    with start_lab(browser, tmp_path_factory.mktemp("lab")) as started:
        yield started
