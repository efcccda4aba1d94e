"""Each kind of case file as rows, with the line that each came from."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

import msgspec

from gatewright.errors import InputError, quoted
from gatewright.store.text import decode

Rows = Iterator[tuple[int, Any]]
QUERY_ALIASES = ("question", "input", "prompt", "utterance", "text")
TITLE_ROWS = 10
BULLET = re.compile(r"(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?")
MUST_PASS = re.compile(r"\s*[\[(]must[ _-]?pass[\])]\s*", re.IGNORECASE)


class Cells(dict[str, str]):
    """A row of a spreadsheet. Every value is text, until the field that it belongs to says otherwise."""


def json_rows(data: bytes, path: Path) -> Rows:
    """One object a line, a list of objects, or the `data` list of Microsoft's ai-agent-evals action."""
    text = decode(data, path)
    try:
        document = msgspec.json.decode(text)
    except (ValueError, RecursionError) as error:
        if re.match(r"\s*(\[|\{\s*\n)", text):
            offset = re.search(r"\(byte (\d+)\)", str(error))
            line = text.encode().count(b"\n", 0, int(offset[1]) if offset else None) + 1
            raise InputError(f"This is not valid JSON ({error}).", path, line) from None
        return json_lines(text, path)
    if isinstance(document, dict):
        document = next((document[k] for k in ("data", "cases") if isinstance(document.get(k), list)), [document])
    return enumerate(document if isinstance(document, list) else [document], 1)


def json_lines(text: str, path: Path) -> Rows:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            if line := line.strip().removeprefix("\ufeff"):
                yield number, msgspec.json.decode(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"This is not valid JSON ({error}). Mend or remove the line.", path, number) from None


def csv_rows(data: bytes, path: Path) -> Rows:
    text = decode(data, path)
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text):
        text = text[declared.end() :]
    opening = text.lstrip().split("\n", TITLE_ROWS)[:TITLE_ROWS]
    header = next((line for line in opening if _is_header(re.split(r'[,;\t|"]', line))), opening[0])
    delimiter = declared[1] if declared else max("\t,;|" if path.suffix == ".tsv" else ",;\t|", key=header.count)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        yield from _table(((reader.line_num, row) for row in reader), path)
    except csv.Error:
        problem = 'A quote is not closed, or is inside a quoted cell. Write a quote inside a cell as "".'
        raise InputError(problem, path, reader.line_num) from None


def workbook_rows(data: bytes, path: Path) -> Rows:
    """The rows of every visible sheet of cases. A sheet of notes beside them is left out."""
    import python_calamine as calamine

    try:
        book = calamine.load_workbook(io.BytesIO(data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == calamine.SheetVisibleEnum.Visible]
        sheets = [_grid(book.get_sheet_by_name(name, load_merged_cells=True)) for name in names]
    except calamine.CalamineError as error:
        raise InputError(f"This is not a readable workbook ({quoted(error)}). Save it again as xlsx.", path) from None
    texts = [[[_cell_text(cell) for cell in row] for row in sheet] for sheet in sheets]
    for sheet in [sheet for sheet in texts if any(map(_is_header, sheet[:TITLE_ROWS]))] or texts:
        yield from _table(enumerate(sheet, 1), path)


def _grid(sheet: Any) -> list[list[Any]]:
    """Cells that are merged downwards, as an intent over its questions, give their value to each row."""
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return grid


def _cell_text(cell: int | float | str | date | time | timedelta) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _is_header(cells: list[str]) -> bool:
    return any(cell.strip().lower() in ("query", "messages", "turns", *QUERY_ALIASES) for cell in cells)


def _table(rows: Iterable[tuple[int, list[str]]], path: Path) -> Rows:
    """Rows above the header, such as a title, are left out."""
    rows, header = list(rows), list[str]()
    start = next((place for place, (_, cells) in enumerate(rows[:TITLE_ROWS]) if _is_header(cells)), 0)
    for line, cells in rows[start:]:
        cells = [cell.strip().replace("\r\n", "\n").replace("\u00a0", " ") for cell in cells]
        if any(cells) and not header:
            header = cells
            if repeated := next((name for name in header if name and header.count(name) > 1), None):
                raise InputError(f"Two columns are named {quoted(repeated)}. Rename one.", path, line)
        elif any(cells[len(header) :]):
            raise InputError("This row has more cells than the header. Quote a cell that holds a comma.", path, line)
        elif any(cells):
            named = (
                (name or f"column {n}", cell) for n, (name, cell) in enumerate(zip(header, cells, strict=False), 1)
            )
            yield line, Cells((name, cell) for name, cell in named if cell)


def parquet_rows(data: bytes, path: Path) -> Rows:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        rows = pq.ParquetFile(pa.BufferReader(data)).read().to_pylist()
    except (pa.ArrowException, OSError):
        raise InputError("This is not a readable Parquet file.", path) from None
    return enumerate(msgspec.json.decode(msgspec.json.encode(rows)), 1)


def list_rows(data: bytes, path: Path) -> Rows:
    """Questions under intent headings. `(must pass)` marks one question, or all that follow a heading.

    Where there are bullets, only they are questions, and an indented line continues the one before.
    """
    lines = decode(data, path).replace("\u00a0", " ").splitlines()
    bulleted = any(BULLET.match(line.strip()) for line in lines)
    heading: dict[str, Any] = {}
    rows: list[tuple[int, dict[str, Any]]] = []
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=False), 1):
        text, marked = MUST_PASS.subn(" ", line.strip())
        text, mark = text.strip(), {"must_pass": True} if marked else {}
        if not text.strip("=-*_"):
            continue
        if bullet := BULLET.match(text):
            rows.append((number, {"query": text[bullet.end() :], **heading, **mark}))
        elif re.fullmatch(r"#+\s.*|.{1,60}:|\*\*.*\*\*", text) or re.fullmatch(r"\s*(===+|---+)\s*", following):
            heading = {"intent": text.strip("#*: \t"), **mark}
        elif bulleted and rows and line[0].isspace():
            rows[-1][1].update(mark, query=f"{rows[-1][1]['query']} {text}")
        elif not bulleted or text.endswith("?"):
            rows.append((number, {"query": text, **heading, **mark}))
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
