"""What the page's actions take, without a browser."""

import pytest

from gatewright.project import Project
from gatewright.web.app import WRONG_BODY, make_app
from kit import cli, json_lines, write_jsonl

SECRET = "Ines Okafor"
CASE = {"case_id": "c", "revision": 1}
WRONG_BODIES = [
    ("queue", {SECRET: 1}),
    ("open", {}),
    ("open", {"case_id": [SECRET]}),
    ("save", CASE | {"state": SECRET}),
    ("save", CASE | {"revision": None}),
    ("save", CASE | {"fields": {"query": SECRET}}),
    ("save", CASE | {"fields": {"consequence_class": SECRET}}),
    ("save", CASE | {"mark": ["refund", SECRET]}),
    ("save", CASE | {"fixture": [SECRET]}),
    ("mask", CASE | {"text": 7}),
    ("undo", {"case_id": SECRET}),
    ("attempt", [SECRET]),
    ("change", SECRET),
    ("publish", {"note": {SECRET: 1}}),
    ("unlabelled", []),
    ("label", {"decision": "latest", "subject": ["J", SECRET, "c", 0], "passes": True}),
    ("label", {"decision": "latest", "subject": ["J", "candidate", "c", 0], "passes": "false"}),
    ("reviews", 1),
    ("signoff", {"decision": "latest", "reason": SECRET, "approved": "no"}),
]


@pytest.fixture
def client():
    return make_app(Project(), "support", "Kim").test_client()


@pytest.mark.parametrize(("action", "body"), WRONG_BODIES)
def test_a_wrong_body_is_refused_without_being_quoted(client, action, body, caplog):
    answer = client.post(f"/api/{action}", json=body)
    assert (answer.status_code, answer.json) == (400, {"error": WRONG_BODY})
    assert SECRET not in caplog.text


def test_every_action_is_tried_with_a_wrong_body(client):
    addresses = {rule.rule for rule in client.application.url_map.iter_rules()}
    assert addresses == {"/", *(f"/api/{action}" for action, _ in WRONG_BODIES)}


@pytest.mark.parametrize("data", [b"", b'{"case_id": "Ines', b'{"case_id": "\xff"}'])
def test_a_body_that_is_not_json_is_refused(client, data):
    answer = client.post("/api/open", data=data, content_type="application/json")
    assert (answer.status_code, answer.json) == (400, {"error": WRONG_BODY})


def test_only_known_actions_are_answered_and_only_as_json(client):
    assert client.post("/api/queue", data="{}", content_type="text/plain").status_code == 415
    assert client.post("/api/other", json={}).status_code == 404


def test_a_field_that_is_left_out_stays_and_a_null_one_is_cleared(client):
    case = {"id": "c", "query": "Where is my order?", "intent": "status", "ground_truth": "On its way"}
    cli("curate", "support", write_jsonl("cases.jsonl", [case]))
    assert client.post("/api/save", json=CASE | {"fields": {"intent": None, "must_pass": True}}).status_code == 200
    (saved,) = json_lines("queue", "support")
    assert (saved.get("intent"), saved["ground_truth"], saved["must_pass"]) == (None, "On its way", True)
