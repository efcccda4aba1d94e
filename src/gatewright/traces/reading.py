"""Files to runs, whatever their format."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gatewright.errors import InputError
from gatewright.runs import Run, Source
from gatewright.traces.files import OnProblem, documents, expand
from gatewright.traces.plain import is_plain, read_plain
from gatewright.traces.tau import is_tau, is_tau2, read_tau, read_tau2


def read_runs(paths: Iterable[str | Path], on_problem: OnProblem) -> Iterator[Run]:
    """The runs in the files, each with a `case_id` and a `source`. Files given together are read as one.

    A line that cannot be read goes to `on_problem`, and the rest is read. Files with no run at all are an error.
    """
    paths = list(paths)
    held: list[InputError] = []
    found = False
    for path in expand(paths):
        for run in _read_file(path, held.append):
            found = True
            while held:
                on_problem(held.pop(0))
            yield run
    if not found:
        raise held[0] if held else InputError("There are no runs here, so nothing was evaluated.", str(paths[0]))
    for problem in held:
        on_problem(problem)


def _read_file(path: Path, on_problem: OnProblem) -> Iterator[Run]:
    name = str(path)
    for line, document in documents(path, on_problem):
        item = 0
        for part in document if isinstance(document, list) else (document,):
            runs = _recorded(part)
            if runs is None:
                on_problem(InputError("This is not a run: it needs `messages`, or `query` and `response`.", path, line))
            for run in runs or ():
                run.source = Source(name, line, item)
                item += 1
                yield run


def _recorded(document: Any) -> Iterable[Run] | None:
    if not isinstance(document, dict):
        return None
    if is_plain(document):
        return (read_plain(document),)
    if is_tau(document):
        return (read_tau(document),)
    return read_tau2(document) if is_tau2(document) else None
