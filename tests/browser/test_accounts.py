"""Sign-in through a mock OpenID Connect provider, under the real content security policy."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.pages import LAPTOP, sign_in
from tests.identity_provider import identity_provider
from tests.server import PASSWORD, USERNAME, Server


@pytest.fixture
def server(tmp_path):
    with identity_provider() as issuer:
        environment = {
            "CORAX_OIDC_ISSUER": issuer,
            "CORAX_OIDC_CLIENT_ID": "corax",
            "CORAX_OIDC_CLIENT_SECRET": "a secret",
            "CORAX_OIDC_NAME": "Mock Hospital",
        }
        with Server(tmp_path / "data", "--no-workers", environment=environment) as server:
            server.create_first_account()
            yield server


@pytest.fixture
def page(browser, server):
    with browser.new_context(base_url=server.url, viewport=LAPTOP) as context:
        # The mock's page would fetch a style sheet from the internet.
        context.route(re.compile(r"^https://"), lambda route: route.abort())
        yield context.new_page()


def authorize(page, subject):
    page.get_by_placeholder("sub").fill(subject)
    page.get_by_role("button", name="Authorize").click()


def sign_in_as(page, subject):
    page.get_by_role("link", name="Continue with Mock Hospital").click()
    authorize(page, subject)


def test_linking_joining_signing_in_and_being_disabled(page, server):
    violations = []
    page.on("console", lambda line: "Security Policy" in line.text and violations.append(line.text))
    sign_out = page.get_by_role("button", name="Sign out")

    page.goto("/account/")
    sign_in(page)
    page.get_by_label("Your password").fill(PASSWORD)
    page.get_by_role("button", name="Link", exact=True).click()
    authorize(page, "first")
    expect(page.get_by_role("status")).to_have_text("You can now sign in with Mock Hospital.")
    sign_out.click()

    page.goto(server.api.post(f"studies/{server.api.new_study()}/invitations/")["link"])
    sign_in_as(page, "newcomer")
    page.get_by_label("Username").fill("ann")
    page.get_by_role("button", name="Join the study").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("A study")
    sign_out.click()

    sign_in_as(page, "first")
    expect(page.get_by_role("navigation", name="Site")).to_contain_text(USERNAME)
    page.get_by_role("link", name="Administration").click()
    page.get_by_label("ann is enabled").uncheck()
    page.get_by_role("button", name="Save ann").click()
    expect(page.get_by_role("status")).to_have_text("ann is saved.")
    sign_out.click()

    sign_in_as(page, "newcomer")
    expect(page.get_by_role("status")).to_contain_text("Your account is disabled")
    assert not violations
