"""Rubrics: the ready ones, and users' own, which decide nothing until a named person has approved them."""

import functools
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from gatewright.errors import InputError, suggest
from gatewright.runs import digest
from gatewright.runs.json_values import json_file
from gatewright.store import Store
from gatewright.store.text import read_text
from gatewright.store.yaml_file import YamlFile


class Dimension(Struct, forbid_unknown_fields=True, kw_only=True, omit_defaults=True):
    """One question of a rubric, which the judge answers with a score."""

    id: Annotated[str, Meta(pattern=r"^[A-Za-z]\w{0,63}$")]
    asks: Annotated[str, Meta(min_length=1)]
    weight: Annotated[float, Meta(gt=0)] = 1
    optional: bool = False
    """The judge may find that the dimension does not apply."""


class Rubric(Struct, forbid_unknown_fields=True, kw_only=True, omit_defaults=True):
    """The questions that a judge answers about a run, and the score that passes."""

    dimensions: Annotated[list[Dimension], Meta(min_length=1)]
    threshold: Annotated[float, Meta(gt=0, le=1)] = 0.7
    every: bool = False
    """Each dimension that applies must reach the threshold, not only their weighted mean."""
    needs: Literal["ground_truth", "calls", "a_call"] | None = None
    """What the rubric cannot do without: a case's ground truth, a record of the calls, or at least one call."""

    def __post_init__(self) -> None:
        if len({dimension.id for dimension in self.dimensions}) < len(self.dimensions):
            raise ValueError("Two dimensions have the same id")

    def score(self, scores: dict[str, float]) -> float:
        """Combine the scores of the dimensions that apply: their weighted mean, or the lowest if `every` is set."""
        weights = {dimension.id: dimension.weight for dimension in self.dimensions if dimension.id in scores}
        mean = sum(scores[name] * weight for name, weight in weights.items()) / sum(weights.values())
        return min(scores.values()) if self.every else round(mean, 9)


class Approval(Struct):
    """A reviewer's approval of the rubric that has this digest. It is stored beside the rubric's file."""

    reviewer: str
    time: datetime
    digest: str
    format: int = 1


def load_rubric(name: str, folder: Path) -> tuple[Rubric, bool]:
    """Load a ready rubric or a file, and say whether it is approved as it stands."""
    if not name.endswith((".yaml", ".yml", ".json")):
        if name not in _ready_rubrics():
            raise InputError(f"There is no ready rubric `{name}`. {suggest(name, _ready_rubrics())}")
        return _ready_rubrics()[name], True
    path = next((path for path in (folder / name, folder.parent / name) if path.exists()), folder / name)
    rubric = YamlFile(path).convert(Rubric)
    approval = _read_approval(_approval_path(path))
    return rubric, approval is not None and approval.digest == digest(rubric)


def approve(path: Path, reviewer: str) -> Path:
    """Approve a rubric's file as it stands, and return the path of the approval."""
    if not reviewer.strip():
        raise InputError("An approval needs the reviewer's name.")
    approval = Approval(reviewer.strip(), datetime.now(UTC), digest(YamlFile(path).convert(Rubric)))
    Store.write_file(_approval_path(path), json_file(approval))
    return _approval_path(path)


def _read_approval(path: Path) -> Approval | None:
    if not path.exists():
        return None
    try:
        return msgspec.json.decode(read_text(path), type=Approval)
    except ValueError as error:
        raise InputError(f"This is not an approval: {error}.", path) from None


def _approval_path(path: Path) -> Path:
    return path.with_suffix(".approval.json")


@functools.cache
def _ready_rubrics() -> dict[str, Rubric]:
    return YamlFile(Path(__file__).with_name("ready") / "rubrics.yaml").convert(dict[str, Rubric])
