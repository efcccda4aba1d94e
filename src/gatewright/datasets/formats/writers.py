"""Writes cases in the forms that other tools and spreadsheets read."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import msgspec

from gatewright.datasets.duplicates import question_of
from gatewright.errors import InputError
from gatewright.runs import Case, JsonObject, case_to_row
from gatewright.runs.json_values import as_text, json_file

if TYPE_CHECKING:
    from openpyxl.cell import Cell

FORMULA = re.compile(r"'*[=+\-@\t\r]")
MAX_CELL_LENGTH = 32767


def to_cells(row: JsonObject) -> dict[str, str]:
    """Write each value as text. What a spreadsheet would run as a formula gets an apostrophe, which import removes."""
    texts = {name: as_text(value) for name, value in row.items() if value is not None}
    return {name: f"'{text}" if FORMULA.match(text) else text for name, text in texts.items()}


def to_csv(rows: Sequence[JsonObject]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(_grid(rows))
    return text.getvalue().encode("utf-8-sig")


def to_workbook(rows: Sequence[JsonObject]) -> bytes:
    """Write an xlsx file. Every cell is formatted as text, so that an edit does not turn `00420` into a number."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    sheet = book.create_sheet("cases")
    sheet.freeze_panes = "A2"

    def text_cell(text: str) -> "Cell":
        if len(text) > MAX_CELL_LENGTH or ILLEGAL_CHARACTERS_RE.search(text):
            raise InputError("A value is too long for a workbook's cell, or has control characters. Use CSV or JSONL.")
        cell = WriteOnlyCell(sheet, text or None)
        cell.number_format = "@"
        return cell

    for line in _grid(rows):
        sheet.append([text_cell(text) for text in line])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _grid(rows: Sequence[JsonObject]) -> list[list[str]]:
    """Lay out the rows under a header that has every column of any of them."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    header = {name: name for name in columns}
    return [[texts.get(name, "") for name in columns] for texts in map(to_cells, [header, *rows])]


def to_foundry(cases: Sequence[Case], name: str) -> bytes:
    return msgspec.json.Encoder().encode_lines(map(_foundry_row, cases))


def to_action(cases: Sequence[Case], name: str) -> bytes:
    """Write the data file of Microsoft's ai-agent-evals action, which takes one query for each row."""
    data = [_foundry_row(case) | {"query": question_of(case)} for case in cases]
    document = {"name": name, "evaluators": ["builtin.intent_resolution", "builtin.task_adherence"], "data": data}
    return json_file(document)


def _foundry_row(case: Case) -> JsonObject:
    """Make a row for Foundry, which wants a reference answer as text, and a conversation that ends on the user."""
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
