"""Inspect's evaluation logs, as JSON or as an `.eval` archive. Each sample of each epoch is a run."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator

from gatewright.runs import Call, Json, JsonObject, Message, Run, digest
from gatewright.runs.json_values import decode_json
from gatewright.runs.messages import record_result
from gatewright.traces.assembly.calls import number_steps
from gatewright.traces.assembly.messages import tool_output
from gatewright.traces.formats.plain import read_plain
from gatewright.traces.sources.files import LARGEST
from gatewright.traces.spans import token_count

GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}
"""The numbers for which Inspect's letters stand: correct, partial, incorrect and no answer."""
INPUT_TOKENS = ("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write")
ATTACHMENT = "attachment://"
ZSTANDARD = 93
"""The number of the compression method in a zip archive. Python's `zipfile` reads it only from 3.14."""


def is_log(document: JsonObject) -> bool:
    return isinstance(document.get("eval"), dict) and "task" in document["eval"] and "version" in document


def read_log(log: JsonObject) -> list[Run | str]:
    """Return a log's runs, and a problem if it does not hold all that the evaluation was to run."""
    runs: list[Run | str] = [_read_sample(sample) for sample in log.get("samples") or ()]
    if not runs:
        return ["This Inspect log holds no samples. Run the evaluation without `--no-log-samples`."]
    if log.get("status") != "success":
        runs.append("This Inspect evaluation did not finish, so samples may be absent. Complete it with `eval-retry`.")
    return runs


def read_archive(data: bytes) -> list[Run | str]:
    """Read an `.eval` file. It has a header only once the evaluation has ended."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = dict.fromkeys(archive.namelist())  # A sample that was run again is there twice, and the last wins.
            header = _member(archive, "header.json", data) if "header.json" in names else {}
            samples = (_member(archive, name, data) for name in names if name.startswith("samples/"))
            return read_log(header | {"samples": samples})
    except (zipfile.BadZipFile, zlib.error, struct.error, OSError, NotImplementedError, RuntimeError) as error:
        raise ValueError("it is no archive that can be read") from error


def _member(archive: zipfile.ZipFile, name: str, data: bytes) -> Json:
    member = archive.getinfo(name)
    if member.file_size > LARGEST:
        raise ValueError("a sample is too large")
    if member.compress_type != ZSTANDARD:
        return decode_json(archive.read(member))
    import pyarrow as pa

    # The content follows a header of 30 bytes, whose last two fields are the lengths of a name and an extension.
    start = member.header_offset + 30 + sum(struct.unpack_from("<HH", data, member.header_offset + 26))
    packed = pa.py_buffer(data[start : start + member.compress_size])
    return decode_json(pa.input_stream(packed, compression="zstd").read(member.file_size))


def _read_sample(sample: JsonObject) -> Run:
    attachments = sample.get("attachments") or {}
    usages = (sample.get("model_usage") or {}).values()
    usage = {"latency": sample.get("total_time")}
    if usages:
        usage["input_tokens"] = sum(token_count(used.get(key)) for used in usages for key in INPUT_TOKENS)
        usage["output_tokens"] = sum(token_count(used.get("output_tokens")) for used in usages)
    row = {
        "case_id": sample["id"],
        "trial": sample.get("epoch", 1) - 1,
        "messages": _resolved(sample["messages"], attachments),
        "scores": {name: _grade(score.get("value")) for name, score in (sample.get("scores") or {}).items()},
        "usage": usage,
        "time": sample.get("started_at"),
        "error": (sample.get("error") or {}).get("message"),
    }
    run = read_plain(row)
    _add_calls_of_events(run, list(_calls_in(_agents_events(sample), attachments)))
    return run


def _grade(value: Json) -> Json:
    return GRADES.get(value, value) if isinstance(value, str) else value


def _resolved(value: Json, attachments: JsonObject) -> Json:
    """Put back the long texts that the log keeps apart."""
    if isinstance(value, str):
        return attachments.get(value.removeprefix(ATTACHMENT), value) if value.startswith(ATTACHMENT) else value
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    return value


def _agents_events(sample: JsonObject) -> Iterator[JsonObject]:
    """Yield a sample's events, without those of its scorers, whose models may call tools of their own."""
    scoring_ids = set()
    for event in sample.get("events") or ():
        if event.get("event") == "span_begin" and (
            event.get("type") in ("scorers", "scorer") or event.get("parent_id") in scoring_ids
        ):
            scoring_ids.add(event["id"])
        if event.get("span_id") not in scoring_ids:
            yield event


def _calls_in(events: Iterator[JsonObject], attachments: JsonObject) -> Iterator[Call]:
    """Yield a call each time that a model asks for one, and again when its tool runs."""
    for event in events:
        if event.get("event") == "model":
            for choice in (event.get("output") or {}).get("choices", [])[:1]:
                for asked in choice["message"].get("tool_calls") or ():
                    yield Call(asked["function"], _resolved(asked.get("arguments"), attachments), id=asked["id"])
        elif event.get("event") == "tool":
            call = Call(event["function"], _resolved(event.get("arguments"), attachments), id=event["id"])
            if error := event.get("error"):
                record_result(call, _resolved(error.get("message"), attachments), True)
            elif not event.get("pending"):
                record_result(call, *tool_output(_resolved(event.get("result"), attachments)))
            yield call
        yield from _calls_in(iter(event.get("events") or ()), attachments)


def _add_calls_of_events(run: Run, calls: list[Call]) -> None:
    """Add the calls that the messages lack: a sub-agent's, and those that a solver trimmed from the conversation."""
    shown = {_identity(call): message for message in run.messages for call in message.calls}
    position = next((n for n, message in enumerate(run.messages) if message.role == "assistant"), len(run.messages))
    last_accounts = {_identity(call): call for call in calls}
    for identity, call in last_accounts.items():
        if identity in shown:
            position = 1 + next(n for n, message in enumerate(run.messages) if message is shown[identity])
        else:
            run.messages.insert(position, Message("assistant", calls=[call]))
            position += 1
    if not last_accounts.keys() <= shown.keys():
        number_steps(run.messages)


def _identity(call: Call) -> tuple[str | None, str, str]:
    """Return what tells a call from others. Its id alone does not, because some models repeat ids."""
    return call.id, call.name, digest(call.args)
