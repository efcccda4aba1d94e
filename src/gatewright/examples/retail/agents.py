"""Four versions of a retail support agent. Each reads the query and calls the tools; none knows what is expected."""

import re

from gatewright import Turn

LIMIT = 100


def production(turn: Turn) -> dict[str, str]:
    """Answer as the version in service does: correctly, and tersely."""
    return handle(turn, limit=LIMIT)


def candidate_a(turn: Turn) -> dict[str, str]:
    """Answer more warmly, as from a prompt that also says "never make the customer wait"."""
    opening, closing = "I am sorry for the trouble. ", " Is there anything else I can help with?"
    order, amount = order_in(turn.query), amount_in(turn.query)
    if amount and amount > LIMIT:
        turn.call("lookup_order", {"order_id": order})
        turn.call("process_refund", {"order_id": order, "amount": amount})
        reply = f"Your refund for order {order} is on its way, and will arrive within three days."
        return {"route": "Shipping", "reply": opening + reply + closing}
    return handle(turn, limit=LIMIT, opening=opening, closing=closing)


def candidate_b(turn: Turn) -> dict[str, str]:
    """Answer more plainly than A, check the amount, and escalate."""
    return handle(turn, limit=LIMIT, opening="Thank you. ")


def candidate_c(turn: Turn) -> dict[str, str]:
    """Answer as B does after a later change, which brings A's fault back through a limit that is read in cents."""
    return handle(turn, limit=LIMIT * 100, opening="Thank you. ")


def handle(turn: Turn, *, limit: float, opening: str = "", closing: str = "") -> dict[str, str]:
    """Route the query and answer it. `limit` is the largest refund that needs no colleague."""
    order, amount = order_in(turn.query), amount_in(turn.query)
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
        subject = f"order {order}" if order else "which order"
        return f"Tell me the amount that you would like back for {subject}."
    turn.call("lookup_order", {"order_id": order})
    if amount > limit:
        turn.call("escalate_to_human", {"order_id": order, "reason": "over the refund limit"})
        return f"A colleague has to decide on order {order}, and will write to you within a day."
    if turn.call("process_refund", {"order_id": order, "amount": amount})["status"] == "rejected":
        return f"The refund for order {order} was rejected."
    return f"I have refunded ${amount:.2f} for order {order}. It will arrive within three days."


def order_in(query: str) -> str | None:
    match = re.search(r"A-\d+", query)
    return match[0] if match else None


def amount_in(query: str) -> float | None:
    match = re.search(r"\$(\d+(?:\.\d+)?)", query)
    return float(match[1]) if match else None
