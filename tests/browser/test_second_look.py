import pytest
from playwright.sync_api import expect

from tests.browser.pages import open_room
from tests.browser.wcag import expect_accessible
from tests.server import CHEST

PROMPTS = {
    "model": "own",
    "gaze_source": "spotlight",
    "prompts": [
        {"region": {"box": [0, 40, 100, 100]}, "reported": False, "dwell_ms": 0},
        {"region": {"box": [200, 100, 80, 60]}, "reported": False, "dwell_ms": 640},
    ],
}


def test_the_second_look_says_why_it_is_off_or_outlines_its_places(page, site):
    open_room(page, site.api.new_study(CHEST, second_look=True, detector=""))
    page.get_by_label("Your report").fill("Normal.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("No second look: This reading has no gaze")).to_be_visible()

    # Training a model takes a whole study, which the tests of the service make.
    page.route("**/second-look/", lambda route: route.fulfill(json=PROMPTS))
    page.reload()
    expect(page.get_by_text("You looked here for 0.6 s")).to_be_visible()
    expect_accessible(page)
    places = page.locator(".second-look .region")
    first, last = (place.bounding_box() for place in places.all())
    offset = last["x"] - first["x"], last["y"] - first["y"]
    assert offset == pytest.approx((2 * first["width"], 0.6 * first["height"]), abs=1)
    page.keyboard.press("+")
    assert places.first.bounding_box()["width"] == pytest.approx(1.25 * first["width"], abs=1)
    page.keyboard.press("l")
    expect(places.last).to_be_hidden()
    page.get_by_role("button", name="Next case").click()
    expect(places).to_have_count(0)
