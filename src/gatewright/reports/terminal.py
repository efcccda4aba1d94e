"""A decision on one screen: the verdict, its reasons and the next command."""

import click

from gatewright.decisions.record import Decision, Reason
from gatewright.reports import wording
from gatewright.reports.escaping import count, printable

COLOURS = {"PASS": "green", "REVIEW": "yellow", "BLOCK": "red"}
MAX_GROUPS = 6
MAX_NOTES = 5
MAX_SCORES = 3
WIDTH = 200


def render(decision: Decision) -> str:
    verdict = click.style(decision.decision, fg=COLOURS[decision.decision], bold=True)
    blocks = [
        _reasons(decision),
        _figures(decision),
        wording.notes(decision)[:MAX_NOTES],
        [f"Decision {decision.id}", f"Next: {wording.next_step(decision)}"],
    ]
    body = ("\n".join(printable(line, WIDTH) for line in block) for block in blocks if block)
    return "\n\n".join([f"{verdict}  {printable(wording.headline(decision))}", *body])


def _reasons(decision: Decision) -> list[str]:
    groups = wording.reason_groups(decision)
    max_details = 3 if len(groups) < 3 else 1  # A few groups leave room on the screen for more of their cases.
    lines = [line for group in groups[:MAX_GROUPS] for line in _group_lines(group, decision, max_details)]
    if left_out := sum(map(len, groups[MAX_GROUPS:])):
        lines.append(f"  and {count(left_out, 'more reason')}")
    return lines


def _group_lines(group: list[Reason], decision: Decision, max_details: int) -> list[str]:
    heading = f"  {group[0].treatment:<7} {wording.title(group[0], decision)}  {wording.group_size(group)}"
    details = map(wording.detail, group[:max_details])
    return [heading.rstrip(), *(f"          {detail}" for detail in details if detail)]


def _figures(decision: Decision) -> list[str]:
    lines = [
        f"{name:<10} {wording.case_counts(side)}; {wording.rates(side, decision)}"
        for name, side in wording.sides(decision).items()
    ]
    if decision.comparison and wording.has_rate(decision):
        lines.append(f"{'change':<10} {wording.change(decision.comparison)}")
    scored_clauses = [clause for clause in decision.clauses if clause.mean_score]
    for clause in scored_clauses[:MAX_SCORES]:
        name = f"{clause.id} ({clause.dimension})" if clause.dimension else clause.id
        scores = ", ".join(f"{side} {score:.2f}" for side, score in clause.mean_score.items())
        lines.append(f"{'score':<10} {name}: {scores}")
    return lines
