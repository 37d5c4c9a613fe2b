import numpy as np
import pytest
import requests
from PIL import Image
from playwright.sync_api import expect

from tests.browser.pages import signed_in
from tests.server import PASSWORD, post_form

SIDE = 800


@pytest.fixture
def study(site, tmp_path):
    pixels = np.random.default_rng(6).integers(0, 255, (SIDE, SIDE), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "noise.png")
    protocol = {"findings": ["Edema", "Atelectasis"], "votes": 1}
    return site.api.new_study(tmp_path / "noise.png", design="unaided", detector="", **protocol)


def drag(page, start, end):
    """Between two points of the image, which fills the viewer's height."""
    viewer = page.locator("#viewer").bounding_box()
    scale, left = viewer["height"] / SIDE, (viewer["width"] - viewer["height"]) / 2
    page.mouse.move(left + start[0] * scale, start[1] * scale)
    page.mouse.down()
    page.mouse.move(left + end[0] * scale, end[1] * scale)
    page.mouse.up()


def test_a_vote_with_outlines_is_published_and_then_corrected(browser, page, site, study):
    link = site.api.post(f"studies/{study}/invitations/", role="adjudicator")["link"]
    post_form(requests.Session(), link, username="judge", password1=PASSWORD, password2=PASSWORD)
    page.goto(f"/studies/{study}/reference/")
    page.get_by_role("button", name="Ask the panel about all 2").click()

    with signed_in(browser, site, "judge") as room:
        room.goto(f"/studies/{study}/adjudicate/")
        expect(room.locator("#room")).to_have_attribute("data-state", "answering")
        room.keyboard.press("p")
        drag(room, (300, 300), (100, 100))
        drag(room, (300, 200), (340, 250))
        drag(room, (200, 200), (200, 150))
        for key in ("b", "x", "b", "ArrowRight", "Shift+ArrowDown", "n"):
            room.keyboard.press(key)
        expect(room.get_by_role("alert")).to_contain_text("Answer Atelectasis first")
        room.keyboard.press("c")
        room.keyboard.press("n")
        expect(room.get_by_text("Nothing waits for your vote")).to_be_visible()

    page.reload()
    page.get_by_role("button", name="Publish 2 settled questions").click()
    expect(page.locator("#versions")).to_contain_text("1 present, 0 absent, 1 indeterminate")
    case = site.api.get(f"studies/{study}/cases/")["results"][0]["id"]
    dragged, keyed = site.api.get(f"cases/{case}/reference/")["answers"][0]["boxes"]
    assert dragged == pytest.approx([100, 50, 240, 200], abs=2)
    assert keyed[0] > keyed[1]
    assert keyed[3] > keyed[2]

    page.get_by_role("link", name="Settle them yourself").click()
    expect(page.locator("#room")).to_have_attribute("data-state", "answering")
    for key in "oxja":
        page.keyboard.press(key)
    with page.expect_event("dialog") as warning:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.keyboard.press("s")
    assert warning.value.type == "beforeunload"
    page.keyboard.press("n")
    expect(page.locator("#versions")).to_contain_text("without blinding")
    edema, atelectasis = site.api.get(f"cases/{case}/reference/")["answers"]
    assert (edema["boxes"], atelectasis["answer"]) == ([keyed], "absent")
