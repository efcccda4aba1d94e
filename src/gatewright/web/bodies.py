"""The JSON body that the page sends with each action."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from gatewright.datasets.queue import QueueStatus
from gatewright.decisions.labels import FindingKey
from gatewright.runs import Json
from gatewright.runs.case import Class

Mark = Literal["right", "forbidden"]


class Body(Struct, forbid_unknown_fields=True):
    """The base of every body. An action that needs nothing takes it as it is: an empty object."""


class CaseBody(Body):
    case_id: str


class RevisionBody(CaseBody):
    revision: int
    """The revision that the curator was looking at. The action is refused if the case has changed since."""


class EditedFields(Body):
    """The fields of a case that the page's form can change. One that is left out keeps its value."""

    intent: str | UnsetType | None = UNSET
    ground_truth: Json = UNSET
    consequence_class: Class | UnsetType | None = UNSET
    must_pass: bool | UnsetType = UNSET


class SaveBody(RevisionBody):
    fields: EditedFields | None = None
    state: QueueStatus | None = None
    reason: str | None = None
    mark: tuple[str, Mark | None] | None = None
    """A tool's name, and whether calling it is right, forbidden or neither."""
    fixture: tuple[str, str] | None = None
    """A tool's name, and its default result."""


class MaskBody(RevisionBody):
    text: str


class PublishBody(Body):
    note: str | None


class LabelBody(Body):
    decision: str
    subject: FindingKey
    passes: bool


class SignoffBody(Body):
    decision: str
    reason: str
    approved: bool
