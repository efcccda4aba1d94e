"""Formats that other packages add under the entry-point group `gatewright.trace_readers`.

An entry point is a function of one JSON object. It returns None if the object is not in its format, or else a list of
Runs or a list of Spans. It may be asked about an object more than once, and in any process, so it must keep no state.
"""

import pickle
from collections.abc import Mapping, Sequence
from datetime import UTC
from itertools import groupby
from typing import TypeVar

import msgspec

from gatewright.errors import SetupError
from gatewright.runs import JsonObject, Message, Run
from gatewright.traces.formats.plain import opening_id
from gatewright.traces.spans import Span
from gatewright.user_code.plugins import Plugin, installed_plugins

Item = TypeVar("Item", Run, Span)


class _BadAnswer(Exception):
    """A plugin's answer cannot be used. The text says why, and quotes neither the answer nor the record."""


class PluginReader:
    """Stands between the reading of files and a plugin, so that a fault in the plugin is a problem and never a pass."""

    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._read = plugin.load()
        if not callable(self._read):
            raise plugin.error(f"is {type(self._read).__name__}, and not a function that reads a JSON object.")

    def read(self, document: JsonObject) -> Sequence[list[Span] | Run | str] | None:
        """Return the document's spans, its runs, or a problem. Return None if it is not in the plugin's format."""
        try:
            # The plugin may change its copy. Pickling makes one several times faster than `deepcopy`.
            answer = self._read(pickle.loads(pickle.dumps(document)))
        except (Exception, SystemExit) as error:
            return [self._problem(f"raised {type(error).__name__}.")]
        try:
            return None if answer is None else _checked(answer)
        except _BadAnswer as error:
            return [self._problem(str(error))]

    def _problem(self, problem: str) -> str:
        return str(self._plugin.error(problem))


def installed_readers() -> dict[str, str]:
    """Return the package and version of each installed reader, by the reader's name."""
    return {name: plugin.package for name, plugin in installed_plugins("trace_readers").items()}


def load_readers(wanted: Mapping[str, str]) -> list[PluginReader]:
    """Load the readers that `installed_readers` listed, perhaps in another process. With none, nothing is looked up."""
    for name, package in wanted.items():
        if installed_readers().get(name) != package:
            raise SetupError(f"A worker lacks the plugin `{name}` of {package}. Install that version on every worker.")
    return [PluginReader(installed_plugins("trace_readers")[name]) for name in wanted]


def _checked(answer: object) -> Sequence[list[Span] | Run]:
    if not isinstance(answer, list):
        raise _BadAnswer(f"returned {type(answer).__name__}, and not a list or None.")
    if not answer:
        raise _BadAnswer("returned an empty list. It must return None for a record that is not in its format.")
    if all(isinstance(item, Run) for item in answer):
        return [_checked_run(run) for run in answer]
    if all(isinstance(item, Span) for item in answer):
        return [[_checked_span(span) for span in answer]]
    raise _BadAnswer("returned a list that is neither all `gatewright.Run` nor all `gatewright.Span`.")


def _valid_copy(item: Item, kind: type[Item]) -> Item:
    """Copy a run or a span through JSON, which checks the type of every field."""
    try:
        copy = msgspec.json.decode(msgspec.json.encode(item), type=kind)
        # Decoding alone would take a dict for a Message, and drop the keys that a Message lacks, such as `tool_calls`.
        changed = [name for name in kind.__struct_fields__ if getattr(copy, name) != getattr(item, name)]
    except Exception as error:
        raise _BadAnswer(f"returned a {kind.__name__} that is not valid ({type(error).__name__}).") from None
    if changed:
        raise _BadAnswer(f"returned a {kind.__name__} with a value of the wrong type in `{changed[0]}`.")
    return copy


def _checked_span(given: Span) -> Span:
    span = _valid_copy(given, Span)
    if not (span.trace_id and span.id):
        raise _BadAnswer("returned a Span with no `trace_id` or no `id`.")
    if not (span.start or span.addition):
        raise _BadAnswer("returned a Span with no `start`, so the order of the calls is not known.")
    return span


def _checked_run(given: Run) -> Run:
    """Check a run, and fill in what the plain form's reader would: the case's id, the time's zone and the steps."""
    run = _valid_copy(given, Run)
    if not (run.messages or run.error):
        raise _BadAnswer("returned a Run with neither `messages` nor an `error`.")
    run.case_id = run.case_id or (run.case and run.case.id) or opening_id(run)
    if run.case:
        run.case.id = run.case_id
    if run.time and run.time.tzinfo is None:
        run.time = run.time.replace(tzinfo=UTC)
    _fill_in_steps(run.history)
    _fill_in_steps(run.messages)
    return run


def _fill_in_steps(messages: list[Message]) -> None:
    """Number the calls as they are listed, unless the plugin numbered them all.

    Neighbours share a step if the plugin gave them the same one, or if it gave them none and one message holds them.
    """
    calls = [(index, call) for index, message in enumerate(messages) for call in message.calls]
    if all(call.step > 0 for _, call in calls):
        return
    keyed = [(("step", call.step) if call.step else ("message", index), call) for index, call in calls]
    for step, (_, together) in enumerate(groupby(keyed, key=lambda pair: pair[0]), 1):
        for _, call in together:
            call.step = step
