from playwright.sync_api import expect

from tests.browser.pages import invite, tab


def test_a_form_that_is_sent_twice_makes_one_study(page, site):
    page.get_by_role("link", name="New study").click()
    expect(page.get_by_label("Name")).to_be_focused()
    page.keyboard.type("Clicked twice")
    with site.database() as database, database.transaction():
        # The first request waits for this, as it would on a slow server.
        database.execute("LOCK referrals_study IN EXCLUSIVE MODE")
        page.get_by_role("button", name="Create the study").evaluate(
            "async (button) => { button.click(); await new Promise((go) => setTimeout(go, 300));"
            " button.click(); await new Promise((go) => setTimeout(go, 300)); }"
        )
    expect(page.get_by_role("heading", level=1)).to_contain_text("Clicked twice")
    page.goto("/")
    expect(page.get_by_role("heading", name="Clicked twice")).to_have_count(1)


def test_an_unsaved_protocol_warns_and_a_saved_one_does_not(page, site):
    warnings = []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.dismiss()))
    page.goto(f"/studies/{site.api.new_study()}/protocol/")
    page.get_by_label("Instructions").press_sequentially("Take care.")
    tab(page, "Cases")
    page.get_by_role("button", name="Save the protocol").click()
    expect(page.get_by_text("The protocol is saved.")).to_be_visible()
    assert warnings == ["beforeunload"]


def test_the_tabs_are_skipped_and_an_invitation_is_copied_by_keyboard(page, site):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"/studies/{site.api.new_study()}/people/")
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_label("Who it is for")).to_be_focused()
    link = invite(page, "reader", 1)
    expect(page.get_by_role("button", name="Copy the link")).to_be_focused()
    page.wait_for_load_state()
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == link
