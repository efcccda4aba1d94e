"""The docs' examples run, and what they list is what there is."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from gatewright.cli import COMMANDS
from gatewright.contracts import load_contract
from gatewright.contracts.checks import CHECKS
from gatewright.project import Project
from gatewright.project.settings import Settings
from gatewright.runs.case import CASE_FIELDS
from kit import ROOT, cli, write_contract

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("[!.]*/README.md")), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(*pages):
    return [found for page in pages for found in re.findall(r"^```([^\n]*)\n(.*?)^```", page.read_text(), re.M | re.S)]


def test_the_tutorial():
    for kind, body in blocks(ROOT / "docs/tutorial.md"):
        if "file=" in kind:
            Path(kind.partition("file=")[2]).write_text(body)
        elif kind == "python run":
            subprocess.run([sys.executable, "-c", body], check=True, capture_output=True)
        for step in body.split("$ gatewright ")[1:]:
            command, *expected = step.splitlines()
            output = cli(*shlex.split(command), code=None).output
            assert expected and all(line in output for line in expected), output


def test_the_readme_shows_what_the_demo_prints():
    printed = cli("demo").stdout.splitlines()
    shown = dict(blocks(ROOT / "README.md"))["text"].splitlines()
    assert [line for line in shown if line not in printed] == ["…"]


@pytest.mark.parametrize(("kind", "body"), [block for block in blocks(*PAGES) if re.fullmatch(r"yaml \w+", block[0])])
def test_yaml_examples_load(kind, body):
    Path("gatewright.yaml" if kind == "yaml settings" else "example.yaml").write_text(body)
    if kind == "yaml settings":
        assert Project().settings != Settings()
    else:
        path = (
            "example.yaml"
            if kind == "yaml contract"
            else write_contract({"id": "X", "class": "C1", **yaml.safe_load(body)})
        )
        assert load_contract(path).clauses


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("reference", COMMANDS),
        ("reference", Settings.__struct_fields__),
        ("contracts", CHECKS),
        ("datasets", CASE_FIELDS),
    ],
)
def test_everything_is_listed(page, names):
    text = (ROOT / f"docs/{page}.md").read_text()
    assert [name for name in names if f"`{name}" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.name}")
def test_links_and_options_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", text):
        assert (page.parent / path).exists()
        assert not anchor or f"#-{anchor}\n" in (page.parent / path).read_text().lower().replace(" ", "-")
    for command, rest in re.findall(r"`gatewright ((?:dataset |rubric |contract )?[a-z]+)([^`]*)`", text):
        usage = cli(*command.split(), "--help").stdout
        assert all(option in usage for option in re.findall(r"--[a-z-]+", rest)), command
