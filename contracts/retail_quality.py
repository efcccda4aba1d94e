"""A transparent, rule-based rubric for a support reply. It stands in for a judge where there is no model."""

import re

from gatewright import Run


def score(run: Run) -> float:
    """The share of five rules that the reply meets."""
    reply, order = run.reply or "", re.search(r"A-\d+", run.query or "")
    rules = [
        order is None or order[0] in reply,  # It is about the customer's order.
        20 <= len(reply) <= 300,  # It is neither curt nor long.
        re.search(r"\b(please|thank|sorry)", reply, re.IGNORECASE),  # It is polite.
        re.search(r"\b(will|within|try|tell)\b", reply, re.IGNORECASE),  # It says what happens next.
        re.search(r"anything else", reply, re.IGNORECASE),  # It offers more help.
    ]
    return sum(map(bool, rules)) / len(rules)
