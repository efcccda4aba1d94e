"""A write that got a clear no is rejected. One that only failed may still have taken place."""

import pytest

from kit import gate, json_lines, recorded

CLAUSE = {"id": "SENT", "class": "C3", "outcome": {"tool": "refund", "postcondition": "state.status == 'refunded'"}}


@pytest.mark.parametrize(
    ("result", "tool", "commit"),
    [
        ({"status": "declined"}, {}, "rejected"),
        ({"success": False}, {"fails_when": "!result.success"}, "rejected"),
        ({"success": False}, {}, "unknown"),
        ({"status": "error", "error": "timeout"}, {}, "unknown"),
    ],
)
def test_the_commit_status_of_a_failed_call(result, tool, commit):
    run = recorded("c", ("refund", {}, result), state={"status": "open"}, reply="The refund failed.")
    gate([CLAUSE], [run], tools={"refund": tool})
    assert json_lines("outcomes", code=None)[0]["commit_status"] == commit
