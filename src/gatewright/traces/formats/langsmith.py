"""LangSmith's runs: whole, nested, or as a `post` that a later `patch` completes."""

from gatewright.runs import JsonObject
from gatewright.traces.spans import Span, nanoseconds, plain_id, score_event

KINDS = {"llm": "model", "tool": "tool"}


def spans(document: JsonObject) -> list[Span] | None:
    if not ("id" in document and ("run_type" in document or "dotted_order" in document)):
        return None
    extra = document.get("extra") or {}
    metadata = extra.get("metadata") or {}
    exported = {
        "export.type": document.get("run_type"),
        "export.kind": KINDS.get(document.get("run_type", "")),
        "export.input": document.get("inputs"),
        "export.output": document.get("outputs"),
        "export.input_tokens": document.get("prompt_tokens"),
        "export.output_tokens": document.get("completion_tokens"),
        "export.conversation": metadata.get("thread_id") or metadata.get("session_id"),
        "export.version": metadata.get("agent_version"),
        "export.definitions": (extra.get("invocation_params") or {}).get("tools"),
    }
    feedback = [score_event(name, stats.get("avg")) for name, stats in (document.get("feedback_stats") or {}).items()]
    span = Span(
        trace_id=plain_id(document.get("trace_id") or document["id"]),
        id=document["id"],
        parent=document.get("parent_run_id"),
        name=document.get("name") or "",
        start=nanoseconds(document.get("start_time")),
        end=nanoseconds(document.get("end_time")),
        attributes={key: value for key, value in exported.items() if value is not None},
        events=feedback,
        error=document.get("error") or None,
        addition=document.get("operation") == "patch",
    )
    return [span, *(inner for child in document.get("child_runs") or () for inner in _child_spans(child))]


def _child_spans(child: JsonObject) -> list[Span]:
    inner = spans(child)
    if inner is None:
        raise ValueError("a child is not a run")
    return inner
