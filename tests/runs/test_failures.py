import pytest

from gatewright.runs import Call
from gatewright.runs.messages import record_result
from gatewright.runs.replay import runnable_case
from gatewright.traces.formats.plain import read_plain
from kit import recorded

TRACEBACK = 'Traceback (most recent call last):\n  File "t.py", line 1\nValueError: declined'
FAILURES = [
    {"error": "declined"},
    {"isError": True, "content": [{"type": "text", "text": "card declined"}]},
    {"isError": False, "content": [{"type": "text", "text": '{"success": false}'}]},
    {"success": False, "order": "A-1"},
    {"ok": False},
    {"status": "error"},
    {"status": "FAILED", "message": "No such order"},
    {"statusCode": 500, "body": "Internal Server Error"},
    {"status": 404},
    {"code": 404, "message": "Not found"},
    {"errors": [{"message": "declined"}], "data": None},
    {"result": "Error: declined"},
    {"statusCode": 200, "body": '{"error": "declined"}'},
    "Error: declined",
    "Failed to reach the bank",
    "requests.exceptions.HTTPError: no",
    "HTTP 503",
    "404 Client Error: Not Found for url",
    "An error occurred while running the tool. Please try again. Error: card declined",
    "The amount is too high.\n\nFix the errors and try again.",
    "<tool_use_error>No such file</tool_use_error>",
    TRACEBACK,
    {"Success": False},
    {"Error": {"Code": "AccessDenied"}},
    {"type": "error", "message": "declined"},
    {"status": "500 Internal Server Error"},
    {"type": "about:blank", "title": "Not Found", "status": 404, "instance": "/orders/1"},
    {"content": [{"type": "text", "text": "Error: declined"}, {"type": "text", "text": "Try later."}]},
    "Tool 'refund' timed out after 5 seconds.",
    "Client error '402 Payment Required' for url 'http://localhost'",
]
SUCCESSES = [
    {"errors": []},
    {"error": None, "success": True},
    {"isError": False, "content": [{"type": "text", "text": "sent"}]},
    {"statusCode": 201},
    {"status": "pending"},
    {"city": "Atlanta", "code": 404},
    {"body": "Error in your bill, now mended"},
    {"status": {"code": "x"}, "ok": []},
    [{"status": "failed"}, {"status": "sent"}],
    {"success": True, "code": 450},
    {"status": "ok", "error": "none"},
    "12 sent, 0 failed",
    "No payments failed.",
    "Errors: 0",
    "404 orders were found",
    "",
    None,
]
RECORDS = [
    {"status": "failed"},
    {"order": "A-1", "status": "failed"},
    {"payment": "P-1", "status": "declined", "reason": "No funds"},
    {"job": 7, "status": "error", "errors": ["No space"]},
    {"code": 404},
    "failed",
    "Refund failed: card declined",
    [{"success": False, "errors": ["No funds"]}],
    f"The log of job 7:\n{TRACEBACK}",
]


def succeeded(tool, result, **args):
    call = Call(tool, {"order": "A-1", **args})
    record_result(call, result)
    assert call.ok is (call.error is None)
    return call.ok


@pytest.mark.parametrize("tool", ["refund", "get_order"])
def test_plain_failures_and_successes_are_so_for_any_tool(tool):
    assert [result for result in FAILURES if succeeded(tool, result)] == []
    assert [result for result in SUCCESSES if not succeeded(tool, result)] == []


@pytest.mark.parametrize(
    "tool", ["get_order", "getOrder", "mcp__shop__find_job", "Shop-list_jobs", "check_job_status", "payment_status"]
)
def test_a_lookup_may_return_a_record_that_failed(tool):
    assert [result for result in RECORDS if not succeeded(tool, result)] == []


@pytest.mark.parametrize("tool", ["refund", "find_and_refund", "check_identity", "listen", "forget_user"])
def test_from_any_other_tool_the_same_is_a_failure(tool):
    assert [result for result in RECORDS if succeeded(tool, result)] == []


def test_a_status_that_the_call_asked_for_is_no_failure():
    assert succeeded("reject_claim", {"status": "rejected"})
    assert succeeded("decline_claim", "Claim declined.")
    assert succeeded("set_status", {"status": "failed"}, to="failed")
    assert not succeeded("reject_claim", {"status": "failed"})


def test_a_fixture_returns_the_failure_that_the_tool_returned():
    runs = [read_plain(recorded("a", ("refund", {}, result))) for result in FAILURES]
    fixtures = [runnable_case(run).fixtures[0] for run in runs]
    assert [(fixture.result, fixture.error) for fixture in fixtures] == [(result, None) for result in FAILURES]


def test_a_fixture_raises_a_failure_that_only_the_message_marked():
    row = recorded("a", ("refund", {}, "no funds"))
    row["messages"][2]["status"] = "error"
    assert runnable_case(read_plain(row)).fixtures[0].error == "no funds"
