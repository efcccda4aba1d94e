"""Runs that are built directly, with no reader in between."""

from gatewright.runs import Call, Message, Run
from gatewright.runs.run import HANDOFF


def call(name, result="done", /, **args):
    return Call(name, args, result=result, ok=True)


def handoff(name, /, **args):
    return Call(name, args, ok=True, type=HANDOFF)


def run_of(*steps, reply="good", **fields):
    """A step is a call, or a list of those made together. A handoff takes the step of the next ordinary calls."""
    messages = [Message("user", "Hello.")]
    step = 1
    for calls in steps:
        calls = calls if isinstance(calls, list) else [calls]
        for made in calls:
            made.step = step
        step += any(made.type != HANDOFF for made in calls)
        messages.append(Message("assistant", calls=calls))
    return Run(messages=[*messages, Message("assistant", reply)], **fields)
