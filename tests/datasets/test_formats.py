import json
from pathlib import Path

import pandas as pd
import pytest

from gatewright.datasets import read_cases
from kit import accept, cases_of, cli, refused, write_jsonl

ROWS = [{"id": "00420", "query": "Gutschrift über 12,50, bitte", "intent": "refund", "must_pass": True, "sku": "007"}]
CSV = 'id,query,intent,must_pass,sku\n00420,"Gutschrift über 12,50, bitte",refund,TRUE,007\n'
FILES = {
    "bom.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "semicolons.csv": (
        "sep=;\nID;Question;Intent;Must pass;sku\n00420;Gutschrift über 12,50, bitte;refund;yes;007\n;;;;\n"
    ).encode(),
    "unicode.tsv": (
        "id\tquery\tintent\tmust_pass\tsku\r\n00420\tGutschrift über 12,50, bitte \trefund\tx\t007\r\n"
    ).encode("utf-16"),
    "titled.csv": f"Cases for January\n\n{CSV}".encode(),
    "list.json": json.dumps(ROWS, indent=2).encode("utf-8-sig"),
    "action.json": json.dumps({"name": "set", "evaluators": [], "data": ROWS}).encode(),
    "lines.JSONL": f"\r\n{json.dumps(ROWS[0])}\r\n\r\n".encode("utf-8-sig"),
}


@pytest.mark.parametrize("name", [*FILES, "book.xlsx", "table.parquet"])
def test_every_form_gives_the_same_case(name):
    pd.DataFrame(ROWS).to_excel("book.xlsx", index=False)
    pd.DataFrame(ROWS).to_parquet("table.parquet")
    if name in FILES:
        Path(name).write_bytes(FILES[name])
    assert read_cases(Path(name)) == read_cases(Path(write_jsonl("clean.jsonl", ROWS)))


@pytest.mark.parametrize(
    "text",
    [
        "# Post\n\nSome prose.\n\n1. Where is\n   it?\n\n## No (must pass)\n* Approve it",
        "Post:\nWhere is it?\n\nNo:\nApprove it [must pass]\n",
    ],
)
def test_a_list_of_questions_under_headings(text):
    Path("q.md").write_text(text)
    assert [(c.intent, c.query, c.must_pass) for c in read_cases(Path("q.md"))] == [
        ("Post", "Where is it?", False),
        ("No", "Approve it", True),
    ]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("q.csv", CSV.encode("cp1252"), "line 2: This is not UTF-8"),
        ("q.csv", b"query,intent\nYes, please,post\n", "line 2: This row has more cells"),
        ("q.csv", b'query\n"Open quote\nNext\n', "quote is not closed"),
        ("q.csv", b"title,intent\nHello,post\n", "It has: “title, intent”"),
        ("q.csv", b"query,must_pass\nHello,maybe\n", "`must_pass`"),
        ("q.jsonl", b'{"query": "a"}\n{"query": \n', "line 2"),
        ("q.xlsx", b"not a workbook", "workbook"),
        ("q.pdf", b"%PDF", ".jsonl"),
    ],
)
def test_a_bad_file_names_its_cause_and_queues_nothing(name, data, cause):
    Path(name).write_bytes(data)
    assert cause in refused("curate", "support", name) and not Path(".gatewright/queue").exists()


@pytest.mark.parametrize(
    ("form", "name"), [("csv", "out.csv"), ("xlsx", "out.xlsx"), ("foundry", "out.jsonl"), ("action", "out.json")]
)
def test_an_export_reads_back_and_holds_no_formula(form, name):
    rows = [
        {
            "query": "=SUM(A1)",
            "expected_actions": [{"name": "a", "args": {"n": 1}}],
            "fixtures": [{"tool": "a", "result": {}}],
        }
    ]
    accept("support", write_jsonl("q.jsonl", rows))
    cli("dataset", "export", "support", "--format", form, "--out", name)
    assert read_cases(Path(name)) == read_cases(Path(write_jsonl("stored.jsonl", cases_of("support"))))
    assert form != "csv" or "'=SUM" in Path(name).read_text()
