"""Holds a contract against an earlier one, so that a change cannot pass by weakening its own gate."""

from collections.abc import Iterator
from dataclasses import replace

from gatewright.contracts.contract import Clause, Contract
from gatewright.runs.case import TREATMENTS


def loosened(old: Contract, new: Contract) -> Iterator[tuple[str | None, str]]:
    """Each clause or setting that may now let more through. A check that changed at all may."""
    clauses = {clause.id: clause for clause in new.clauses}
    for before in old.clauses:
        if (now := clauses.get(before.id)) is None:
            yield before.id, f"The clause {before.id} was removed."
        elif _gravity(now) < _gravity(before) or now.consequence < before.consequence:
            yield (
                before.id,
                f"{before.id} went from {before.consequence} {before.treatment} to {now.consequence} {now.treatment}.",
            )
        elif before.treatment != "diagnostic" and before.digest != now.digest:
            yield before.id, f"The check of {before.id} changed, and may be looser."
    if new.tolerance > old.tolerance:
        yield None, f"The tolerance widened from {old.tolerance:g} to {new.tolerance:g}."
    if new.min_pass_rate < old.min_pass_rate:
        yield None, f"`min_pass_rate` fell from {old.min_pass_rate:g} to {new.min_pass_rate:g}."
    if old.tools is not None and new.tools is None:
        yield None, "The list of tools was removed."
    for name, tool in (old.tools or {}).items():
        kept = (new.tools or {}).get(name)
        if kept and (
            kept.writes < tool.writes
            or any(getattr(tool, f) not in (None, getattr(kept, f)) for f in ("fails_when", "parameters"))
        ):
            yield None, f"What the contract says of the tool {name} changed, and may be looser."


def combined(old: Contract, new: Contract, ref: str) -> Contract:
    """The new contract with all of the old one that it lacks, and the stricter of each setting."""
    clauses = {clause.id: clause for clause in new.clauses}
    for before in old.clauses:
        now = clauses.get(before.id)
        if now is None or now.digest != before.digest or _gravity(now) < _gravity(before):
            kept = replace(before, id=f"{before.id}@{ref}")
            kept.check.id = kept.id
            clauses[kept.id] = kept
    tools = None if old.tools is None and new.tools is None else (new.tools or {}) | (old.tools or {})
    return replace(
        new,
        clauses=list(clauses.values()),
        tools=tools,
        fails_when=new.fails_when | old.fails_when,
        tolerance=min(old.tolerance, new.tolerance),
        min_pass_rate=max(old.min_pass_rate, new.min_pass_rate),
    )


def _gravity(clause: Clause) -> int:
    return TREATMENTS.index(clause.treatment)
