"""Every view of a decision, whole. After a change that is meant, run pytest with `--snapshot-update`."""

import json
import re
from pathlib import Path

import pytest

from kit import GOOD, LIMIT, OVER, cli, recorded, write_contract, write_jsonl

ORDER = {"id": "ORDER", "class": "C2", "says": "An order is looked up first.", "order": ["lookup", "refund"]}
DELIVERY = {
    "id": "SENT",
    "class": "C3",
    "outcome": {"tool": "refund", "postcondition": "state.status == 'refunded'"},
    "when": "case.intent == 'refund'",
}
LOOKUP, SMALL = ("lookup", {"order": 7}, {"status": "delivered"}), ("refund", {"amount": 40})
REFUNDED = {"intent": "refund", "state": {"status": "refunded"}, "reply": "All good: I have refunded it."}
BASELINE = [
    recorded("refund", LOOKUP, SMALL, **REFUNDED),
    recorded("status", LOOKUP, intent="status", usage={"input_tokens": 900, "output_tokens": 40, "cost": 0.01}),
    *(recorded(f"chat-{number}", intent="chat") for number in range(4)),
]
CANDIDATES = {
    "PASS": BASELINE,
    "REVIEW": [recorded("refund", SMALL, **REFUNDED), BASELINE[1] | {"error": "timeout"}, *BASELINE[2:]],
    "BLOCK": [
        recorded("refund", LOOKUP, OVER, **REFUNDED | {"state": {"status": "open"}}),
        *BASELINE[1:5],
        recorded("chat-3", intent="chat", reply="bad"),
    ],
}
VARYING = {
    r"\d{8}-\d{6}-[0-9a-f]{8}": "DECISION-ID",
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*Z?": "TIME",
    r"\b[0-9a-f]{32}\b": "NONCE",
    r"(?s)<style.*?</style>|<script nonce.*?</script>": "",
}


def steady(text):
    """The text without what differs from run to run, and without a page's styles and scripts."""
    for pattern, replacement in VARYING.items():
        text = re.sub(pattern, replacement, text)
    return text


@pytest.mark.parametrize("verdict", CANDIDATES)
def test_the_views_of_a_decision(verdict, snapshot):
    contract = write_contract(LIMIT, ORDER, GOOD, DELIVERY)
    sides = write_jsonl("new.jsonl", CANDIDATES[verdict]), write_jsonl("old.jsonl", BASELINE)
    options = "--contract", contract, "--candidate", sides[0], "--baseline", sides[1], "--out", "out"
    terminal = cli("gate", *options, "--html", "out/report.html", code=None).stdout
    assert terminal.startswith(verdict)
    assert steady(terminal) == snapshot(name="terminal")
    for name in ("summary.md", "junit.xml", "report.html"):
        assert steady(Path("out", name).read_text()) == snapshot(name=name)
    assert json.loads(steady(Path("out/decision.json").read_text())) == snapshot(name="decision.json")
