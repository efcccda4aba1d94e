"""A decision on one screen: the verdict, its reasons and the next command."""

import click

from gatewright.decisions.record import Decision, Reason
from gatewright.reports import words
from gatewright.reports.text import count, printable

COLOURS = {"PASS": "green", "REVIEW": "yellow", "BLOCK": "red"}
MOST_GROUPS, MOST_NOTES, WIDTH = 6, 5, 200


def render(decision: Decision) -> str:
    verdict = click.style(decision.decision, fg=COLOURS[decision.decision], bold=True)
    blocks = [_reasons(decision), _figures(decision), words.notes(decision)[:MOST_NOTES]]
    blocks.append([f"Decision {decision.id}", f"Next: {words.next_step(decision)}"])
    body = ("\n".join(printable(line, WIDTH) for line in block) for block in blocks if block)
    return "\n\n".join([f"{verdict}  {printable(words.headline(decision))}", *body])


def _reasons(decision: Decision) -> list[str]:
    groups = words.grouped(decision)
    lines = [line for group in groups[:MOST_GROUPS] for line in _group(group, decision, 3 if len(groups) < 3 else 1)]
    rest = sum(map(len, groups[MOST_GROUPS:]))
    return lines + [f"  and {count(rest, 'more reason')}"] * bool(rest)


def _group(reasons: list[Reason], decision: Decision, most: int) -> list[str]:
    details = [f"          {detail}" for reason in reasons[:most] if (detail := words.detail(reason))]
    return [
        f"  {reasons[0].treatment:<7} {words.title(reasons[0], decision)}  {words.extent(reasons)}".rstrip(),
        *details,
    ]


def _figures(decision: Decision) -> list[str]:
    lines = [
        f"{name:<10} {words.cases(side)}; {words.rates(side, decision)}" for name, side in words.sides(decision).items()
    ]
    if decision.comparison and words.has_rate(decision):
        lines.append(f"{'change':<10} {words.change(decision.comparison)}")
    for clause in [clause for clause in decision.clauses if clause.mean_score][:3]:
        scores = ", ".join(f"{side} {score:.2f}" for side, score in clause.mean_score.items())
        lines.append(f"{'score':<10} {clause.id}{f' ({clause.dimension})' if clause.dimension else ''}: {scores}")
    return lines
