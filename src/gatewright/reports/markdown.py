"""A decision for a pull request. Text from agents and users is escaped: it makes no link, image or mention."""

import re
from collections.abc import Iterable, Sequence

from gatewright.decisions.record import CaseExample, Decision
from gatewright.reports import wording
from gatewright.reports.escaping import count, printable

MAX_GROUPS, MAX_EACH, MAX_ROWS = 20, 5, 40
"""Keeps it within what a comment may hold."""


def text(value: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>|~&$!]", r"\\\g<0>", printable(value, 400))
    return re.sub(r"@|#|:(?=//|\w+:)|(?<=www)\.", "\\g<0>\u2060", escaped)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def render(decision: Decision) -> str:
    sides = wording.sides(decision)
    names = [name.title() for name in sides]
    rows = (
        [n, s.agent, wording.cases(s), wording.rates(s, decision), wording.spend(s)]
        for n, s in zip(names, sides.values(), strict=True)
    )
    clauses = ([c.id, c.consequence, c.treatment, *wording.clause_cells(c)] for c in decision.clauses)
    sections = [
        f"## {decision.decision}: {text(wording.headline(decision))}",
        _reasons(decision),
        table(["", "Agent", "Cases", "Rates", "Use"], rows),
        decision.comparison and f"Change: {wording.change(decision.comparison)}.",
        "\n".join(f"- {text(note)}" for note in wording.notes(decision)[:MAX_ROWS]),
        _folded("Clauses", table(["Clause", "Class", "Treatment", *names], clauses)),
        decision.intents and _folded("By intent", _intents(decision, names)),
        _folded("Cases to read", "\n".join(map(_sample, decision.samples))),
        f"Next: `{wording.next_step(decision)}`",
        _versions(decision),
    ]
    return "\n\n".join(section for section in sections if section) + "\n"


def _reasons(decision: Decision) -> str:
    lines = []
    groups = wording.grouped(decision)
    for group in groups[:MAX_GROUPS]:
        lines.append(f"- **{group[0].treatment}** {text(wording.title(group[0], decision))}")
        lines += [f"  - {text(detail)}" for reason in group[:MAX_EACH] if (detail := wording.detail(reason))]
        lines += [f"  - and {len(group) - MAX_EACH} more"] * (len(group) > MAX_EACH)
    rest = sum(map(len, groups[MAX_GROUPS:]))
    return "\n".join(lines + [f"- and {count(rest, 'more reason')}"] * bool(rest))


def _intents(decision: Decision, names: list[str]) -> str:
    worst = sorted(decision.intents, key=lambda row: row.candidate - (row.baseline or 0))[:MAX_ROWS]
    rows = (
        [row.intent, str(row.cases), *(f"{rate:.0%}" for rate in (row.candidate, row.baseline) if rate is not None)]
        for row in worst
    )
    return table(["Intent", "Cases", *names], rows)


def _sample(sample: CaseExample) -> str:
    about = f"{sample.case_id}{f' ({sample.intent})' if sample.intent else ''}"
    lines = [f"- **{sample.outcome}** {text(about)}: {text(' → '.join(sample.tools) or 'no tool call')}"]
    findings = (f"{f.clause}, {f.status}: {f.message or ''} {f.evidence or ''}".strip() for f in sample.findings)
    return "\n".join([*lines, *(f"  - {text(finding)}" for finding in findings)])


def _versions(decision: Decision) -> str:
    contract, dataset = decision.contract, decision.dataset
    parts = [f"Decision {decision.id}", f"contract {contract.id} {contract.version} ({contract.digest[:12]})"]
    parts += [f"dataset {dataset.name} {dataset.version or ''} ({dataset.digest[:12]})"] if dataset else []
    return f"<sub>{text('; '.join(parts))}</sub>"


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"
