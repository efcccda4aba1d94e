"""Compares a contract with an earlier one, so that a change cannot pass by weakening its own gate."""

import copy
from collections.abc import Iterator
from dataclasses import replace

from gatewright.contracts.contract import Clause, Contract
from gatewright.contracts.tool_names import ByTool, ToolSet, is_glob
from gatewright.contracts.tools import Tool
from gatewright.runs.case import TREATMENTS


def loosened(old: Contract, new: Contract) -> Iterator[tuple[str | None, str]]:
    """Yield a clause's id, or None for a setting, and a message, for each change that may let more through."""
    new_clauses = {clause.id: clause for clause in new.clauses}
    for before in old.clauses:
        if message := _how_clause_loosened(before, new_clauses.get(before.id)):
            yield before.id, message
    if new.tolerance > old.tolerance:
        yield None, f"The tolerance widened from {old.tolerance:g} to {new.tolerance:g}."
    if new.min_pass_rate < old.min_pass_rate:
        yield None, f"`min_pass_rate` fell from {old.min_pass_rate:g} to {new.min_pass_rate:g}."
    if old.tools is not None and new.tools is None:
        yield None, "The list of tools was removed."
    new_tools = new.tools or {}
    for name, tool in (old.tools or {}).items():
        if name in new_tools and _tool_may_be_looser(tool, new_tools[name]):
            yield None, f"What the contract says of the tool {name} changed, and may be looser."
    yield from _tools_set_apart(old, new)


def _tools_set_apart(old: Contract, new: Contract) -> Iterator[tuple[None, str]]:
    """Yield a message for each newly listed tool that an old name used to mean, and now does not."""
    old_names = {name for clause in old.clauses for name in clause.scope.named_tools}.union(old.tools or ())
    old_tools = ToolSet(name for name in old_names if not is_glob(name))
    for name in new.tools or ():
        if name not in old_names and name in old_tools:
            yield None, f"The tool {name} is now listed apart from {old_tools.matching(name)[0]}."


def combined(old: Contract, new: Contract, ref: str) -> Contract:
    """Return the new contract with all of the old one that it lacks, and the stricter of each setting."""
    clauses = {clause.id: clause for clause in new.clauses}
    for before in old.clauses:
        now = clauses.get(before.id)
        if now is None or now.digest != before.digest or _gravity(now) < _gravity(before):
            kept = _renamed(before, f"{before.id}@{ref}")
            clauses[kept.id] = kept
    tools = None if old.tools is None and new.tools is None else (new.tools or {}) | (old.tools or {})
    return replace(
        new,
        clauses=list(clauses.values()),
        tools=tools,
        fails_when=ByTool(new.fails_when.values | old.fails_when.values, listed=old.tools or ()),
        tolerance=min(old.tolerance, new.tolerance),
        min_pass_rate=max(old.min_pass_rate, new.min_pass_rate),
    )


def _how_clause_loosened(before: Clause, now: Clause | None) -> str | None:
    """Say how a clause may have loosened, if it may. A check that changed in any way may have."""
    if now is None:
        return f"The clause {before.id} was removed."
    if _gravity(now) < _gravity(before) or now.consequence < before.consequence:
        return f"{before.id} went from {before.consequence} {before.treatment} to {now.consequence} {now.treatment}."
    if before.treatment != "diagnostic" and before.digest != now.digest:
        return f"The check of {before.id} changed, and may be looser."
    return None


def _tool_may_be_looser(before: Tool, now: Tool) -> bool:
    return (
        (before.writes and not now.writes)
        or before.fails_when not in (None, now.fails_when)
        or before.parameters not in (None, now.parameters)
    )


def _renamed(clause: Clause, clause_id: str) -> Clause:
    """Return a copy of the clause whose check looks for its evidence under the new id."""
    check = copy.copy(clause.check)
    check.id = clause_id
    return replace(clause, id=clause_id, check=check)


def _gravity(clause: Clause) -> int:
    return TREATMENTS.index(clause.treatment)
