"""The gate's first step: load and check every input, before any agent is called."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import msgspec

from gatewright.agents.factory import is_live, make_agent, start_afresh
from gatewright.contracts import Checker, Contract
from gatewright.datasets import Dataset
from gatewright.decisions.archive import Archive, new_id
from gatewright.decisions.record import Reason
from gatewright.errors import InputError, suggest
from gatewright.orchestration import task
from gatewright.project import Project, Settings
from gatewright.runs import Case, Side
from gatewright.store.git import folder_at
from gatewright.tasks.against import held_against
from gatewright.tasks.inputs import load_dataset, project_contract
from gatewright.tasks.judging import judges_for
from gatewright.tasks.recordings import Recording, merged_cases, read_recording, replay

if TYPE_CHECKING:
    from gatewright.agents.base import Agent


@dataclass
class Plan:
    project: Project
    settings: Settings
    """The project's, with the gate's own options over them."""
    contract: Contract
    dataset: Dataset | None
    cases: dict[str, Case] = field(default_factory=dict)
    live: dict[Side, "Agent"] = field(default_factory=dict)
    recorded: dict[Side, Recording] = field(default_factory=dict)
    id: str = field(default_factory=new_id)
    notes: list[str] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)
    """Reasons that come from the inputs, whatever the agents do."""
    evaluators: dict[str, Any] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """What the tools, the hooks and any resumed trials were read from."""
    when_decided: list[Callable[[], None]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.archive = Archive(self.project.work)
        self.checker = Checker(self.contract, lambda: self.project.redactor)
        self.judges = judges_for(self.project, self.checker, self.settings.concurrency)

    @property
    def sides(self) -> list[Side]:
        return sorted([*self.live, *self.recorded], reverse=True)

    @property
    def in_rounds(self) -> bool:
        """Whether the two sides' trials are pairs, with disagreements run again."""
        replayed = [recording.rounds_of for recording in self.recorded.values()]
        return len(self.live) == 2 or (len(replayed) == 2 and replayed[0] is not None and replayed[0] == replayed[1])


@task
def prepare(folder: str, options: dict[str, Any], against: str | None = None) -> Plan:
    start_afresh()
    project = Project(folder)
    settings = _settings(project, options)
    contract = project_contract(project, settings.contract)
    dataset = load_dataset(project, settings.dataset) if settings.dataset else None
    weakened: list[Reason] = []
    if against:
        contract, dataset, weakened = held_against(against, project, options, contract, dataset)
    plan = Plan(project, settings, contract, dataset, reasons=weakened)
    if not settings.candidate:
        raise InputError("There is no candidate. Give --candidate, or set `candidate` in gatewright.yaml.")
    add_side(plan, "candidate", settings.candidate, project)
    if settings.baseline and settings.baseline != "none":
        add_side(plan, "baseline", settings.baseline, project)
    if plan.live and settings.repeats < 1:
        raise InputError(f"`repeats` is {settings.repeats}, so nothing was evaluated. Make it 1 or more.")
    plan.cases = merged_cases(plan.dataset, list(plan.recorded.values()))
    if plan.live and not (plan.cases and all(c.query or c.messages or c.turns for c in plan.cases.values())):
        raise InputError("A live agent needs cases. Give --dataset, or set `dataset` in gatewright.yaml.")
    return plan


def _settings(project: Project, options: dict[str, Any]) -> Settings:
    given = {name: value for name, value in options.items() if value not in (None, "")}
    try:
        return msgspec.convert(msgspec.to_builtins(project.settings) | given, Settings)
    except msgspec.ValidationError as error:
        raise InputError(f"An option is wrong: {str(error).replace('$.', '')}.") from None


def add_side(plan: Plan, side: Side, name: str, project: Project, label: str = "") -> None:
    spec = project.settings.agents.get(name, name)
    if isinstance(spec, str) and spec.startswith("git:") and side == "baseline" and not label:
        ref = spec.removeprefix("git:")
        add_side(plan, side, str(plan.settings.candidate), Project(folder_at(project.root, ref)), f"@{ref}")
    elif is_live(spec):
        plan.live[side] = make_agent(name + label, spec, project.root, plan.settings.foundry)
    elif str(spec).startswith("decision:"):
        plan.recorded[side] = replay(plan.project, str(spec), side)
    else:
        path = project.find(str(spec))
        if not path.exists() and not set(str(spec)) & set("*?./\\:"):
            raise InputError(f"There is no agent or file `{name}`. {suggest(name, project.settings.agents)}")
        plan.recorded[side] = read_recording(name + label, path, plan.project, side, plan.notes)
