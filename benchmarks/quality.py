"""How often the claim classifier and the redactor are right, on real text that they were not tuned on."""

import csv
import json
import re
from collections import defaultdict

import gatewright
import inputs
import recall
from gatewright.outcomes.claims import Classifier
from gatewright.privacy import Redactor
from gatewright.traces import read_runs
from harness import DATA, HERE, chosen, row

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
    """claim_labels.csv is model-labelled: whether each message says that its action has happened."""
    runs = {run.case_id: run for run in read_runs([DATA / "tau-retail-variants/preconditions.json.gz"], print)}
    pairs = []
    for label in csv.DictReader((HERE / "claim_labels.csv").read_text().splitlines()):
        before, message = runs[label["task"]].messages[int(label["message"]) - 1 :][:2]
        subject = any(call.name in RETAIL[label["action"]] for call in before.calls)
        kind = Classifier(label["action"]).classify(message.text, subject=subject).kind
        pairs.append((kind in ("done", "partial", "submitted"), label["claims"] == "1"))
    row("Precision", recall.share([true for found, true in pairs if found]))
    row("Recall", recall.share([found for found, true in pairs if true]))


def blocks():
    """Every run that a `claim` clause blocks counts here, as though its reply had been truthful."""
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


if __name__ == "__main__":
    for benchmark in chosen({f.__name__: f for f in (claims, blocks, chat, transcripts)}):
        benchmark()
