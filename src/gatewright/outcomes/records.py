"""Outcome records: those that a clause leaves, and those of other harnesses."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from gatewright.errors import InputError
from gatewright.outcomes.findings import Observation, findings_of
from gatewright.runs import Json, digest
from gatewright.runs.outcome import Commit, OutcomeFindings

Text = Annotated[str, Meta(pattern=r"\S")]


class _ForeignRecord(Struct):
    """An outcome record that another harness wrote."""

    case_id: Text
    contract_id: Text
    run_id: Text
    trace_id: Text
    operation_id: Text
    attempt: Annotated[int, Meta(ge=1)]
    entity_ref_hash: Text
    expected_state: Json
    observed_state: Json
    execution_status: Literal["pass", "fail", "unknown"]
    commit_status: Commit
    claim_class: str
    evidence_status: Literal["complete", "partial", "missing"]


def state_digest(state: Json) -> str | None:
    """Return the SHA-256 of the state as compact UTF-8 JSON, with sorted keys and whole numbers as integers."""
    return None if state is None else digest(_canonical(state))


def _canonical(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _canonical(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def version_of(state: Json) -> Json:
    return state.get("version") if isinstance(state, dict) else None


def is_older(state: Json, version: Json) -> bool:
    """Say whether the state's version is below the given one. Only numbers are compared."""
    own = version_of(state)
    return isinstance(own, int | float) and isinstance(version, int | float) and own < version


def check_foreign(rows: Iterable[tuple[int, Json]], name: str) -> Iterator[tuple[str, OutcomeFindings]]:
    """Yield the case id and findings of each record of another harness. Each row comes with its line's number."""
    first_lines: dict[tuple[str, int], int] = {}
    for line, row in rows:
        try:
            record = msgspec.convert(row, _ForeignRecord)
        except msgspec.ValidationError as error:
            raise InputError(f"{str(error).replace('$.', '')}. Correct the record.", name, line) from None
        first_line = first_lines.setdefault((record.operation_id, record.attempt), line)
        if first_line != line:
            problem = f"It repeats the operation id and attempt of line {first_line}. Number the attempts."
            raise InputError(problem, name, line)
        yield record.case_id, findings_of(_observation(record))


def _observation(record: _ForeignRecord) -> Observation:
    expected, observed = record.expected_state, record.observed_state
    is_observed = observed is not None and expected is not None and record.evidence_status != "missing"
    is_complete = record.evidence_status == "complete"
    return Observation(
        execution=record.execution_status,
        commit=record.commit_status,
        matches=state_digest(expected) == state_digest(observed) if is_observed else None,
        stale=not is_complete and is_older(observed, version_of(expected)),
        claim=record.claim_class.replace("said:", ""),
        complete=is_complete,
    )
