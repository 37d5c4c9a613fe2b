"""axe-core's rules for WCAG 2.2, levels A and AA."""

from axe_playwright_python.sync_playwright import Axe

TAGS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]


def expect_accessible(page):
    """In the state that the page is in now."""
    results = Axe().run(page, options={"runOnly": TAGS, "resultTypes": ["violations"]})
    assert not results.violations_count, results.generate_report()
