"""The manual names only what exists, and leaves out no setting."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
SOURCE = [
    path for name in ("corax", "corax_web", "referrals") for path in (ROOT / name).rglob("*.py")
]
CONFIGURATION = [
    ROOT / name
    for name in (
        ".ci/run",
        ".env.example",
        "Dockerfile",
        "Makefile",
        "docker-compose.yml",
        "pyproject.toml",
    )
]
OTHER_CODE = [
    path
    for pattern in ("templates/**/*.*", "static/**/*.js", "benchmarks/*.py")
    for path in ROOT.glob(pattern)
]


def found(pattern, paths):
    matches = {
        (path, match) for path in paths for match in re.findall(pattern, path.read_text("utf-8"))
    }
    assert matches
    return matches


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = found(r"(?m)^#+ (.+)", [page])
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for _, heading in headings}


def resolves(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_relative_link_leads_to_a_file_and_its_heading():
    links = found(r"\]\((?!https://)([^)]+)\)", PAGES)
    assert [(page.name, link) for page, link in links if not resolves(link, page)] == []


def test_every_page_that_the_code_names_exists():
    named = found(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?", SOURCE + CONFIGURATION + OTHER_CODE)
    assert [(path, link) for path, link in named if not resolves(link, ROOT / "README.md")] == []


def test_the_table_of_settings_has_the_variables_that_the_source_reads_and_no_others():
    read = {name for _, name in found(r'"(CORAX_\w+|DATABASE_URL)"', SOURCE)}
    rows = found(r"(?m)^\| (`[A-Z]\w+`[^|]*)\|", [ROOT / "docs/deployment.md"])
    assert {name for _, cell in rows for name in re.findall(r"\w+", cell)} == read


def test_the_tests_of_the_promises_exist():
    named = found(r"`(tests/[^`]+)`", [ROOT / "docs/architecture.md"])
    assert [name for _, name in named if not (ROOT / name).exists()] == []
