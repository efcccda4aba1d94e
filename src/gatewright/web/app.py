"""The page's routes, and who may call them."""

import threading
from pathlib import Path
from typing import Any

import flask
import msgspec

from gatewright.curation.promotion import promote
from gatewright.decisions.archive import Archive
from gatewright.decisions.labels import add_label
from gatewright.decisions.signoffs import sign
from gatewright.errors import GatewrightError
from gatewright.project import Project
from gatewright.reports.html import render_page
from gatewright.web import labels
from gatewright.web.case_editor import CaseEditor


def make_app(project: Project, dataset: str, reviewer: str) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=2**25)
    editor, archive, one_at_a_time = CaseEditor(project, dataset, reviewer), Archive(project.work), threading.Lock()

    def label(decision: str, subject: list[Any], passes: bool) -> Any:
        return add_label(project.work, archive, archive.find(decision)[0], tuple(subject), passes, reviewer, None)

    def signoff(decision: str, reason: str, approved: bool) -> Any:
        return sign(project.signoffs, archive.find(decision)[0], reviewer, reason, approved=approved)

    actions: dict[str, Any] = {
        **{name: getattr(editor, name) for name in ("queue", "open", "save", "mask", "undo", "change")},
        "attempt": editor.try_on_baseline,
        "publish": lambda note: promote(dataset, reviewer=reviewer, reason=note or None, project=str(project.root)),
        "unlabelled": lambda: labels.next_unlabelled(project),
        "label": label,
        "reviews": lambda: labels.open_reviews(project),
        "signoff": signoff,
    }

    @app.get("/")
    def page() -> str:
        return render_page("review.html", [Path(__file__).with_name("pages")], dataset=dataset, reviewer=reviewer)

    @app.post("/api/<action>")
    def act(action: str) -> flask.Response:
        function, given = actions.get(action) or flask.abort(404), flask.request.get_json()
        try:
            with one_at_a_time:
                return _json(function(**given), 200)
        except GatewrightError as error:
            return _json({"error": str(error)}, 409)
        except Exception as error:  # Its text may quote production data, and Flask would log it.
            return _json({"error": f"Unexpected {type(error).__name__}."}, 500)

    app.before_request(_refuse_other_origins)
    app.after_request(_protect)
    return app


def _json(value: Any, status: int) -> flask.Response:
    return flask.Response(msgspec.json.encode(value), status, mimetype="application/json")


def _refuse_other_origins() -> None:
    request = flask.request
    own = request.host_url.rstrip("/")
    if request.headers.get("Origin", own) != own or request.headers.get("Sec-Fetch-Site", "none") not in (
        "none",
        "same-origin",
    ):
        flask.abort(403)


def _protect(response: flask.Response) -> flask.Response:
    response.headers.update(
        {"X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
    )
    return response
