"""The dashboard, in Chromium."""

import re
from itertools import cycle
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import require
from tests.dashboard.conftest import CAMPS, HOSTILE, NOW, story, told, wave
from tests.support.fetch import find
from tests.support.processes import PATIENCE

expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="module")
def browser():
    require(find("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find("chromium"))


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, a breach of the page's policy, or another host."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(1000 * PATIENCE)
    page.on("pageerror", faults.append)
    page.on("console", lambda one: "Failed to load" in one.text or faults.append(one.text))
    page.on("request", lambda one: "//127.0.0.1:" in one.url or faults.append(one.url))
    yield page
    page.close()
    assert not faults


def names(page, list="viral-users"):
    return page.locator(f"#{list} .who > .name")


def fits_across(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_it_says_why_it_is_empty_updates_live_and_reconnects(page, serve):
    service = serve()
    page.goto(service.url)
    expect(page.locator("#viral-users")).to_contain_text("No events have been read.")
    told(service, story())
    expect(names(page).first).to_have_text("late")
    expect(page.locator("#viral-users .change").first).to_have_text("▲ 2")
    expect(page.get_by_role("status")).to_have_text("Live")

    service.kill()
    expect(page.get_by_role("status")).to_have_text("Reconnecting")
    expect(names(page).first).to_have_text("late")
    service.command[-1] = service.url.rpartition(":")[2]
    service.start()
    told(service, wave("newer", 300, NOW, ["#a", "#b"], 60))
    expect(names(page).first).to_have_text("newer")
    expect(page.get_by_role("status")).to_have_text("Live")


def test_search_and_detail_by_keyboard(page, shared):
    page.goto(shared.url)
    expect(names(page).first).to_be_visible()
    page.keyboard.type("/STEAD")
    expect(page.locator(".matches a")).to_have_text(["steady"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".lead")).to_contain_text("steady is 2nd among viral users")
    expect(page.locator(".lead")).to_contain_text("reposted by 20 accounts")
    *factors, product = page.locator(".factors li > span:last-child").all_inner_texts()
    left = float(product.removeprefix("= "))
    for factor in factors:
        left /= float(factor.removeprefix("× "))
    assert len(factors) == 5 and left == pytest.approx(1, rel=0.02)
    expect(page.locator(".chart canvas")).to_be_visible()
    expect(page.locator(".spread path")).to_have_count(14)
    expect(page.locator("blockquote").first).to_contain_text("steady says hello")
    with page.expect_download() as saving:
        page.get_by_role("button", name="GraphML").click()
    assert saving.value.path().read_text().count("<edge ") == 20
    page.go_back()
    expect(names(page).first).to_have_text("late")


def test_time_travel_and_choices_are_in_the_url(page, shared):
    page.goto(shared.url)
    expect(page.get_by_label("Time", exact=True)).to_have_value("5")
    page.get_by_label("Time", exact=True).press("ArrowLeft")
    expect(names(page)).to_have_text(["steady", "early", "late"])
    page.get_by_label("Model", exact=True).select_option("t-count")
    page.get_by_label("Items", exact=True).select_option("link")
    expect(page).to_have_url(re.compile("at=2020-09-13T16.*model=t-count&kind=link"))
    page.reload()
    expect(names(page, "viral-items")).to_have_text(["example.org/a?b=1"])
    expect(page.locator(".status")).to_contain_text("Showing the past")
    with page.expect_download() as saving:
        page.locator("#viral-users").get_by_role("button", name="CSV").click()
    assert len(saving.value.path().read_text().splitlines()) == 4
    page.get_by_role("button", name="Now").click()
    expect(names(page).first).to_have_text("late")
    page.goto(f"{shared.url}/?at=2001-01-01")
    expect(page.locator("#rising")).to_contain_text("The history holds nothing for that time")
    page.goto(f"{shared.url}/?board=other")
    expect(page.locator("#rising")).to_contain_text("There is no board 'other'")


def test_hostile_names_stay_text_and_fit_a_phone(page, shared):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(shared.url)
    for name, list in zip(HOSTILE, cycle(("viral-users", "viral-items"))):
        names(page, list).filter(has_text=name).click()
        expect(page.locator("h1")).to_have_text(name)
        expect(page).to_have_title(f"{name} · ripplerank")
        assert fits_across(page) and not page.locator("main img, main script").count()
        page.go_back()
    expect(names(page).first).to_be_visible()
    assert fits_across(page)
    page.goto(f"{shared.url}/?{urlencode({'view': 'user', 'id': '<b>nobody</b>'})}")
    expect(page.get_by_role("alert")).to_contain_text("No user '<b>nobody</b>' is live")


def test_tokens_and_exclusion(page, serve):
    service = told(serve("--read-token", "reader", "--admin-token", "admin"), story(), "admin")

    def use(token):
        page.get_by_label("Token", exact=True).fill(token)
        with page.expect_event("load"):
            page.get_by_role("button", name="Use token").click()

    page.goto(service.url)
    use("wrong")
    expect(page.get_by_role("alert")).to_have_text("That token does not allow reading.")
    use("reader")
    expect(names(page, "susceptible-users")).to_have_count(10)
    names(page).first.click()
    expect(page.locator("h1")).to_have_text("late")
    expect(page.get_by_role("button", name="Exclude")).to_have_count(0)
    assert "reader" not in page.url

    page.get_by_label("Enter a token").click()
    use("admin")
    page.get_by_role("button", name="Exclude").click()
    page.get_by_label("Reason").fill("a bot")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Exclusions")).to_contain_text("a bot")
    page.get_by_role("link", name="Lists").click()
    expect(names(page).first).to_have_text("steady")
    page.go_back()
    page.get_by_role("button", name="Restore").click()
    page.get_by_role("link", name="Lists").click()
    expect(names(page).first).to_have_text("late")


def test_the_public_is_told_what_is_withheld(page, shared):
    page.set_extra_http_headers({"x-forwarded-for": "192.0.2.1"})  # as through a proxy
    page.goto(shared.url)
    expect(page.locator("#susceptible-users")).to_contain_text("This list is not public")
    names(page).first.click()
    expect(page.locator("main")).to_contain_text("Who reposts what is not public")
    assert "fan" not in page.locator("main").inner_text()


def test_communities_fitted_tables_and_a_draft(page, fitted):
    def card(title):
        return page.get_by_role("region", name=title, exact=True).first

    community = fitted.get("/v1/communities")["communities"][1]["name"]
    rows = fitted.get("/v1/top/susceptible-users", community=community)["results"]
    page.goto(fitted.url)
    page.get_by_label("Community", exact=True).select_option(community)
    members = names(page, "susceptible-users")
    expect(members).to_have_text([row["name"] for row in rows])
    members.first.click()
    expect(card("Community")).to_contain_text(community)
    expect(card("Interests")).to_contain_text("%")
    card("Items they repost").get_by_role("link").first.click()
    expect(page.locator(".heading .pill")).to_have_text("hashtag")
    expect(card("Spread by community")).to_contain_text(community)

    page.get_by_role("link", name="Models").click()
    page.get_by_role("link", name="topics", exact=True).click()
    fit = fitted.get("/v1/models/topics")
    expect(page.locator(".tables h2")).to_have_text([table["title"] for table in fit["tables"]])
    expect(card("topics")).to_contain_text(re.compile(f"Fitted[^F]*{fit['fitted_at'][11:16]} UTC"))

    text = next(event["text"] for event in CAMPS if "text" in event)
    [topic, *_] = fitted.http.post("/v1/predict", json={"text": text}).json()["topics"]
    page.get_by_role("link", name="Predict").click()
    page.get_by_label("Draft", exact=True).fill(text)
    page.get_by_role("button", name="Predict").click()
    card("Topics").get_by_role("link", name=topic["name"]).click()
    expect(card(f"Words of topic {topic['topic']}")).to_be_visible()
