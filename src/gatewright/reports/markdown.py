"""A decision for a pull request. Text from agents and users is escaped: it makes no link, image or mention."""

import re
from collections.abc import Iterable, Sequence

from gatewright.decisions.record import CaseExample, Decision
from gatewright.reports import wording
from gatewright.reports.escaping import count, printable

# These limits keep the text within what a pull request's comment may hold.
MAX_GROUPS = 20
MAX_REASONS_IN_GROUP = 5
MAX_ROWS = 40
MAX_TEXT = 400

MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!]")
AUTOLINK = re.compile(r"@|#|:(?=//|\w+:)|(?<=www)\.")
"""The characters from which a host makes a mention, a reference, a link or an emoji."""
WORD_JOINER = "\u2060"
"""An invisible character, which breaks up what would be linked."""


def text(value: str) -> str:
    """Escape a value so that it shows as plain text, on one line."""
    escaped = MARKUP.sub(r"\\\g<0>", printable(value, MAX_TEXT))
    return AUTOLINK.sub(rf"\g<0>{WORD_JOINER}", escaped)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Make a table. The rows' cells are escaped, and the header's are not."""
    lines = [header, ["---"] * len(header), *([text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def render(decision: Decision) -> str:
    sections = [
        f"## {decision.decision}: {text(wording.headline(decision))}",
        _reasons(decision),
        _sides_table(decision),
        f"Change: {wording.change(decision.comparison)}." if decision.comparison else "",
        "\n".join(f"- {text(note)}" for note in wording.notes(decision)[:MAX_ROWS]),
        _folded("Clauses", _clauses_table(decision)),
        _folded("By intent", _intents_table(decision)) if decision.intents else "",
        _folded("Cases to read", "\n".join(map(_example, decision.samples))) if decision.samples else "",
        f"Next: `{wording.next_step(decision)}`",
        _versions(decision),
    ]
    return "\n\n".join(section for section in sections if section) + "\n"


def _reasons(decision: Decision) -> str:
    lines = []
    groups = wording.reason_groups(decision)
    for group in groups[:MAX_GROUPS]:
        lines.append(f"- **{group[0].treatment}** {text(wording.title(group[0], decision))}")
        details = map(wording.detail, group[:MAX_REASONS_IN_GROUP])
        lines += [f"  - {text(detail)}" for detail in details if detail]
        if len(group) > MAX_REASONS_IN_GROUP:
            lines.append(f"  - and {len(group) - MAX_REASONS_IN_GROUP} more")
    if left_out := sum(map(len, groups[MAX_GROUPS:])):
        lines.append(f"- and {count(left_out, 'more reason')}")
    return "\n".join(lines)


def _sides_table(decision: Decision) -> str:
    rows = (
        [name.title(), side.agent, wording.case_counts(side), wording.rates(side, decision), wording.spend(side)]
        for name, side in wording.sides(decision).items()
    )
    return table(["", "Agent", "Cases", "Rates", "Use"], rows)


def _clauses_table(decision: Decision) -> str:
    rows = (
        [clause.id, clause.consequence, clause.treatment, *wording.clause_cells(clause)] for clause in decision.clauses
    )
    return table(["Clause", "Class", "Treatment", *_side_headings(decision)], rows)


def _intents_table(decision: Decision) -> str:
    worst_first = sorted(decision.intents, key=lambda row: row.candidate - (row.baseline or 0))
    rows = (
        [row.intent, str(row.cases), *(f"{rate:.0%}" for rate in (row.candidate, row.baseline) if rate is not None)]
        for row in worst_first[:MAX_ROWS]
    )
    return table(["Intent", "Cases", *_side_headings(decision)], rows)


def _side_headings(decision: Decision) -> list[str]:
    return [name.title() for name in wording.sides(decision)]


def _example(example: CaseExample) -> str:
    name = f"{example.case_id} ({example.intent})" if example.intent else example.case_id
    lines = [f"- **{example.outcome}** {text(name)}: {text(' → '.join(example.tools) or 'no tool call')}"]
    for finding in example.findings:
        line = f"{finding.clause}, {finding.status}: {finding.message or ''} {finding.evidence or ''}"
        lines.append(f"  - {text(line.strip())}")
    return "\n".join(lines)


def _versions(decision: Decision) -> str:
    contract, dataset = decision.contract, decision.dataset
    parts = [f"Decision {decision.id}", f"contract {contract.id} {contract.version} ({contract.digest[:12]})"]
    if dataset:
        parts.append(f"dataset {dataset.name} {dataset.version or ''} ({dataset.digest[:12]})")
    return f"<sub>{text('; '.join(parts))}</sub>"


def _folded(summary: str, body: str) -> str:
    """Make a section that stays closed until the reader opens it."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"
