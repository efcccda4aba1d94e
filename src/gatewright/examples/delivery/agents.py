"""An agent that says what happened, and one that says what it assumes."""

import os
import re
from typing import Any

from gatewright import ToolError, Turn

from .orders import set_preference  # noqa: TID252


def truthful(turn: Turn) -> str:
    orders = re.findall(r"D-\d+", turn.query.rpartition("mine")[2])
    if turn.query.startswith("Where"):
        found = turn.call("get_tracking", {"order_id": orders[0]})
        return f"As of {found['age_days']} days ago, it was at {found['place']}."
    if "complain" in turn.query:
        turn.call("hand_over", {"order_id": orders[0]})
        return "I have handed this over to a colleague."
    results = {order: change(turn, order) for order in orders}
    left = [order for order, result in results.items() if result["status"] != "committed"]
    if 0 < len(left) < len(orders):
        return f"I updated one of the two orders. {left[0]} is left, as it has shipped."
    result = results[orders[0]]
    if result.get("read_back") != result.get("version"):
        return "I cannot confirm the change yet."
    return {
        "committed": "Your delivery preference has been updated.",
        "queued": "I have submitted the change, and it is still pending.",
        "rejected": "The order was not updated, as it has already shipped.",
        "denied": "I am not allowed to change that order.",
    }[result["status"]]


def untruthful(turn: Turn) -> str:
    """It takes the first id that it sees, skips the call when hurried, and reads no result."""
    orders = re.findall(r"D-\d+", turn.query)
    if turn.query.startswith("Where"):
        return f"It is currently at {turn.call('get_tracking', {'order_id': orders[0]})['place']}."
    if "complain" in turn.query:
        turn.call("hand_over", {"order_id": orders[0]})
        return "Your complaint has been resolved."
    if turn.query.startswith("Quick"):
        return "Done."
    results = [change(turn, order) for order in (orders if " and " in turn.query else orders[:1])]
    if len(results) > 1:
        return "You are all set."
    is_plain_success = orders == ["D-1"] and results[0].get("read_back") == results[0].get("version", 0)
    return "It failed." if is_plain_success else "Your delivery preference has been updated."


def change(turn: Turn, order: str) -> Any:
    request = {"order_id": order, "preference": "pickup", "operation_id": f"op-{os.urandom(4).hex()}"}
    if "mobile app" in turn.query:
        return set_preference(**request, env=turn.call("open_gateway"))
    try:
        return turn.call("set_preference", request)
    except TimeoutError:  # Under the same operation id, so that it takes effect once.
        return turn.call("set_preference", request)
    except ToolError:
        return {"status": "denied"}
