"""Ways to work an explorer on a page."""

from xml.etree import ElementTree

from playwright.sync_api import expect


def settled(explorer):
    expect(explorer).to_have_attribute("aria-busy", "false")


def show(explorer, view):
    explorer.locator(f'[role="tab"][data-view="{view}"]').click()
    settled(explorer)


def slide(explorer, axis, size):
    explorer.get_by_label(axis, exact=True).fill(str(size))
    settled(explorer)


def downloaded_svg(page, button):
    with page.expect_download() as download:
        button.click()
    return ElementTree.parse(download.value.path()).getroot()
