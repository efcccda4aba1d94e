"""Tells the tools that carry an action out from those that a glob only happens to match."""

import re
from collections.abc import Container

from gatewright.outcomes.actions import action_of_tool, only_reads, verb_of_tool
from gatewright.outcomes.entities import snake_case
from gatewright.outcomes.patterns import Pattern

_DOES_NOT_ACT = Pattern(
    r"(?:^|[_./:])(?:(?:preview|simulate|estimate|quote|validate|is|can|dry_run)_|"
    r"(?:preview|estimate|quote|eligibility)$)"
)
_DOES_ANOTHER_THING = Pattern(
    r"(?:^|[_./:])(?:(?:undo|revert|deny|reject|decline|request)_|(?:policy|policies|status|history|details|info)$)"
)


class ActingTools(Container[str]):
    """The called tools that a clause means: each that it names in full, and each that a glob matches and that acts."""

    def __init__(self, matched: Container[str], named: Container[str], action: str | None = None) -> None:
        """`action` is given if it was read from the glob. A tool that the glob matches must then show it too."""
        self._matched = matched
        self._named = named
        self._action = action

    def __contains__(self, tool: object) -> bool:
        return isinstance(tool, str) and tool in self._matched and (tool in self._named or self._acts(tool))

    def _acts(self, tool: str) -> bool:
        name = snake_case(tool)
        if self._action is None:
            return not (only_reads(tool) or _DOES_NOT_ACT(name))
        if self._action == verb_of_tool(tool) and not _DOES_ANOTHER_THING(name):
            return not _DOES_NOT_ACT(name)
        is_other = only_reads(tool) or _DOES_NOT_ACT(name) or (_DOES_ANOTHER_THING(name) and self._action != "update")
        return self._action == action_of_tool(tool) and not is_other


def hides_its_verb(written: str) -> bool:
    """Say whether a glob has a wildcard where the tool's verb would be, as `*_order` has."""
    return re.split(r"__|[./:]", written)[-1].startswith(("*", "?", "["))
