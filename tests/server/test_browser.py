"""The playground page in Chromium, with the default checkpoint."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from sensegraft.enums import DEFAULT_ENCODER

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")]


@pytest.fixture(scope="module")
def browser_and_url(start_server):
    with start_server(DEFAULT_ENCODER) as (url, _), sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")), url


@pytest.fixture
def page(browser_and_url):
    browser, url = browser_and_url
    page, errors = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("request", lambda request: request.url.startswith(url) or errors.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("dialog", lambda dialog: errors.append(dialog.message))
    page.goto(url)
    expect.set_options(timeout=60_000)
    yield page
    assert errors == []


def test_fact_added_by_keyboard_changes_the_answer_in_a_mobile_viewport(page):
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    predicted_option = page.locator(".chosen .text")
    expect(predicted_option).to_be_visible()
    initial_text = predicted_option.inner_text()
    assert initial_text != "ear mites"

    for text in ("", "", "", "Zorvex", "is used for", "ear mites"):
        page.keyboard.press("Tab")
        page.keyboard.type(text)
    page.keyboard.press("Enter")
    expect(predicted_option).to_have_text("ear mites")
    expect(page.locator(".passage mark")).to_have_text("Zorvex")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.get_by_label("Use knowledge").press("Space")
    expect(predicted_option).to_have_text(initial_text)


def test_markup_is_escaped_and_an_input_error_is_displayed(page):
    page.get_by_label("Passage").fill("<img src=x onerror=alert(1)>")
    page.get_by_role("button", name="Answer").click()
    expect(page.locator(".passage")).to_have_text("<img src=x onerror=alert(1)>")
    page.get_by_label("Options").fill("only one")
    page.get_by_role("button", name="Answer").click()
    expect(page.get_by_role("alert")).to_contain_text("from 2 to 64 options")
