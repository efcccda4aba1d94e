"""The docs' examples run, and what they list is what there is."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

import gatewright
from gatewright.cli import COMMANDS
from gatewright.contracts import load_contract
from gatewright.contracts.checks import CHECKS
from gatewright.project import Project
from gatewright.project.settings import Settings
from gatewright.runs.case import CASE_FIELDS
from kit import LIMIT, ROOT, cli, questions, start, write_contract, write_jsonl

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


def test_the_python_page_runs_and_names_every_export():
    cli("init")
    ((_, example),) = blocks(ROOT / "docs/python.md")
    subprocess.run([sys.executable, "-c", example], check=True, capture_output=True)
    text = (ROOT / "docs/python.md").read_text() + (ROOT / "docs/plugins.md").read_text()
    assert [name for name in gatewright.__all__ if f"`{name}" not in text] == []


def test_the_plugin_examples_work_as_an_installed_package():
    examples = blocks(ROOT / "docs/plugins.md")
    project = tomllib.loads(dict(examples)["toml"])["project"]
    groups = [
        f"[{group}]\n{name} = {target}\n"
        for group, points in project["entry-points"].items()
        for name, target in points.items()
    ]
    Path("site/acme-1.dist-info").mkdir(parents=True)
    Path("site/acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    Path("site/acme-1.dist-info/entry_points.txt").write_text("".join(groups))
    Path("site/acme.py").write_text("\n".join(body for kind, body in examples if kind == "python plugin"))
    action = {"tool": "refund", "input": {"amount": 950}, "output": "done", "ok": True}
    write_jsonl("acme.jsonl", [{"question": "Refund me", "acme_actions": [action], "answer": "Done."}])
    contract = write_contract(LIMIT, {"id": "SHORT", "class": "C3", "max_words": 2})

    def blocked_by(*options):
        output = start("gate", "--contract", contract, *options, "--json", PYTHONPATH="site").communicate()[0]
        return [(reason["clause"], reason["status"]) for reason in json.loads(output)["reasons"]]

    assert blocked_by("--candidate", "acme.jsonl") == [("LIMIT", "fail")]
    assert blocked_by("--candidate", "echo:Hello", "--dataset", questions(1)) == [("SHORT", "fail")]


def test_the_modules_that_the_architecture_names_exist():
    paths = re.findall(r"`((?:\w+/)+[a-z_]+\.py)`", (ROOT / "docs/architecture.md").read_text())
    assert (
        paths
        and [path for path in paths if not any((top / path).exists() for top in (ROOT, ROOT / "src/gatewright"))] == []
    )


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
