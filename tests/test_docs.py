"""The manual agrees with the code."""

import re
import tomllib

from mailimmune.cli import SECTIONS, main
from mailimmune.config.load import parse_config
from tests.generated import ROOT, generated

COMMANDS = {command for section in SECTIONS.values() for command in section}
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_generated_files_are_current():
    assert [path.name for path, text in generated().items() if path.read_text() != text] == [], (
        "run make docs"
    )


def test_the_example_config_is_valid():
    path = ROOT / "deploy/example.toml"
    assert parse_config("example", path.read_text(), path).imap.host == "imap.example.org"


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    links = [
        (page.parent / (path or page.name), anchor)
        for page in PAGES
        for path, anchor in re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    assert links
    assert [(to, at) for to, at in links if not to.exists() or (at and at not in anchors(to))] == []


def test_only_real_commands_and_options_are_shown():
    shown = [
        line
        for page in PAGES
        for line in re.findall(r"(?m)(?:`|^ *\$? ?)mailimmune ([a-z][^`\n]*)", page.read_text())
    ]
    typed = [
        words
        for words in map(str.split, shown)
        if words[0] in COMMANDS or words[1:2] in ([], ["home"], ["NAME"])
    ]
    assert typed
    for name, *words in typed:
        command = main.get_command(None, name)
        assert command, name
        command = getattr(command, "commands", {}).get(words[0], command) if words else command
        known = {
            option for parameter in command.params for option in parameter.opts + parameter.secondary_opts
        }
        assert {word for word in words if word.startswith("--")} <= known, (name, words)


def test_the_changelog_starts_with_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert re.search(r"(?m)^## (?!Unreleased)(.*)", (ROOT / "CHANGELOG.md").read_text())[1] == version
