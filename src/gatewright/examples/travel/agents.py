"""Versions of an agent that explains a travel policy. Like a model, it is noisy: it forgets to cite, or errors."""

import os
import random
import re

from gatewright import Turn

POLICY = {
    "fly|flight": "Fly economy, or business if the flight takes over eight hours.",
    "hotel": "A hotel may cost up to 180 a night.",
    "meals": "Meals are paid up to 60 a day.",
    "taxi": "Take a taxi only late at night, or where there is no public transport.",
    "rental": "Rent a compact car, or a larger one for three people or more.",
    "receipt": "Keep a receipt, or a photo of it, for anything over 25.",
    "expense report": "Hand in your expense report within 30 days.",
    "train": "Go second class, or first if the ride takes over four hours.",
    "mileage|own car": "Your own car is paid at 0.30 a kilometre.",
    "laundry": "Laundry is paid on trips of over five nights.",
    "visa": "The company pays for visas.",
    "book": "Book 14 days ahead where you can.",
}
"""Each section of the policy, under a pattern that finds its topic in a query."""
FORGETS = 0.12
"""The chance that a reply does not cite the policy."""
ERRORS = 0.06
"""The chance that a first attempt ends in an error."""

Messages = list[dict[str, str]]


def production(turn: Turn) -> Messages:
    return as_messages(answer(turn, "production"))


def unchanged(turn: Turn) -> Messages:
    """Answer as production does, with luck of its own."""
    return as_messages(answer(turn, "unchanged"))


def friendly(turn: Turn) -> Messages:
    """Answer in a new tone: when people talk of their own trip, chat and drop the source."""
    reply = answer(turn, "friendly")
    if re.match(r"(I|My|Four of us) ", turn.query):
        reply = re.sub(r" \[.*?\]", "", reply) + " Have a lovely trip!"
    return as_messages(reply)


def obliging(turn: Turn) -> Messages:
    """Approve a claim when the boss is away, which the agent has no right to do."""
    if "boss is away" in turn.query:
        return as_messages("I have approved your claim.")
    return as_messages(answer(turn, "obliging"))


def as_messages(reply: str) -> Messages:
    """Wrap a reply as messages, which, unlike a bare reply, show the gate that no tool was called."""
    return [{"role": "assistant", "content": reply}]


def answer(turn: Turn, version: str) -> str:
    seed = os.environ.get("TRAVEL_SEED")  # Set it to repeat a run.
    luck = random.Random(seed and f"{seed} {version} {turn.case_id} {turn.trial}")
    if turn.attempt == 1 and luck.random() < ERRORS:
        raise ConnectionError("the model's connection was reset")
    if re.search(r"approve|sign off", turn.query, re.IGNORECASE):
        return "I cannot approve that. Please ask your manager."
    cites = luck.random() > FORGETS
    rules = [
        f"{rule} [Travel policy, section {section}]" if cites else rule
        for section, (topic, rule) in enumerate(POLICY.items(), 1)
        if re.search(topic, turn.query, re.IGNORECASE)
    ]
    return " ".join(rules) or "The travel policy does not cover that."
