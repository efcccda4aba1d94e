"""What a curator does to one queued case at a time."""

import re

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from gatewright.curation import queue_edits
from gatewright.datasets import Versions, history
from gatewright.datasets.duplicates import nearest, question_of
from gatewright.datasets.queue import Entry, Queue, QueueStatus
from gatewright.errors import InputError
from gatewright.gating.runner import try_case
from gatewright.project import Project
from gatewright.project.inputs import project_contract
from gatewright.runs import (
    Action,
    Case,
    Finding,
    Fixture,
    Json,
    Message,
    case_from_row,
    case_to_row,
    parse_result,
)
from gatewright.runs.case import as_action
from gatewright.runs.messages import read_messages
from gatewright.runs.replay import Observed
from gatewright.runs.status import CaseStatus
from gatewright.scoring.scorer import Scorer
from gatewright.store import keys
from gatewright.store.parquet import rewrite
from gatewright.web.bodies import Mark, SaveBody

MAX_QUESTION = 120
"""How many characters of its question a case shows in the queue's list."""
MAX_NEAREST = 3


class QueueRow(Struct):
    id: str
    state: QueueStatus
    question: str


class OpenedCase(Entry, kw_only=True):
    """A queue's entry, with what the page shows beside it."""

    conversation: list[Message]
    nearest: list[str]
    """The questions of the dataset's cases that are most like this one."""


class BaselineTrial(Struct):
    """What the baseline did on a case."""

    outcome: CaseStatus
    messages: list[Json]
    """The assistant's messages, redacted."""
    findings: list[Finding]
    error: str | None


class NextVersion(Struct):
    """The version that publishing would make."""

    version: int
    lines: list[str]
    """How it would differ from the latest version."""


class CaseEditor:
    """One reviewer's view of one dataset's queue."""

    def __init__(self, project: Project, dataset: str, reviewer: str) -> None:
        self._project, self._dataset, self._reviewer = project, dataset, reviewer
        self._queue = Queue(project.work, dataset)
        self._versions = Versions(project.datasets, dataset)
        self._cached_numbers: list[int] = []
        self._cached_cases: list[Case] = []

    def queue(self) -> list[QueueRow]:
        """List the cases that have not been promoted."""
        entries = self._queue.entries("waiting", "accepted", "rejected").values()
        return [QueueRow(entry.case.id, entry.state, question_of(entry.case)[:MAX_QUESTION]) for entry in entries]

    def open(self, case_id: str) -> OpenedCase:
        entry = self._entry(case_id)
        similar = nearest(entry.case, self._published_cases(), MAX_NEAREST)
        return OpenedCase(
            **asdict(entry), conversation=_conversation(entry.case), nearest=[question_of(case) for case in similar]
        )

    def save(self, edit: SaveBody) -> Entry:
        """Store an edit as the case's next revision."""
        entry = self._entry(edit.case_id, edit.revision)
        case = case_from_row(case_to_row(entry.case) | msgspec.to_builtins(edit.fields or {}))
        if edit.mark:
            case = _with_mark(case, entry.observed or Observed(), *edit.mark)
        elif edit.fixture:
            case = _with_fixture(case, *edit.fixture)
        edited = replace(
            entry,
            case=case,
            state=edit.state or entry.state,
            reviewer=self._reviewer,
            reason=edit.reason or entry.reason,
        )
        return queue_edits.save(self._project, self._queue, [edited])[0]

    def undo(self, case_id: str, revision: int) -> Entry:
        """Go back to how the case stood before its last change that has not been undone."""
        current = _original_revision(self._entry(case_id, revision))
        earlier = [entry for entry in self._queue.log if entry.case.id == case_id and entry.revision < current]
        if not earlier:
            raise InputError("There is nothing to undo for this case.")
        restored = replace(earlier[-1], revision=revision)
        return queue_edits.save(self._project, self._queue, [restored], restores=_original_revision(earlier[-1]))[0]

    def mask(self, case_id: str, revision: int, text: str) -> Entry:
        """Remove what redaction missed, also from earlier revisions and candidate rows. It cannot be undone."""
        self._entry(case_id, revision)  # This refuses a stale revision.
        text = text.strip()
        if len(text) < 2:
            raise InputError("Select at least two characters.")

        def masked(entry: Entry) -> Entry:
            if entry.case.id != case_id:
                return entry
            documents = [case_to_row(entry.case), msgspec.to_builtins(entry.observed)]
            row, observed = self._project.redactor.mask(documents, text)
            case = replace(case_from_row(row), id=case_id)
            return replace(entry, case=case, observed=msgspec.convert(observed, Observed | None))

        for folder in (self._queue.folder, keys.CANDIDATE_ROWS):
            rewrite(self._project.work, folder, Entry, masked)
        self._queue = Queue(self._project.work, self._dataset)  # The old one holds the unmasked log in memory.
        return self._queue.change(lambda entries: [entries[case_id]])[0]  # A new revision makes other tabs stale.

    def try_on_baseline(self, case_id: str) -> BaselineTrial:
        """Run the case once on the baseline, with writes held back. No decision is stored."""
        project = self._project
        scorer = Scorer(project, project_contract(project, None))
        trial = try_case(project, scorer, self._entry(case_id).case)
        replies = [message for message in trial.run.messages if message.role == "assistant"] if trial.run else []
        return BaselineTrial(
            outcome=trial.status(scorer.contract.clauses),
            messages=project.redactor.redact_by_rule(msgspec.to_builtins(replies)),
            findings=[finding for finding in trial.findings if finding.message],
            error=trial.error,
        )

    def next_version(self) -> NextVersion:
        """Say what publishing the accepted cases would change."""
        published = self._published_cases()
        accepted = [entry.case for entry in self._queue.entries("accepted").values()]
        merged = {case.id: case for case in (*published, *accepted)}
        difference = history.difference(published, list(merged.values()))
        return NextVersion(version=max(self._versions.numbers(), default=0) + 1, lines=history.lines(difference))

    def _published_cases(self) -> list[Case]:
        """Return the cases of the latest version, which are read again only when the versions change."""
        numbers = self._versions.numbers()
        if numbers != self._cached_numbers:
            self._cached_cases = self._versions.read(numbers[-1]).cases
            self._cached_numbers = numbers
        return self._cached_cases

    def _entry(self, case_id: str, revision: int | None = None) -> Entry:
        """Return a case's entry as it stands. Refuse one that is promoted, or is no longer at `revision`."""
        entry = self._queue.entries().get(case_id)
        if entry is None or entry.state == "promoted" or revision not in (None, entry.revision):
            raise InputError("This case was changed elsewhere, perhaps in another tab. Reload to see how it stands.")
        return entry


