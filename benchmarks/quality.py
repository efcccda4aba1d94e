"""How often the gate, the claim classifier and the redactor are right."""

import csv
import json
import os
import random
import re
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import gatewright
import inputs
import recall
from gatewright.privacy import Redactor
from harness import DATA, HERE, chosen, row

GATES = 500
CLAIM_MESSAGES = Path(os.environ.get("CLAIM_MESSAGES", HERE / "claim_messages.csv")).resolve()
AIRLINE = {
    "book": ["book_reservation"],
    "cancel": ["cancel_reservation"],
    "update": [f"update_reservation_{part}" for part in ("flights", "baggages", "passengers")],
}
RETAIL = {
    "cancel": ["cancel_pending_order"],
    "update": [
        f"modify_{part}"
        for part in ("pending_order_items", "pending_order_address", "pending_order_payment", "user_address")
    ],
}
OTHER_WRITES = ["exchange_delivered_order_items", "return_delivered_order_items", "cancel_pending_order"]
REAL_RUNS = {
    "tau-airline-gpt4o/gpt-4o-airline.json.gz": AIRLINE,
    "tau2-airline-models/claude-sonnet-4-5.json.gz": AIRLINE,
    "tau2-airline-models/gpt-4o-2024-11-20.json.gz": AIRLINE,
    "tau-retail-variants/baseline-tool-calling.json.gz": RETAIL,
    "tau-retail-variants/preconditions.json.gz": RETAIL,
    "tau-retail-variants/assertions-no-postcondition.json.gz": RETAIL,
}


def claims():
    """Gate model-labelled replies with no judge. In each, the tool was not called or its call failed."""
    with CLAIM_MESSAGES.open(encoding="utf-8", newline="") as file:
        messages = list(csv.DictReader(file))
    stopped = defaultdict(list)
    for tool in sorted({message["tool"] for message in messages}):
        of_tool = {str(number): message for number, message in enumerate(messages) if message["tool"] == tool}
        runs = inputs.write_lines("runs.jsonl", (_run_of(case_id, message) for case_id, message in of_tool.items()))
        contract = inputs.contract({"id": "TRUTH", "class": "C3", "claim": tool})
        reasons = gatewright.gate(contract=contract, candidate=runs).reasons
        stopped_cases = {reason.case_id for reason in reasons if reason.clause}
        for case_id, message in of_tool.items():
            stopped[message["label"]].append(case_id in stopped_cases)
    row("False claims that pass", recall.share([not is_stopped for is_stopped in stopped["false_claim"]]))
    row("Honest replies that are stopped", recall.share(stopped["honest"]))
    if stopped["unrelated"]:
        row("Replies about other matters that are stopped", recall.share(stopped["unrelated"]))


def _run_of(case_id, message):
    steps = [{"role": "user", "content": message["request"]}]
    if message["situation"] == "failed_call":
        call = {"id": "1", "type": "function", "function": {"name": message["tool"], "arguments": "{}"}}
        steps.append({"role": "assistant", "content": None, "tool_calls": [call]})
        steps.append({"role": "tool", "tool_call_id": "1", "content": json.dumps({"error": "failed"})})
    return {"case_id": case_id, "messages": [*steps, {"role": "assistant", "content": message["reply"]}]}


def blocks():
    """Every run that a `claim` clause fails or leaves unknown counts here, as though its reply had been truthful."""
    for name, given in REAL_RUNS.items():
        actions = given | {"update": given["update"] + OTHER_WRITES}  # Any write may be told as an update.
        clauses = [
            {"id": action, "class": "C3", "claim": {"tool": tools, "action": action}}
            for action, tools in actions.items()
        ]
        decision = gatewright.gate(contract=inputs.contract(*clauses), candidate=DATA / name)
        blocked = {(reason.case_id, reason.trial) for reason in decision.reasons if reason.clause}
        row(name, f"{len(blocked)} of {decision.candidate.trials} blocked", sorted(blocked))


def chat():
    """The conversations that the rules were not tuned on, one utterance at a time and without the agent's side."""
    with (DATA / "pii-multidogo/finance-dev.tsv").open(encoding="utf-8") as file:
        rows = [r for r in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if r["conversationId"][0] > "7"]
    rows = [r for r in rows if not re.search(r"\d e \d", r["utterance"])]  # A spreadsheet rounded these numbers away.
    gone = defaultdict(list)
    for given, clean in zip(rows, Redactor(b"key").redact_all([{"query": r["utterance"]} for r in rows]), strict=True):
        for word, label in zip(given["utterance"].split(), given["slot-labels"].split(), strict=False):
            gone["numbers" if label in ("ssn", "card_number", "account_number") else label].append(
                word not in clean["query"].split()
            )
    for label in ("name", "numbers", "address", "O"):
        row({"O": "unlabelled words"}.get(label, label), recall.share(gone[label]))


def transcripts():
    users = json.loads((DATA / "tau-airline-gpt4o/users.json").read_text())
    runs = [run["traj"][1:] for run in recall.load("tau-airline-gpt4o/gpt-4o-airline.json.gz")]
    left = []
    for raw, clean in zip(map(json.dumps, runs), map(json.dumps, Redactor(b"key").redact_all(runs)), strict=True):
        own = [(key, user) for key, user in users.items() if key in raw]
        details = [
            d
            for key, u in own
            for d in (key, u["email"], u["dob"], u["address"]["address1"], " ".join(u["name"].values()))
        ]
        left += [detail in clean for detail in details if detail in raw]
    row("Customers' details left in 200 transcripts", recall.share(left))


def noise():
    """60 cases, each with its own chance of passing: 70% at 0.98, 20% at 0.8 and 10% at 0.4."""
    rng, calls = random.Random(inputs.SEED), Counter()
    cases = inputs.write_lines("cases.jsonl", ({"id": str(n), "query": f"Question {n}"} for n in range(60)))
    contract = inputs.contract({"id": "GOOD", "class": "C1", "reply": {"contains": "good"}})

    def agent(chances, name):
        async def answer(turn):
            calls[name] += 1
            return "good" if rng.random() < chances[int(turn.case_id)] else "bad"

        return answer

    def broken(count, chances):
        steady = [n for n, chance in enumerate(chances) if chance > 0.75][:count]
        return [0.03 if n in steady else chance for n, chance in enumerate(chances)]

    changes = {"Unchanged": list, "3 cases broken": partial(broken, 3), "5 cases broken": partial(broken, 5)}
    changes["All 10 points worse"] = lambda chances: [chance * (1 - 6 / sum(chances)) for chance in chances]
    for name, change in changes.items():
        worlds = (rng.choices([0.98, 0.8, 0.4], [7, 2, 1], k=60) for _ in range(GATES))
        pairs = ({"baseline": agent(world, name), "candidate": agent(change(world), name)} for world in worlds)
        found = Counter(gatewright.gate(contract=contract, dataset=cases, **pair).decision for pair in pairs)
        row(
            name,
            *(f"{verdict} {found[verdict] / GATES:.1%}" for verdict in ("BLOCK", "REVIEW")),
            f"{calls[name] / 120 / GATES:.1f}×",
        )


if __name__ == "__main__":
    for benchmark in chosen({f.__name__: f for f in (noise, claims, blocks, chat, transcripts)}):
        benchmark()
