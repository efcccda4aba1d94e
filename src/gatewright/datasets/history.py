"""Compares a dataset's versions, and checks that each is as it was stored."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from gatewright.datasets.duplicates import question_of
from gatewright.datasets.versions import Dataset, Versions
from gatewright.errors import GatewrightError
from gatewright.runs import Case, Json, JsonObject, case_from_row, case_to_row
from gatewright.runs.json_values import as_text

if TYPE_CHECKING:
    import pandas as pd


class Difference(Struct):
    """The changes that lead from one list of cases to another. Cases are paired by id."""

    added: list[JsonObject]
    removed: list[JsonObject]
    changed: dict[str, dict[str, tuple[Json, Json]]]
    """The old and the new value of each field that changed, by case id and field name. An unset field is None."""


def difference(old: Sequence[Case], new: Sequence[Case]) -> Difference:
    """Compare two lists of cases. Values compare as in Python, so 1, 1.0 and true are the same."""
    old_rows = {case.id: case_to_row(case) for case in old}
    new_rows = {case.id: case_to_row(case) for case in new}
    columns = sorted(set().union(*old_rows.values(), *new_rows.values()))
    before, after = _table(old_rows, columns), _table(new_rows, columns)
    is_kept = after.index.isin(before.index)
    kept = after[is_kept]
    return Difference(
        added=[new_rows[case_id] for case_id in after.index[~is_kept]],
        removed=[old_rows[case_id] for case_id in before.index[~before.index.isin(after.index)]],
        changed={
            case_id: _changed_values(old_rows[case_id], new_rows[case_id], fields)
            for case_id, fields in _differing_cells(before.loc[kept.index], kept).items()
        },
    )


def _table(rows: dict[str, JsonObject], columns: list[str]) -> "pd.DataFrame":
    """Make a table of the rows, indexed by case id.

    Each value is boxed in a tuple, and an unset field is the empty tuple. So pandas retypes no number, spreads no
    list over cells, and does not take None for a missing value, which would be unequal to itself.
    """
    import pandas as pd

    cells = [[(row[name],) if name in row else () for name in columns] for row in rows.values()]
    return pd.DataFrame(cells, index=pd.Index(list(rows), dtype=object), columns=columns, dtype=object)


def _differing_cells(before: "pd.DataFrame", after: "pd.DataFrame") -> dict[str, list[str]]:
    """List the columns in which two tables of the same cases differ, for each case that has any."""
    differs = before != after
    differs = differs[differs.any(axis="columns")]
    names = differs.columns.to_numpy()
    return {case_id: list(names[flags]) for case_id, flags in zip(differs.index, differs.to_numpy(), strict=True)}


def _changed_values(old: JsonObject, new: JsonObject, fields: list[str]) -> dict[str, tuple[Json, Json]]:
    """Pair the old and new values of the fields. An extra column that went from unset to None has nothing to show."""
    return {name: (old.get(name), new.get(name)) for name in fields if old.get(name) != new.get(name)}


def lines(changes: Difference) -> list[str]:
    """Describe a difference, with a line for each case that was added or removed and each field that changed."""
    added = [f"+ {_describe(row)}" for row in changes.added]
    removed = [f"- {_describe(row)}" for row in changes.removed]
    changed = [
        f"~ {case_id}  {field}: {as_text(old)} → {as_text(new)}"
        for case_id, fields in changes.changed.items()
        for field, (old, new) in fields.items()
    ]
    return [*added, *removed, *changed]


def _describe(row: JsonObject) -> str:
    return f"{row['id']}  {question_of(case_from_row(row))}"


def faults(versions: Versions) -> Iterator[str]:
    """Describe all that is wrong with a dataset's stored versions.

    Each version must be there, match its digest and follow from the one before. The text must match the last.
    """
    previous: Dataset | None = None
    for number in range(1, max(versions.numbers(), default=1) + 1):
        try:
            dataset = versions.read(number)
        except GatewrightError as error:
            yield str(error)
            previous = None
            continue
        manifest = dataset.manifest
        if previous and manifest.parent not in previous.manifest.digests and not _is_sealed_later(versions, number):
            yield f"Version {number} was made from another version {number - 1}. `dataset seal` settles two branches."
        previous = dataset
    try:
        if previous:
            versions.current()
    except GatewrightError as error:
        yield str(error)


def _is_sealed_later(versions: Versions, number: int) -> bool:
    return any(versions.read(later).manifest.sealed for later in versions.numbers() if later > number)
