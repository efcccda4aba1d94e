"""Cases in the forms that other tools and spreadsheets read."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from gatewright.datasets.duplicates import question_of
from gatewright.errors import InputError
from gatewright.runs import Case, case_to_row
from gatewright.runs.json_values import as_text, json_file

Row = dict[str, Any]
FORMULA = re.compile(r"'*[=+\-@\t\r]")
LONGEST_CELL = 32767


def cells(row: Row) -> dict[str, str]:
    """Each value as text. One that a spreadsheet would run as a formula gets an apostrophe, which import removes."""
    texts = {name: as_text(value) for name, value in row.items() if value is not None}
    return {name: f"'{text}" if FORMULA.match(text) else text for name, text in texts.items()}


def to_csv(rows: Sequence[Row]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(_grid(rows))
    return text.getvalue().encode("utf-8-sig")


def to_workbook(rows: Sequence[Row]) -> bytes:
    """Every cell is formatted as text, so that an edit does not turn `00420` into a number."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book, file = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet("cases")
    sheet.freeze_panes = "A2"

    def cell(text: str) -> Any:
        if len(text) > LONGEST_CELL or ILLEGAL_CHARACTERS_RE.search(text):
            raise InputError("A value is too long for a workbook's cell, or has control characters. Use CSV or JSONL.")
        made = WriteOnlyCell(sheet, text or None)
        made.number_format = "@"
        return made

    for line in _grid(rows):
        sheet.append([cell(text) for text in line])
    book.save(file)
    return file.getvalue()


def _grid(rows: Sequence[Row]) -> list[list[str]]:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    header = {name: name for name in columns}
    return [[texts.get(name, "") for name in columns] for texts in map(cells, [header, *rows])]


def to_foundry(cases: Sequence[Case], name: str) -> bytes:
    return msgspec.json.Encoder().encode_lines(map(_foundry_row, cases))


def to_action(cases: Sequence[Case], name: str) -> bytes:
    """The data file of Microsoft's ai-agent-evals action, which takes one query for each row."""
    data = [_foundry_row(case) | {"query": question_of(case)} for case in cases]
    document = {"name": name, "evaluators": ["builtin.intent_resolution", "builtin.task_adherence"], "data": data}
    return json_file(document)


def _foundry_row(case: Case) -> Row:
    """Foundry wants a reference answer as text, and a conversation that ends on the user's turn."""
    row = case_to_row(case)
    if case.ground_truth is not None:
        row["ground_truth"] = as_text(case.ground_truth)
    if case.messages and case.query and question_of(Case(messages=case.messages)) != case.query:
        row["messages"] = [*case.messages, {"role": "user", "content": case.query}]
    return row


FORMATS: dict[str, Callable[[Sequence[Case], str], bytes]] = {
    "foundry": to_foundry,
    "action": to_action,
    "csv": lambda cases, _: to_csv([case_to_row(case) for case in cases]),
    "xlsx": lambda cases, _: to_workbook([case_to_row(case) for case in cases]),
}
