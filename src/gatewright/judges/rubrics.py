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
    id: Annotated[str, Meta(pattern=r"^[A-Za-z]\w{0,63}$")]
    asks: Annotated[str, Meta(min_length=1)]
    weight: Annotated[float, Meta(gt=0)] = 1
    optional: bool = False
    """The judge may find that it does not apply."""


class Rubric(Struct, forbid_unknown_fields=True, kw_only=True, omit_defaults=True):
    dimensions: Annotated[list[Dimension], Meta(min_length=1)]
    threshold: Annotated[float, Meta(gt=0, le=1)] = 0.7
    every: bool = False
    """Each dimension that applies must reach the threshold, not only their weighted mean."""
    needs: Literal["ground_truth", "calls", "a_call"] | None = None

    def __post_init__(self) -> None:
        if len({dimension.id for dimension in self.dimensions}) < len(self.dimensions):
            raise ValueError("Two dimensions have the same id")

    def score(self, scores: dict[str, float]) -> float:
        weights = {dimension.id: dimension.weight for dimension in self.dimensions if dimension.id in scores}
        mean = sum(scores[name] * weight for name, weight in weights.items()) / sum(weights.values())
        return min(scores.values()) if self.every else round(mean, 9)


class Approval(Struct):
    reviewer: str
    time: datetime
    digest: str
    format: int = 1


def load_rubric(name: str, folder: Path) -> tuple[Rubric, bool]:
    """A ready rubric or a file, and whether it is approved as it stands."""
    if not name.endswith((".yaml", ".yml", ".json")):
        if name not in _ready():
            raise InputError(f"There is no ready rubric `{name}`. {suggest(name, _ready())}")
        return _ready()[name], True
    path = next((path for path in (folder / name, folder.parent / name) if path.exists()), folder / name)
    rubric = YamlFile(path).convert(Rubric)
    try:
        approval = _approval_of(path).exists() and msgspec.json.decode(read_text(_approval_of(path)), type=Approval)
    except ValueError as error:
        raise InputError(f"This is not an approval: {error}.", _approval_of(path)) from None
    return rubric, bool(approval and approval.digest == digest(rubric))


def approve(path: Path, reviewer: str) -> Path:
    if not reviewer.strip():
        raise InputError("An approval needs the reviewer's name.")
    approval = Approval(reviewer.strip(), datetime.now(UTC), digest(YamlFile(path).convert(Rubric)))
    Store.write_file(_approval_of(path), json_file(approval))
    return _approval_of(path)


def _approval_of(path: Path) -> Path:
    return path.with_suffix(".approval.json")


@functools.cache
def _ready() -> dict[str, Rubric]:
    return YamlFile(Path(__file__).with_name("ready") / "rubrics.yaml").convert(dict[str, Rubric])
