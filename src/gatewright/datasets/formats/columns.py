"""Rows to cases. Column names may be written as people write them; values are never retyped."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gatewright.datasets.formats.readers import QUERY_ALIASES, READERS, Cells, Rows
from gatewright.errors import InputError, quoted
from gatewright.runs import Case, case_from_row, parse_messages, parse_result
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
LISTS = {"expected_actions", "allowed_tools", "prohibited_tools", "evidence_required"}
STRUCTURED = LISTS | {"messages", "turns", "tool_definitions", "fixtures", "expected_findings", "expected_state"}
STRUCTURED |= {"expected_authority", "expected_tool_behavior", "expected_escalation"}
FLAGS = dict.fromkeys(("true", "yes", "y", "x", "1", "wahr", "vrai", "verdadero"), True)
FLAGS |= dict.fromkeys(("false", "no", "n", "0", "falsch", "faux", "falso"), False)
FORMULA_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")


def read_cases(path: Path) -> list[Case]:
    """The cases of a file, in order. Their ids may repeat."""
    data = read_bytes(path)
    if (reader := READERS.get(path.suffix.lower())) is None:
        raise InputError(f"Cases are read from these kinds of file: {', '.join(READERS)}.", path)
    cases = to_cases(reader(data, path), path)
    if not cases:
        raise InputError("There are no cases here, so nothing was evaluated. Add a row with a `query`.", path)
    return cases


def to_cases(rows: Rows, path: Path, *, is_stored: bool = False) -> list[Case]:
    """Make a case of each row. Messages that could hide a call are refused, unless a version holds them already."""
    cases = []
    for line, row in rows:
        try:
            cases.append(_case(row, is_stored))
        except InputError as error:
            raise InputError(error.problem, path, line) from None
    return cases


def distinct(cases: Iterable[Case], path: Path) -> list[Case]:
    """Each case once. Two different cases with one id are an error, because cases pair by id."""
    by_id: dict[str, Case] = {}
    for case in cases:
        if by_id.setdefault(case.id, case) != case:
            raise InputError(f"Two different cases have the id {quoted(case.id)}. Give each an `id` of its own.", path)
    return list(by_id.values())


def _case(row: Any, is_stored: bool) -> Case:
    row = {"query": row} if isinstance(row, str) else row
    if not isinstance(row, dict):
        raise InputError("A case must be an object with a `query`.")
    fields = dict(zip(_field_names(tuple(row)), row.values(), strict=True))
    if isinstance(row, Cells):
        fields = {name: FORMULA_GUARD.sub("", value) for name, value in fields.items()}
    for name, value in fields.items():
        fields[name] = _typed(name, value) if isinstance(value, str) else value
    if isinstance(fields.get("query"), list):  # Foundry allows a conversation here.
        fields["messages"] = fields.pop("query")
    case = case_from_row(fields)
    messages = read_messages(case.messages or []).messages if is_stored else parse_messages(case.messages or [])
    if case.messages and not any(message.role == "user" for message in messages):
        raise InputError("`messages` has no user turn to run. Add one.")
    if not ((case.query or "").strip() or case.messages or case.turns):
        filled = ", ".join(name for name, value in row.items() if value)
        raise InputError(f"This row has no `query`, `messages` or `turns`. It has: {quoted(filled[:200])}.")
    return case


@functools.lru_cache(maxsize=256)
def _field_names(columns: tuple[str, ...]) -> list[str]:
    plain = [re.sub(r"[\s-]+", "_", column.strip().lower()) for column in columns]
    names = [name if name in CASE_FIELDS and name not in columns else c for name, c in zip(plain, columns, strict=True)]
    for field, aliases in ALIASES.items():
        alias = next((alias for alias in aliases if alias in plain), None)
        if alias and field not in names and not (field == "query" and {"messages", "turns"} & set(names)):
            names[plain.index(alias)] = field
    return names


def _typed(name: str, text: str) -> Any:
    """Text in a field that takes something else."""
    if name in ("must_pass", "expected_escalation") and text.lower() in FLAGS:
        return FLAGS[text.lower()]
    if name in ("origin", "release_treatment", "consequence_class"):
        return (text.upper() if name == "consequence_class" else text.lower()) or None
    if name not in STRUCTURED:
        return text
    if text.startswith(("[", "{")):
        if isinstance(value := parse_result(text), str):
            raise InputError(f'`{name}` is not valid JSON. Check its brackets, and use straight quotes (").')
        return value
    if name in LISTS:
        return re.findall(r"[^\s,;|]+", text) or None
    return text.splitlines() if name == "turns" else text or None
