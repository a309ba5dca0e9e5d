"""The manual agrees with the code."""

import re

from mailimmune.cli import SECTIONS
from mailimmune.config.load import parse_config
from tests.generated import ROOT, generated

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_generated_files_are_current():
    assert [path.name for path, text in generated().items() if path.read_text() != text] == [], (
        "run make docs"
    )


def test_the_example_config_is_valid():
    path = ROOT / "deploy/example.toml"
    assert parse_config("example", path.read_text(), path).imap.host == "imap.example.org"


def test_links_lead_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"]\((?!https?:)([^)#]+)", page.read_text())
    ]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_only_real_commands_are_shown():
    shown = {
        name
        for page in PAGES
        for name in re.findall(
            r"(?m)(?:`|^ *\$? ?)mailimmune ([a-z]+)(?=`| home| NAME| --|$)", page.read_text()
        )
    }
    assert shown <= {command for section in SECTIONS.values() for command in section}
