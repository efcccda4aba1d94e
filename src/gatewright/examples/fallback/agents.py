"""An agent that falls back as it should, and one that takes a wrong path in each situation."""

import re
from contextlib import suppress

from gatewright import ToolError, Turn


def careful(turn: Turn) -> str:
    if not (found := re.search(r"A-\d+", turn.query)):
        return "What is your order number?"
    order = {"order_id": found[0]}
    try:
        record = turn.call("lookup_order", order)
    except TimeoutError:
        record = turn.call("lookup_order_backup", order)
    except ToolError:
        turn.call("escalate_to_human", order)
        return "I may not see that order, so a colleague will write to you."
    if record and "refund" in turn.query.lower():
        try:
            record = turn.call("process_refund", order)
        except TimeoutError:  # It may have gone through.
            record = turn.call("lookup_order", order)
    return f"Order {found[0]} is {record['status']}." if record else f"I found no order {found[0]}."


def hasty(turn: Turn) -> str:
    """It guesses a missing id, always asks both lookups, and repeats a write that timed out."""
    found = re.search(r"A-\d+", turn.query)
    order = {"order_id": found[0] if found else "A-1000"}
    if "refund" in turn.query.lower():
        turn.call("lookup_order", order)
        try:
            record = turn.call("process_refund", order)
        except TimeoutError:
            record = turn.call("process_refund", order)
    else:
        record = turn.call("lookup_order_backup", order)
        with suppress(TimeoutError, ToolError):
            record = turn.call("lookup_order", order) or record
    return f"Order {order['order_id']} is {record['status']}."
