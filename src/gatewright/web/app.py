"""The page's routes, and who may call them."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import flask
import msgspec

from gatewright.curation.promotion import promote
from gatewright.curation.results import PromoteResult
from gatewright.decisions.archive import Archive
from gatewright.decisions.labels import Label, add_label
from gatewright.decisions.record import Signoff
from gatewright.decisions.signoffs import sign
from gatewright.errors import GatewrightError
from gatewright.project import Project
from gatewright.reports.html import render_page
from gatewright.web import labels
from gatewright.web.bodies import Body, CaseBody, LabelBody, MaskBody, PublishBody, RevisionBody, SaveBody, SignoffBody
from gatewright.web.case_editor import CaseEditor

PAGES = Path(__file__).with_name("pages")
MAX_BODY_BYTES = 32 * 2**20
WRONG_BODY = "The request is not what this action takes. Reload the page, and try again."

AnyBody = TypeVar("AnyBody", bound=Body)


def make_app(project: Project, dataset: str, reviewer: str) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=MAX_BODY_BYTES)
    app.before_request(_refuse_other_origins)
    app.after_request(_add_safety_headers)

    @app.get("/")
    def page() -> str:
        return render_page("review.html", [PAGES], dataset=dataset, reviewer=reviewer)

    def publish(body: PublishBody) -> PromoteResult:
        return promote(dataset, reviewer=reviewer, reason=body.note or None, project=str(project.root))

    def label(body: LabelBody) -> Label:
        return add_label(project.work, body.decision, body.subject, passes=body.passes, reviewer=reviewer)

    def signoff(body: SignoffBody) -> tuple[Signoff, str]:
        decision, _ = Archive(project.work).find(body.decision)
        return sign(project.signoffs, decision, reviewer, body.reason, approved=body.approved)

    editor = CaseEditor(project, dataset, reviewer)
    actions = _Actions(app)
    actions.add("queue", Body, lambda _: editor.queue())
    actions.add("open", CaseBody, lambda body: editor.open(body.case_id))
    actions.add("save", SaveBody, editor.save)
    actions.add("mask", MaskBody, lambda body: editor.mask(body.case_id, body.revision, body.text))
    actions.add("undo", RevisionBody, lambda body: editor.undo(body.case_id, body.revision))
    actions.add("attempt", CaseBody, lambda body: editor.try_on_baseline(body.case_id))
    actions.add("change", Body, lambda _: editor.next_version())
    actions.add("publish", PublishBody, publish)
    actions.add("unlabelled", Body, lambda _: labels.next_unlabelled(project))
    actions.add("label", LabelBody, label)
    actions.add("reviews", Body, lambda _: labels.open_reviews(project))
    actions.add("signoff", SignoffBody, signoff)
    return app


class _Actions:
    """The routes under /api. Each takes JSON and answers in JSON, and only one runs at a time."""

    def __init__(self, app: flask.Flask) -> None:
        self._app = app
        self._lock = threading.Lock()

    def add(self, name: str, body_type: type[AnyBody], act: Callable[[AnyBody], object]) -> None:
        """Answer POST /api/NAME with what `act` returns for the body."""
        self._app.add_url_rule(f"/api/{name}", name, lambda: self._answer(body_type, act), methods=["POST"])

    def _answer(self, body_type: type[AnyBody], act: Callable[[AnyBody], object]) -> flask.Response:
        if not flask.request.is_json:  # A form on another site can post any text, but not under this content type.
            flask.abort(415)
        try:
            body = msgspec.json.decode(flask.request.get_data(), type=body_type)
        except (ValueError, RecursionError):  # msgspec's own message may quote the body.
            return _json_response({"error": WRONG_BODY}, 400)
        try:
            with self._lock:
                return _json_response(act(body), 200)
        except GatewrightError as error:
            return _json_response({"error": str(error)}, 409)
        except Exception as error:  # Its text may quote production data, and Flask would log it.
            return _json_response({"error": f"Unexpected {type(error).__name__}."}, 500)


def _json_response(value: object, status: int) -> flask.Response:
    return flask.Response(msgspec.json.encode(value), status, mimetype="application/json")


def _refuse_other_origins() -> None:
    headers = flask.request.headers
    own_origin = flask.request.host_url.rstrip("/")
    if headers.get("Origin", own_origin) != own_origin:
        flask.abort(403)
    if headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
        flask.abort(403)


def _add_safety_headers(response: flask.Response) -> flask.Response:
    response.headers.update(
        {"X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
    )
    return response
