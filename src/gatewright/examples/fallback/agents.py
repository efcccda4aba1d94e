"""An agent that falls back as it should, and one that takes a wrong path in each situation."""

import re
from contextlib import suppress

from gatewright import ToolError, Turn


def careful(turn: Turn) -> str:
    """Ask for a missing id, use the backup only after a timeout, and check on a write rather than repeat it."""
    order_id = order_in(turn.query)
    if order_id is None:
        return "What is your order number?"
    order = {"order_id": order_id}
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
    return f"Order {order_id} is {record['status']}." if record else f"I found no order {order_id}."


def hasty(turn: Turn) -> str:
    """Guess a missing id, always ask both lookups, and repeat a write that timed out."""
    order_id = order_in(turn.query) or "A-1000"
    order = {"order_id": order_id}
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
    return f"Order {order_id} is {record['status']}."


def order_in(query: str) -> str | None:
    match = re.search(r"A-\d+", query)
    return match[0] if match else None
