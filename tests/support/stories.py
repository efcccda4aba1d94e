"""Seeded runs in no form of message, for writing in each. It needs only the standard library."""

import random

DECLINED = "card declined"
GENERATED_SEEDS = range(8)
"""The stories that tests/runs/generated holds in the forms of libraries that cannot be installed beside Gatewright."""


def story(seed):
    """A query, steps of calls that were made together, and a reply. A call with no result failed."""
    rng = random.Random(seed)
    steps = []
    for step in range(rng.randint(1, 3)):
        names = rng.sample(["lookup_order", "refund", "delete_account"], rng.randint(1, 2))
        steps.append([_call(rng, f"c{step}{place}", name) for place, name in enumerate(names)])
    return {
        "query": f"Refund order A-{seed}, s'il vous plaît.",
        "thought": "Perhaps I should swear.",
        "steps": steps,
        "reply": rng.choice(["I have refunded your order.", "Is there anything else?"]),
    }


def _call(rng, call_id, name):
    args = {"order": f"A-{rng.randrange(100)}", "amount": rng.choice([5, 40, 100, 900])}
    return {"id": call_id, "name": name, "args": args, "result": None if rng.random() < 0.25 else {"ref": call_id}}
