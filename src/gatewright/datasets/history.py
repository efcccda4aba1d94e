"""Questions about a dataset's versions: what changed, and whether all is as it was stored."""

from collections.abc import Iterator, Sequence
from typing import Any

from gatewright.datasets.duplicates import question_of
from gatewright.datasets.versions import Dataset, Versions
from gatewright.errors import GatewrightError
from gatewright.runs import Case, case_from_row, case_to_row
from gatewright.runs.json_values import as_text


def difference(old: Sequence[Case], new: Sequence[Case]) -> dict[str, Any]:
    before, after = ({case.id: case_to_row(case) for case in cases} for cases in (old, new))
    changed = {
        case_id: {
            name: [before[case_id].get(name), row.get(name)]
            for name in sorted(row.keys() | before[case_id].keys())
            if row.get(name) != before[case_id].get(name)
        }
        for case_id, row in after.items()
        if before.get(case_id, row) != row
    }
    return {
        "added": [row for case_id, row in after.items() if case_id not in before],
        "removed": [row for case_id, row in before.items() if case_id not in after],
        "changed": changed,
    }


def lines(found: dict[str, Any]) -> list[str]:
    """A difference in words."""
    signs = (("+", found["added"]), ("-", found["removed"]))
    lines = [f"{sign} {row['id']}  {question_of(case_from_row(row))}" for sign, rows in signs for row in rows]
    for case_id, fields in found["changed"].items():
        lines += [f"~ {case_id}  {field}: {as_text(was)} → {as_text(now)}" for field, (was, now) in fields.items()]
    return lines


def faults(versions: Versions) -> Iterator[str]:
    """Each version must be there, match its digest and follow from the one before; the text must match the last."""
    previous: Dataset | None = None
    for number in range(1, max(versions.numbers(), default=1) + 1):
        try:
            dataset = versions.read(number)
        except GatewrightError as error:
            yield str(error)
            previous = None
            continue
        manifest = dataset.manifest
        if previous and manifest.parent not in previous.manifest.digests and not _settled_later(versions, number):
            yield f"Version {number} was made from another version {number - 1}. `dataset seal` settles two branches."
        previous = dataset
    try:
        if previous:
            versions.current()
    except GatewrightError as error:
        yield str(error)


def _settled_later(versions: Versions, number: int) -> bool:
    return any(versions.read(later).manifest.sealed for later in versions.numbers() if later > number)
