"""A decision on one screen: the verdict, its reasons and the next command."""

import click

from gatewright.decisions.record import Decision, Reason
from gatewright.reports import wording
from gatewright.reports.escaping import count, printable

COLOURS = {"PASS": "green", "REVIEW": "yellow", "BLOCK": "red"}
MAX_GROUPS, MAX_NOTES, WIDTH = 6, 5, 200


def render(decision: Decision) -> str:
    verdict = click.style(decision.decision, fg=COLOURS[decision.decision], bold=True)
    blocks = [_reasons(decision), _figures(decision), wording.notes(decision)[:MAX_NOTES]]
    blocks.append([f"Decision {decision.id}", f"Next: {wording.next_step(decision)}"])
    body = ("\n".join(printable(line, WIDTH) for line in block) for block in blocks if block)
    return "\n\n".join([f"{verdict}  {printable(wording.headline(decision))}", *body])


def _reasons(decision: Decision) -> list[str]:
    groups = wording.grouped(decision)
    lines = [line for group in groups[:MAX_GROUPS] for line in _group(group, decision, 3 if len(groups) < 3 else 1)]
    rest = sum(map(len, groups[MAX_GROUPS:]))
    return lines + [f"  and {count(rest, 'more reason')}"] * bool(rest)


def _group(reasons: list[Reason], decision: Decision, most: int) -> list[str]:
    details = [f"          {detail}" for reason in reasons[:most] if (detail := wording.detail(reason))]
    return [
        f"  {reasons[0].treatment:<7} {wording.title(reasons[0], decision)}  {wording.extent(reasons)}".rstrip(),
        *details,
    ]


def _figures(decision: Decision) -> list[str]:
    lines = [
        f"{name:<10} {wording.cases(side)}; {wording.rates(side, decision)}"
        for name, side in wording.sides(decision).items()
    ]
    if decision.comparison and wording.has_rate(decision):
        lines.append(f"{'change':<10} {wording.change(decision.comparison)}")
    for clause in [clause for clause in decision.clauses if clause.mean_score][:3]:
        scores = ", ".join(f"{side} {score:.2f}" for side, score in clause.mean_score.items())
        lines.append(f"{'score':<10} {clause.id}{f' ({clause.dimension})' if clause.dimension else ''}: {scores}")
    return lines
