"""Finds a called tool that a prohibition was probably meant to name, and does not."""

import functools
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from gatewright.contracts.tool_names import (
    CHANGING_WORDS,
    MAX_REMEMBERED,
    READING_WORDS,
    ToolSet,
    is_glob,
    name_matches,
    split_name,
    words_of,
)
from gatewright.runs import Call, Finding

PART_JOINER = " nearly matches "
ADVICE = "Correct the name, or list both under the contract's `tools` if they are different tools."
STRAY_ENDING = re.compile(r"(?::\d+|<\|.*)$")
"""A call's number or a model's control token, left at the end of a name: `refund:0`, `refund<|channel|>`."""
LONG_WORD = 7
"""The length from which a word may hold two slips of the keyboard."""
SHORT_WORD = 3
"""The length up to which a word with one letter replaced is another word, as `get` and `set` are."""
LOOKALIKE_WORDS = frozenset(
    {"book", "look", "hook", "lock", "block", "clock", "card", "cart", "chart", "chat", "call", "sell", "tell"}
    | {"pull", "poll", "send", "spend", "seed", "read", "lead", "load", "loan", "mail", "email", "file", "fill"}
    | {"date", "data", "rate", "role", "rule", "note", "node", "vote", "code", "mode", "post", "host", "cost"}
    | {"set", "seat", "test", "text", "plan", "play", "pay", "tag", "tax", "state", "stage", "start", "star"}
    | {"charge", "change", "contact", "contract", "comment", "commit", "content", "consent", "context"}
    | {"reserve", "reverse", "resolve", "receive", "receipt", "refund", "resend", "remove", "revoke", "restore"}
)
"""Words of tool names that are a slip apart from another. Two of them are never taken for each other."""


class NearMiss(NamedTuple):
    """A written name, and a called tool that it nearly matches."""

    written: str
    called: str

    @property
    def part(self) -> str:
        """The name of the part by which a finding records the near miss."""
        return f"{self.written}{PART_JOINER}{self.called}"

    def is_ruled_out_by(self, called_tools: Iterable[str]) -> bool:
        """Say whether the written name means one of the called tools, and so is not misspelt."""
        return any(name_matches(self.written, tool) for tool in called_tools)


def near_misses_of(finding: Finding) -> list[NearMiss]:
    """Return the near misses that a finding records."""
    return [NearMiss(*part.split(PART_JOINER, 1)) for part in finding.parts or () if PART_JOINER in part]


def near_misses(tools: ToolSet, calls: Iterable[Call]) -> list[NearMiss]:
    """Return each written name that nearly matches a called tool which the set does not hold."""
    misses: list[NearMiss] = []
    for call in calls:
        misses += _near_misses(tools.names, tools.listed, call.name)
    return misses


@functools.lru_cache(maxsize=MAX_REMEMBERED)
def _near_misses(names: frozenset[str], listed: frozenset[str], called: str) -> tuple[NearMiss, ...]:
    if called in ToolSet(names):
        return ()
    return tuple(
        NearMiss(name, called)
        for name in sorted(names)
        if nearly_matches(name, called) and not _are_listed_apart(name, called, listed)
    )


def _are_listed_apart(written: str, called: str, listed: frozenset[str]) -> bool:
    """Say whether the contract's `tools` has an entry for each name, and so shows that they are different tools."""
    entries = ToolSet(name for name in listed if not is_glob(name))
    if written in listed and called in listed:
        return True
    called_entries = set(entries.matching(called))
    written_entries = {name for name in listed if name_matches(written, name)}.union(entries.matching(written))
    return bool(called_entries and written_entries) and called_entries.isdisjoint(written_entries)


def nearly_matches(written: str, called: str) -> bool:
    """Say whether two names differ only by a typo, by letter case, by how words are joined, or by a prefix."""
    called = STRAY_ENDING.sub("", called)
    wanted, actual = split_name(written), split_name(called)
    if _are_alike(written, called):
        return True
    if wanted.server and actual.server and not _are_alike(wanted.server, actual.server):
        return False
    if wanted.server and wanted.tool == "*":
        return bool(actual.server)
    return _are_alike(wanted.tool, actual.tool)


def _are_alike(written: str, called: str) -> bool:
    wanted, actual = words_of(written), words_of(called)
    if is_glob(written):
        glob = "_".join(wanted)
        endings = [["", *actual], *_without_prefixes(actual)]  # The empty word lets a leading `*` match nothing.
        if any(fnmatchcase("_".join(words), glob) for words in endings):
            return True
        return wanted[-1:] == ["*"] and len(actual) >= len(wanted) and _has_typo(wanted[:-1], actual[: len(wanted) - 1])
    return (
        "".join(wanted) in map("".join, _without_prefixes(actual))
        or (len(actual) > 1 and actual in _without_prefixes(wanted))
        or _has_typo(wanted, actual)
    )


def _without_prefixes(words: list[str]) -> list[list[str]]:
    """Return the words as they are, and without each run of leading words that could be a server's name."""
    endings = [words]
    for index, word in enumerate(words[:-1]):
        if word in CHANGING_WORDS or word in READING_WORDS:
            break
        endings.append(words[index + 1 :])
    return endings


def _has_typo(wanted: list[str], actual: list[str]) -> bool:
    if len(wanted) != len(actual):
        return _is_misspelling("".join(wanted), "".join(actual), max_slips=1)
    differing = [(first, second) for first, second in zip(wanted, actual, strict=True) if first != second]
    if len(differing) != 1:
        return False
    first, second = differing[0]
    is_long = max(len(first), len(second)) >= LONG_WORD and first[:2] == second[:2]
    return _is_misspelling(first, second, max_slips=2 if is_long else 1)


def _is_misspelling(first: str, second: str, max_slips: int) -> bool:
    if abs(len(first) - len(second)) > max_slips or {first, second} <= LOOKALIKE_WORDS:
        return False
    if any(character.isdigit() for character in set(first) ^ set(second)) or first.isdigit():
        return False
    if len(first) == len(second) <= SHORT_WORD:
        return sorted(first) == sorted(second)
    if len(set(first) ^ set(second)) > 2 * max_slips:  # This spares most gates the import.
        return False
    from rapidfuzz.distance import OSA

    return OSA.distance(first, second) <= max_slips
