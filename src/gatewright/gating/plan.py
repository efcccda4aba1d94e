"""Loads and checks every input of a gate, before any agent is called."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from gatewright.agents.factory import AgentFactory, is_live
from gatewright.contracts import Contract
from gatewright.datasets import Dataset
from gatewright.decisions.archive import Archive
from gatewright.decisions.record import Reason
from gatewright.errors import InputError, suggest
from gatewright.gating.base_ref import apply_base_ref
from gatewright.project import Project
from gatewright.project.inputs import load_dataset, project_contract
from gatewright.project.settings import Settings
from gatewright.runs import Case, Side, Trial
from gatewright.scoring.recordings import Recording, fitted_to, merged_cases, read_recording, replay
from gatewright.scoring.scorer import Scorer
from gatewright.store.git import folder_at
from gatewright.store.keys import new_id

if TYPE_CHECKING:
    from gatewright.agents.base import Agent


class GateOptions(Struct, frozen=True):
    """The settings that one gate may override. None leaves a setting as gatewright.yaml has it."""

    candidate: str | None = None
    baseline: str | None = None
    contract: str | None = None
    dataset: str | None = None
    concurrency: int | None = None
    timeout: float | None = None
    repeats: int | None = None
    shadow: bool | None = None


@dataclass(frozen=True)
class Step:
    """What one task adds to a gate."""

    shard: str
    """The work store's key of the trials that it scored."""
    notes: Sequence[str] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    """The files that its tools, hooks and resumed trials rest on, each with a mark of its content."""


@dataclass(frozen=True, kw_only=True)
class GatePlan:
    """All that a gate will do, fixed before it starts."""

    project: Project
    settings: Settings
    """The project's settings, with the gate's options over them."""
    scorer: Scorer
    archive: Archive
    dataset: Dataset | None
    cases: Mapping[str, Case]
    live: Mapping[Side, "Agent"]
    recorded: Mapping[Side, Recording] = field(default_factory=dict)
    reasons: Sequence[Reason] = ()
    """The reasons for REVIEW that come from the inputs, whatever the agents do."""
    id: str = field(default_factory=new_id)
    """The id that the decision will have."""

    @property
    def contract(self) -> Contract:
        return self.scorer.contract

    @property
    def sides(self) -> list[Side]:
        """The sides that the gate has, the candidate first."""
        return sorted([*self.live, *self.recorded], reverse=True)

    @property
    def title(self) -> str:
        """The agents' names, as in "new against production"."""
        names = (self.live[side].name if side in self.live else self.recorded[side].info.agent for side in self.sides)
        return " against ".join(names)

    @property
    def in_rounds(self) -> bool:
        """Whether the two sides' trials are pairs, with the cases on which they disagree run again."""
        replayed = [recording.rounds_of for recording in self.recorded.values()]
        return len(self.live) == 2 or (len(replayed) == 2 and replayed[0] is not None and replayed[0] == replayed[1])

    def trials_of(self, steps: Iterable[Step]) -> list[Trial]:
        return self.archive.trials(step.shard for step in steps)


def make_plan(project: Project, options: GateOptions, against: str | None = None) -> GatePlan:
    settings = _overridden(project.settings, options)
    contract = project_contract(project, settings.contract)
    dataset = load_dataset(project, settings.dataset) if settings.dataset else None
    weakenings: list[Reason] = []
    if against:
        contract, dataset, weakenings = apply_base_ref(against, project, settings, contract, dataset)
    scorer = Scorer(project, contract, concurrency=settings.concurrency)
    scorer.require_judge()

    sides = load_sides(project, settings)
    live = {side: agent for side, agent in sides.items() if not isinstance(agent, Recording)}
    recorded = {side: fitted_to(dataset, agent) for side, agent in sides.items() if isinstance(agent, Recording)}
    cases = merged_cases(dataset, recorded.values())
    if live:
        _check_runnable(cases, settings)
    return GatePlan(
        project=project,
        settings=settings,
        scorer=scorer,
        archive=Archive(project.work),
        dataset=dataset,
        cases=cases,
        live=live,
        recorded=recorded,
        reasons=weakenings,
    )


def load_sides(project: Project, settings: Settings) -> "dict[Side, Agent | Recording]":
    if not settings.candidate:
        raise InputError("There is no candidate. Give --candidate, or set `candidate` in gatewright.yaml.")
    factory = AgentFactory(project.root, project.code, settings.foundry)
    sides: dict[Side, Agent | Recording] = {"candidate": _load_side(project, factory, "candidate", settings.candidate)}
    if baseline := load_baseline(project, factory, settings):
        sides["baseline"] = baseline
    return sides


def load_baseline(project: Project, factory: AgentFactory, settings: Settings) -> "Agent | Recording | None":
    """Load the baseline, if there is one. `git:REF` is the candidate as that ref has it."""
    if not settings.baseline or settings.baseline == "none":
        return None
    spec = project.settings.agents.get(settings.baseline, settings.baseline)
    if not (isinstance(spec, str) and spec.startswith("git:")):
        return _load_side(project, factory, "baseline", settings.baseline)
    ref = spec.removeprefix("git:")
    old = Project(folder_at(project.root, ref))
    old_factory = AgentFactory(old.root, old.code, settings.foundry)
    return _load_side(project, old_factory, "baseline", str(settings.candidate), old, f"@{ref}")


def _load_side(
    project: Project, factory: AgentFactory, side: Side, name: str, tree: Project | None = None, suffix: str = ""
) -> "Agent | Recording":
    """Load the agent or recording that a name stands for. `tree` is the project at a git ref, if it is read there."""
    tree = tree or project
    spec = tree.settings.agents.get(name, name)
    if is_live(spec, tree.root):
        return factory.make(name + suffix, spec)
    if str(spec).startswith("decision:"):
        return replay(project, str(spec), side)
    path = tree.find(str(spec))
    if not path.exists() and not set(str(spec)) & set("*?./\\:"):
        raise InputError(f"There is no agent or file `{name}`. {suggest(name, tree.settings.agents)}")
    return read_recording(name + suffix, path, project, side)


def _overridden(settings: Settings, options: GateOptions) -> Settings:
    given = {name: value for name, value in msgspec.structs.asdict(options).items() if value not in (None, "")}
    try:
        return msgspec.convert(msgspec.to_builtins(settings) | given, Settings)
    except msgspec.ValidationError as error:
        raise InputError(f"An option is wrong: {str(error).replace('$.', '')}.") from None


def _check_runnable(cases: Mapping[str, Case], settings: Settings) -> None:
    if settings.repeats < 1:
        raise InputError(f"`repeats` is {settings.repeats}, so nothing was evaluated. Make it 1 or more.")
    if not (cases and all(case.query or case.messages or case.turns for case in cases.values())):
        raise InputError("A live agent needs cases. Give --dataset, or set `dataset` in gatewright.yaml.")
