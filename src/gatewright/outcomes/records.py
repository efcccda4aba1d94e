"""Outcome records: those that a clause leaves, and those of other harnesses."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from gatewright.errors import InputError
from gatewright.outcomes.findings import Observation, findings_of
from gatewright.runs import digest
from gatewright.runs.outcome import Commit, OutcomeFindings

Text = Annotated[str, Meta(pattern=r"\S")]


class _Foreign(Struct):
    case_id: Text
    contract_id: Text
    run_id: Text
    trace_id: Text
    operation_id: Text
    attempt: Annotated[int, Meta(ge=1)]
    entity_ref_hash: Text
    expected_state: Any
    observed_state: Any
    execution_status: Literal["pass", "fail", "unknown"]
    commit_status: Commit
    claim_class: str
    evidence_status: Literal["complete", "partial", "missing"]


def state_digest(state: Any) -> str | None:
    """SHA-256 of compact UTF-8 JSON with sorted keys, in which a whole number has no fraction."""
    return None if state is None else digest(_canonical(state))


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _canonical(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def is_older(observed: Any, version: Any) -> bool:
    seen = observed.get("version") if isinstance(observed, dict) else None
    return isinstance(seen, int | float) and isinstance(version, int | float) and seen < version


def check_foreign(rows: Iterable[tuple[int, Any]], name: str) -> Iterator[tuple[str, OutcomeFindings]]:
    lines: dict[tuple[str, int], int] = {}
    for line, row in rows:
        try:
            record = msgspec.convert(row, _Foreign)
        except msgspec.ValidationError as error:
            raise InputError(f"{str(error).replace('$.', '')}. Correct the record.", name, line) from None
        if (first := lines.setdefault((record.operation_id, record.attempt), line)) != line:
            raise InputError(
                f"It repeats the operation id and attempt of line {first}. Number the attempts.", name, line
            )
        yield record.case_id, findings_of(_observation(record))


def _observation(record: _Foreign) -> Observation:
    expected, observed = record.expected_state, record.observed_state
    is_seen = observed is not None and expected is not None and record.evidence_status != "missing"
    is_whole = record.evidence_status == "complete"
    return Observation(
        execution=record.execution_status,
        commit=record.commit_status,
        matches=state_digest(expected) == state_digest(observed) if is_seen else None,
        stale=not is_whole and isinstance(expected, dict) and is_older(observed, expected.get("version")),
        claim=record.claim_class.replace("said:", ""),
        complete=is_whole,
    )