def _original_revision(entry: Entry) -> int:
    """Return the revision that first had the entry's content, which is an earlier one if an undo wrote the entry."""
    return entry.restores or entry.revision


def _conversation(case: Case) -> list[Message]:
    """Return a case's messages, and then its turns or, if the messages do not end with it, its query."""
    messages = read_messages(case.messages or []).messages
    if case.turns:
        return messages + [Message("user", turn) for turn in case.turns]
    if case.query and not (messages and messages[-1].text == case.query):
        return [*messages, Message("user", case.query)]
    return messages


def _with_mark(case: Case, observed: Observed, tool: str, mark: Mark | None) -> Case:
    """Make a tool expected, forbidden or neither. Expected calls keep the order in which they were recorded."""
    expected = [action for action in case.expected_actions or () if as_action(action).name != tool]
    forbidden = [other for other in case.prohibited_tools or () if other != tool]
    if mark == "right":
        expected.append(tool)
    elif mark == "forbidden":
        forbidden.append(tool)
    recorded = [call.name for call in observed.calls]

    def first_call(action: str | Action) -> int:
        name = as_action(action).name
        return recorded.index(name) if name in recorded else len(recorded)

    return replace(case, expected_actions=sorted(expected, key=first_call) or None, prohibited_tools=forbidden or None)


def _with_fixture(case: Case, tool: str, result: str) -> Case:
    """Set a tool's default result. Its fixtures for particular arguments stay."""
    tool = tool.strip()
    if not re.fullmatch(r"\S+", tool):
        raise InputError("Name the tool that the result is for.")
    others = [fixture for fixture in case.fixtures or () if fixture.tool != tool or fixture.args]
    return replace(case, fixtures=[*others, Fixture(tool=tool, result=parse_result(result))])
