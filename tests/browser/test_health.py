from playwright.sync_api import expect

from tests.browser.wcag import expect_accessible


def test_an_administrator_sees_a_job_fail_and_tries_it_again(page, site):
    study = site.api.new_study()
    site.api.add_case(study, 1)
    site.api.wait_until_scored(study)
    page.get_by_role("link", name="Administration").click()
    page.get_by_role("link", name="Health").click()
    expect(page.get_by_text("Every queue has a worker.")).to_be_visible()

    with site.database() as database:
        database.execute(
            "UPDATE referrals_scoring SET state = 'failed', error = 'The disk was full.',"
            " lease_until = NULL WHERE study_id = %s",
            [study],
        )
    failed = page.get_by_role("row").filter(has_text="The disk was full.")
    expect(failed).to_be_visible()
    expect_accessible(page)
    failed.get_by_role("button", name="Try again").press("Enter")
    expect(page.get_by_role("status")).to_have_text("The job is being tried again.")
    expect(failed).to_have_count(0)
