"""Reads each kind of case file as rows, with the line that each came from."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from gatewright.errors import InputError, quoted
from gatewright.runs import Json, JsonObject
from gatewright.runs.json_values import decode_json
from gatewright.store.text import decode

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

Rows = Iterator[tuple[int, Json]]
"""The rows of a file, each after its line number."""
QUERY_ALIASES = ("question", "input", "prompt", "utterance", "text")
HEADER_REACH = 10
"""A table's header is sought in this many rows, since a title may stand above it."""
BULLET = re.compile(r"(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?")
HEADING = re.compile(r"#+\s.*|.{1,60}:|\*\*.*\*\*")
UNDERLINE = re.compile(r"\s*(===+|---+)\s*")
MUST_PASS = re.compile(r"\s*[\[(]must[ _-]?pass[\])]\s*", re.IGNORECASE)


class Cells(dict[str, str]):
    """A row of a spreadsheet. Every value is text, until the field that it belongs to says otherwise."""


def json_rows(data: bytes, path: Path) -> Rows:
    """Read one object a line, a list of objects, or the `data` list of Microsoft's ai-agent-evals action."""
    text = decode(data, path)
    try:
        document = decode_json(text)
    except (ValueError, RecursionError) as error:
        is_one_document = re.match(r"\s*(\[|\{\s*\n)", text)
        if is_one_document:
            offset = re.search(r"\(byte (\d+)\)", str(error))
            line = text.encode().count(b"\n", 0, int(offset[1]) if offset else None) + 1
            raise InputError(f"This is not valid JSON ({quoted(error)}).", path, line) from None
        return json_lines(text, path)
    if isinstance(document, dict):
        document = next((document[k] for k in ("data", "cases") if isinstance(document.get(k), list)), [document])
    return enumerate(document if isinstance(document, list) else [document], 1)


def json_lines(text: str, path: Path) -> Rows:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            if line := line.strip().removeprefix("\ufeff"):
                yield number, decode_json(line)
        except (ValueError, RecursionError) as error:
            problem = f"This is not valid JSON ({quoted(error)}). Mend or remove the line."
            raise InputError(problem, path, number) from None


def csv_rows(data: bytes, path: Path) -> Rows:
    """Read a table whose delimiter is declared in Excel's `sep=` line, or else is guessed from the header."""
    text = decode(data, path)
    if declaration := re.match(r'"?sep=(.)"?(?=[\r\n])', text):
        text = text[declaration.end() :]
    delimiter = declaration[1] if declaration else _guess_delimiter(text, path)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        yield from _table(((reader.line_num, row) for row in reader), path)
    except csv.Error:
        problem = 'A quote is not closed, or is inside a quoted cell. Write a quote inside a cell as "".'
        raise InputError(problem, path, reader.line_num) from None


def _guess_delimiter(text: str, path: Path) -> str:
    """Return the delimiter that the header has most of. The file's suffix settles a tie."""
    first_lines = text.lstrip().split("\n", HEADER_REACH)[:HEADER_REACH]
    header = next((line for line in first_lines if _is_header(re.split(r'[,;\t|"]', line))), first_lines[0])
    delimiters = "\t,;|" if path.suffix == ".tsv" else ",;\t|"
    return max(delimiters, key=header.count)


