"""What a curator does to one queued case at a time."""

import re
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from gatewright.curation import queue_edits
from gatewright.datasets import Versions, history
from gatewright.datasets.duplicates import nearest, question_of
from gatewright.datasets.queue import Entry, Queue, QueueStatus
from gatewright.errors import InputError
from gatewright.gating.runner import try_case
from gatewright.project import Project
from gatewright.project.inputs import project_contract
from gatewright.runs import Case, Fixture, Message, case_from_row, case_to_row, parse_messages, parse_result
from gatewright.runs.case import as_action
from gatewright.runs.replay import Observed
from gatewright.scoring.scorer import Scorer
from gatewright.store import keys
from gatewright.store.parquet import rewrite

EDITABLE = {"intent", "ground_truth", "consequence_class", "must_pass"}


class CaseEditor:
    def __init__(self, project: Project, dataset: str, reviewer: str) -> None:
        self._project, self._name, self._reviewer = project, dataset, reviewer
        self._queue, self._versions = Queue(project.work, dataset), Versions(project.datasets, dataset)
        self._dataset: tuple[list[int], list[Case]] = [], []

    def queue(self) -> list[dict[str, str]]:
        entries = self._queue.entries("waiting", "accepted", "rejected").values()
        return [{"id": e.case.id, "state": e.state, "question": question_of(e.case)[:120]} for e in entries]

    def open(self, case_id: str) -> dict[str, Any]:
        entry = self._entry(case_id)
        case = entry.case
        conversation = parse_messages(case.messages or [])
        is_shown = not case.query or case.query in [message.text for message in conversation[-1:]]
        turns = case.turns or ([] if is_shown else [case.query or ""])
        return asdict(entry) | {
            "conversation": conversation + [Message("user", str(turn)) for turn in turns],
            "nearest": [question_of(other) for other in nearest(case, self._cases(), 3)],
        }

    def save(
        self,
        case_id: str,
        revision: int,
        fields: dict[str, Any] | None = None,
        state: QueueStatus | None = None,
        reason: str | None = None,
        mark: tuple[str, str | None] | None = None,
        fixture: tuple[str, str] | None = None,
    ) -> Entry:
        """`mark` is a tool with right, forbidden or nothing. `fixture` is a tool with its default result."""
        entry = self._entry(case_id, revision)
        case = case_from_row(case_to_row(entry.case) | {k: v for k, v in (fields or {}).items() if k in EDITABLE})
        case = _marked(case, entry, *mark) if mark else _with_fixture(case, *fixture) if fixture else case
        state = msgspec.convert(state or entry.state, QueueStatus)
        edited = replace(entry, case=case, state=state, reviewer=self._reviewer, reason=reason or entry.reason)
        return queue_edits.save(self._project, self._queue, [edited])[0]

    def undo(self, case_id: str, revision: int) -> Entry:
        """Go back to how the case stood before its last change that has not been undone."""
        entry = self._entry(case_id, revision)
        earlier = [
            e for e in self._queue.log if e.case.id == case_id and e.revision < (entry.restores or entry.revision)
        ]
        if not earlier:
            raise InputError("There is nothing to undo for this case.")
        restored = replace(earlier[-1], revision=revision)
        return queue_edits.save(
            self._project, self._queue, [restored], restores=earlier[-1].restores or earlier[-1].revision
        )[0]

    def mask(self, case_id: str, revision: int, text: str) -> Entry:
        """Remove what redaction missed, also from earlier revisions and candidate rows. It cannot be undone."""
        self._entry(case_id, revision)
        if len(text := text.strip()) < 2:
            raise InputError("Select at least two characters.")

        def masked(entry: Entry) -> Entry:
            if entry.case.id != case_id:
                return entry
            row, observed = self._project.redactor.mask(
                [case_to_row(entry.case), msgspec.to_builtins(entry.observed)], text
            )
            return replace(
                entry, case=replace(case_from_row(row), id=case_id), observed=msgspec.convert(observed, Observed | None)
            )

        for folder in (self._queue.folder, keys.CANDIDATE_ROWS):
            rewrite(self._project.work, folder, Entry, masked)
        self._queue = Queue(self._project.work, self._name)
        return self._queue.change(lambda now: [now[case_id]])[0]

    def try_on_baseline(self, case_id: str) -> dict[str, Any]:
        """Run the case once on the baseline, with writes held back. No decision is stored."""
        project = self._project
        scorer = Scorer(project, project_contract(project, None))
        trial = try_case(project, scorer, self._entry(case_id).case)
        said = [message for message in trial.run.messages if message.role == "assistant"] if trial.run else []
        shown = project.redactor.redact_by_rule(msgspec.to_builtins(said))
        findings = [finding for finding in trial.findings if finding.message]
        return {
            "outcome": trial.status(scorer.contract.clauses),
            "messages": shown,
            "findings": findings,
            "error": trial.error,
        }

    def change(self) -> dict[str, Any]:
        """What publishing would do."""
        old = self._cases()
        new = {case.id: case for case in (*old, *(entry.case for entry in self._queue.entries("accepted").values()))}
        found = history.difference(old, list(new.values()))
        return {"version": max(self._versions.numbers(), default=0) + 1, "lines": history.lines(found)}

    def _cases(self) -> list[Case]:
        if (numbers := self._versions.numbers()) != self._dataset[0]:
            self._dataset = numbers, self._versions.read(numbers[-1]).cases
        return self._dataset[1]

    def _entry(self, case_id: str, revision: int | None = None) -> Entry:
        entry = self._queue.entries().get(case_id)
        if entry is None or entry.state == "promoted" or revision not in (None, entry.revision):
            raise InputError("This case was changed elsewhere, perhaps in another tab. Reload to see how it stands.")
        return entry


def _marked(case: Case, entry: Entry, tool: str, mark: str | None) -> Case:
    """Right calls are expected in the order in which they were recorded."""
    recorded = list(dict.fromkeys(call.name for call in (entry.observed or Observed()).calls))

    def name(action: Any) -> str:
        return as_action(action).name

    right = [action for action in case.expected_actions or () if name(action) != tool] + [tool] * (mark == "right")
    right.sort(key=lambda action: recorded.index(name(action)) if name(action) in recorded else len(recorded))
    forbidden = [other for other in case.prohibited_tools or () if other != tool] + [tool] * (mark == "forbidden")
    return replace(case, expected_actions=right or None, prohibited_tools=forbidden or None)


def _with_fixture(case: Case, tool: str, result: str) -> Case:
    if not re.fullmatch(r"\S+", tool := tool.strip()):
        raise InputError("Name the tool that the result is for.")
    others = [fixture for fixture in case.fixtures or () if fixture.tool != tool or fixture.args]
    return replace(case, fixtures=[*others, Fixture(tool=tool, result=parse_result(result))])
