"""Turns rows into cases. Column names may be written as people write them; values are never retyped."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path

from gatewright.datasets.formats.readers import QUERY_ALIASES, READERS, Cells, Rows
from gatewright.errors import InputError, quoted
from gatewright.runs import Case, Json, JsonObject, case_from_row, parse_messages, parse_result
from gatewright.runs.case import CASE_FIELDS
from gatewright.runs.messages import read_messages
from gatewright.store.text import read_bytes

ALIASES = {
    "query": QUERY_ALIASES,
    "intent": ("category",),
    "id": ("case_id",),
    "ground_truth": ("expected_answer", "reference_answer"),
    "consequence_class": ("class",),
    "release_treatment": ("treatment",),
}
LIST_FIELDS = {"expected_actions", "allowed_tools", "prohibited_tools", "evidence_required"}
JSON_FIELDS = LIST_FIELDS | {"messages", "turns", "tool_definitions", "fixtures", "expected_findings", "expected_state"}
JSON_FIELDS |= {"expected_authority", "expected_tool_behavior", "expected_escalation"}
"""The fields whose cells may hold JSON."""
FLAGS = dict.fromkeys(("true", "yes", "y", "x", "1", "wahr", "vrai", "verdadero"), True)
FLAGS |= dict.fromkeys(("false", "no", "n", "0", "falsch", "faux", "falso"), False)
FORMULA_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")
"""The apostrophe that an export puts before a cell which a spreadsheet would run as a formula."""


def read_cases(path: Path) -> list[Case]:
    """Read the cases of a file, in order. Their ids may repeat."""
    data = read_bytes(path)
    if (reader := READERS.get(path.suffix.lower())) is None:
        raise InputError(f"Cases are read from these kinds of file: {', '.join(READERS)}.", path)
    cases = to_cases(reader(data, path), path)
    if not cases:
        raise InputError("There are no cases here, so nothing was evaluated. Add a row with a `query`.", path)
    return cases


def to_cases(rows: Rows, path: Path, *, is_stored: bool = False) -> list[Case]:
    """Make a case of each row. Messages that could hide a call are refused, unless a version holds them already."""
    return [to_case(row, path, line, is_stored=is_stored) for line, row in rows]


def to_case(row: Json, path: Path, line: int | None = None, *, is_stored: bool = False) -> Case:
    """Make a case of one row. `path` and `line` are for error messages."""
    try:
        return _checked_case(row, is_stored)
    except InputError as error:
        raise InputError(error.problem, path, line) from None


def distinct(cases: Iterable[Case], path: Path) -> list[Case]:
    """Return each case once. Two different cases with one id are an error, because cases are paired by id."""
    by_id: dict[str, Case] = {}
    for case in cases:
        if by_id.setdefault(case.id, case) != case:
            raise InputError(f"Two different cases have the id {quoted(case.id)}. Give each an `id` of its own.", path)
    return list(by_id.values())


def _checked_case(row: Json, is_stored: bool) -> Case:
    if isinstance(row, str):
        row = {"query": row}
    if not isinstance(row, dict):
        raise InputError("A case must be an object with a `query`.")
    case = case_from_row(_fields(row))
    messages = read_messages(case.messages or []).messages if is_stored else parse_messages(case.messages or [])
    if case.messages and not any(message.role == "user" for message in messages):
        raise InputError("`messages` has no user turn to run. Add one.")
    if not ((case.query or "").strip() or case.messages or case.turns):
        filled = ", ".join(name for name, value in row.items() if value)
        raise InputError(f"This row has no `query`, `messages` or `turns`. It has: {quoted(filled[:200])}.")
    return case


def _fields(row: JsonObject) -> JsonObject:
    """Give a row's values the names and the types of a case's fields."""
    fields = dict(zip(_field_names(tuple(row)), row.values(), strict=True))
    if isinstance(row, Cells):
        fields = {name: FORMULA_GUARD.sub("", value) for name, value in fields.items()}
    for name, value in fields.items():
        if isinstance(value, str):
            fields[name] = _parse_text(name, value)
    if isinstance(fields.get("query"), list):  # Foundry allows a conversation here.
        fields["messages"] = fields.pop("query")
    return fields


@functools.lru_cache(maxsize=256)
def _field_names(columns: tuple[str, ...]) -> list[str]:
    """Return the field that each column stands for, as `must_pass` for "Must pass". Other columns keep their names."""
    plain_names = [re.sub(r"[\s-]+", "_", column.strip().lower()) for column in columns]
    names = [
        plain if plain in CASE_FIELDS and plain not in columns else column
        for plain, column in zip(plain_names, columns, strict=True)
    ]
    has_conversation = "messages" in names or "turns" in names
    for field, aliases in ALIASES.items():
        if field in names or (field == "query" and has_conversation):
            continue
        if alias := next((alias for alias in aliases if alias in plain_names), None):
            names[plain_names.index(alias)] = field
    return names


def _parse_text(name: str, text: str) -> Json:
    """Read text as what its field takes: a flag, one of a few words, JSON or a list. Other fields keep their text."""
    if name in ("must_pass", "expected_escalation") and text.lower() in FLAGS:
        return FLAGS[text.lower()]
    if name in ("origin", "release_treatment"):
        return text.lower() or None
    if name == "consequence_class":
        return text.upper() or None
    if name not in JSON_FIELDS:
        return text
    if text.startswith(("[", "{")):
        value = parse_result(text)
        if isinstance(value, str):
            raise InputError(f'`{name}` is not valid JSON. Check its brackets, and use straight quotes (").')
        return value
    if name in LIST_FIELDS:
        return re.findall(r"[^\s,;|]+", text) or None
    return text.splitlines() if name == "turns" else text or None