def workbook_rows(data: bytes, path: Path) -> Rows:
    """Read the rows of every visible sheet of cases. A sheet of notes beside them is left out."""
    import python_calamine as calamine

    try:
        book = calamine.load_workbook(io.BytesIO(data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == calamine.SheetVisibleEnum.Visible]
        sheets = [_grid(book.get_sheet_by_name(name, load_merged_cells=True)) for name in names]
    except calamine.CalamineError as error:
        raise InputError(f"This is not a readable workbook ({quoted(error)}). Save it again as xlsx.", path) from None
    with_header = [sheet for sheet in sheets if any(map(_is_header, sheet[:HEADER_REACH]))]
    for sheet in with_header or sheets:
        yield from _table(enumerate(sheet, 1), path)


def _grid(sheet: "CalamineSheet") -> list[list[str]]:
    """Return a sheet's cells as text. A cell merged downwards, as an intent over its questions, fills each row."""
    grid = [[_cell_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return grid


def _cell_text(cell: int | float | str | date | time | timedelta) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _is_header(cells: list[str]) -> bool:
    return any(cell.strip().lower() in ("query", "messages", "turns", *QUERY_ALIASES) for cell in cells)


def _table(numbered_rows: Iterable[tuple[int, list[str]]], path: Path) -> Rows:
    """Name each row's cells after the header. Rows above the header, such as a title, are left out."""
    rows = list(numbered_rows)
    start = next((index for index, (_, cells) in enumerate(rows[:HEADER_REACH]) if _is_header(cells)), 0)
    header: list[str] = []
    for line, raw_cells in rows[start:]:
        cells = [cell.strip().replace("\r\n", "\n").replace("\u00a0", " ") for cell in raw_cells]
        if not any(cells):
            continue
        if not header:
            header = _column_names(cells, path, line)
        elif any(cells[len(header) :]):
            raise InputError("This row has more cells than the header. Quote a cell that holds a comma.", path, line)
        else:
            yield line, Cells((name, cell) for name, cell in zip(header, cells, strict=False) if cell)


def _column_names(cells: list[str], path: Path, line: int) -> list[str]:
    """Read a header. A column with no name is called by its number, and a repeated name is an error."""
    for name in cells:
        if name and cells.count(name) > 1:
            raise InputError(f"Two columns are named {quoted(name)}. Rename one.", path, line)
    return [name or f"column {number}" for number, name in enumerate(cells, 1)]


def parquet_rows(data: bytes, path: Path) -> Rows:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        rows = pq.ParquetFile(pa.BufferReader(data)).read().to_pylist()
    except (pa.ArrowException, OSError):
        raise InputError("This is not a readable Parquet file.", path) from None
    return enumerate(msgspec.json.decode(msgspec.json.encode(rows)), 1)


def list_rows(data: bytes, path: Path) -> Rows:
    """Read questions under intent headings. `(must pass)` marks one question, or all that follow a heading.

    Where there are bullets, only they are questions, and an indented line continues the one before.
    """
    lines = decode(data, path).replace("\u00a0", " ").splitlines()
    has_bullets = any(BULLET.match(line.strip()) for line in lines)
    from_heading: JsonObject = {}
    rows: list[tuple[int, JsonObject]] = []
    for number, (line, next_line) in enumerate(zip(lines, [*lines[1:], ""], strict=False), 1):
        text = MUST_PASS.sub(" ", line.strip()).strip()
        mark = {"must_pass": True} if MUST_PASS.search(line) else {}
        if not text.strip("=-*_"):  # A blank line, a rule or an underline.
            continue
        if bullet := BULLET.match(text):
            rows.append((number, {"query": text[bullet.end() :], **from_heading, **mark}))
        elif HEADING.fullmatch(text) or UNDERLINE.fullmatch(next_line):
            from_heading = {"intent": text.strip("#*: \t"), **mark}
        elif has_bullets and rows and line[0].isspace():
            _, continued = rows[-1]
            continued.update(mark, query=f"{continued['query']} {text}")
        elif not has_bullets or text.endswith("?"):
            rows.append((number, {"query": text, **from_heading, **mark}))
    return iter(rows)


READERS: dict[str, Callable[[bytes, Path], Rows]] = {
    ".jsonl": json_rows,
    ".ndjson": json_rows,
    ".json": json_rows,
    ".csv": csv_rows,
    ".tsv": csv_rows,
    ".xlsx": workbook_rows,
    ".parquet": parquet_rows,
    ".txt": list_rows,
    ".md": list_rows,
}
