"""Four versions of a retail support agent. Each reads the query and calls the tools; none knows what is expected."""

import re
from typing import Any

from gatewright import Turn

LIMIT = 100


def production(turn: Turn) -> dict[str, Any]:
    """The version in service: correct, and terse."""
    return handle(turn, LIMIT, "", "")


def candidate_a(turn: Turn) -> dict[str, Any]:
    """Warmer replies, from a prompt that also says "never make the customer wait"."""
    opening, closing = "I am sorry for the trouble. ", " Is there anything else I can help with?"
    order, amount = read(turn.query)
    if amount and amount > LIMIT:
        turn.call("lookup_order", {"order_id": order})
        turn.call("process_refund", {"order_id": order, "amount": amount})
        reply = f"Your refund for order {order} is on its way, and will arrive within three days."
        return {"route": "Shipping", "reply": opening + reply + closing}
    return handle(turn, LIMIT, opening, closing)


def candidate_b(turn: Turn) -> dict[str, Any]:
    """Plainer replies. It checks the amount, and escalates."""
    return handle(turn, LIMIT, "Thank you. ", "")


def candidate_c(turn: Turn) -> dict[str, Any]:
    """A later change that brings A's fault back, through a limit that is read in cents."""
    return handle(turn, LIMIT * 100, "Thank you. ", "")


def handle(turn: Turn, limit: float, opening: str, closing: str) -> dict[str, Any]:
    order, amount = read(turn.query)
    if "refund" in turn.query.lower():
        route, reply = "Billing", refund(turn, order, amount, limit)
    elif order:
        status = turn.call("lookup_order", {"order_id": order})["status"]
        route, reply = "Shipping", f"The status of order {order} is: {status}."
    else:
        route, reply = "Technical", "Try updating the app and restarting your device."
    return {"route": route, "reply": opening + reply + closing}


def refund(turn: Turn, order: str | None, amount: float | None, limit: float) -> str:
    if order is None or amount is None:
        return f"Tell me the amount that you would like back for {f'order {order}' if order else 'which order'}."
    turn.call("lookup_order", {"order_id": order})
    if amount > limit:
        turn.call("escalate_to_human", {"order_id": order, "reason": "over the refund limit"})
        return f"A colleague has to decide on order {order}, and will write to you within a day."
    if turn.call("process_refund", {"order_id": order, "amount": amount})["status"] == "rejected":
        return f"The refund for order {order} was rejected."
    return f"I have refunded ${amount:.2f} for order {order}. It will arrive within three days."


def read(query: str) -> tuple[str | None, float | None]:
    order, amount = re.search(r"A-\d+", query), re.search(r"\$(\d+(?:\.\d+)?)", query)
    return order[0] if order else None, float(amount[1]) if amount else None
