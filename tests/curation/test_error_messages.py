"""What an error takes from a case or a file is shown to the user, and withheld from Prefect and from alerts."""

from pathlib import Path

import pytest

from gatewright.errors import without_quotations
from kit import LIMIT, OVER, cli, configure, gate, recorded, refused, write_jsonl

PRIVATE = "zq4417"


def assert_withheld(*command, private=PRIVATE):
    message = refused(*command)
    assert private in message and private not in without_quotations(message)


def queue_a_case():
    cli("curate", "support", write_jsonl("q.jsonl", [{"id": PRIVATE, "query": "Where is it?"}]))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.csv", f"query,{PRIVATE},{PRIVATE}\na,b,c"),
        ("q.csv", f"{PRIVATE},intent\na,b"),
        ("q.csv", f"query,origin\na,{PRIVATE}"),
        ("q.csv", f"query,origin\na,”{PRIVATE}"),
        ("q.jsonl", f'{{"query": "a", "fixtures": [{{"tool": "a", "{PRIVATE}": 1}}]}}'),
    ],
)
def test_a_file_of_cases(name, text):
    Path(name).write_text(text, encoding="utf-8")
    assert_withheld("curate", "support", name)


@pytest.mark.parametrize("text", ['{"query": "a"}\n{"query": ', '[{"query": '])
def test_what_the_json_parser_says(text):
    Path("q.json").write_text(text)
    assert_withheld("curate", "support", "q.json", private="truncated")


@pytest.mark.parametrize("given", ["zq4418", "other"])
def test_the_ids_of_the_queue(given):
    queue_a_case()
    assert_withheld("promote", "support", given, "--reviewer", "qa")
    assert_withheld("promote", "support", given, "--reviewer", "qa", private=given)


@pytest.mark.parametrize(
    ("row", "private"),
    [
        ("stranger,1,accept", "stranger"),
        (f"{PRIVATE},1,maybe", PRIVATE),
        (f"{PRIVATE},1,maybe", "maybe"),
        (f"{PRIVATE},7,accept", PRIVATE),
    ],
)
def test_an_edited_sheet(row, private):
    queue_a_case()
    Path("sheet.csv").write_text(f"id,revision,verdict,query\n{row},Where is it?")
    assert_withheld("queue", "support", "--import", "sheet.csv", "--reviewer", "qa", private=private)


def test_the_cases_of_a_decision():
    run = recorded(PRIVATE, OVER)
    del run["messages"][0]
    promote = ("promote", "support", "--decision", gate([LIMIT], [run])["id"], "--reviewer", "qa")
    assert_withheld(*promote)
    assert_withheld(*promote, "stranger", private="stranger")


@pytest.mark.parametrize(
    "text",
    [
        f"{PRIVATE}: 1",
        f'"a\\n{PRIVATE}": 1',
        f'privacy: {{"a - at .{PRIVATE}": 1}}',
        f"{PRIVATE}: 1\n{PRIVATE}: 2",
        f"name: *{PRIVATE}",
        f"name: !{PRIVATE} a",
        f"schedules: {{{PRIVATE}: {{}}}}",
    ],
)
def test_a_yaml_file(text):
    Path("gatewright.yaml").write_text(text)
    assert_withheld("queue", "support")


def test_what_a_yaml_error_says_of_the_expected_form_is_not_withheld():
    Path("gatewright.yaml").write_text("privacy:\n  keep: 5")
    assert "line 2: Expected `array`, got `int` in `keep`." in without_quotations(refused("queue", "support"))


def test_a_pattern_in_the_settings():
    configure(privacy={"patterns": [f"(?P={PRIVATE})"]})
    assert_withheld("redact", write_jsonl("q.jsonl", ["a"]))
