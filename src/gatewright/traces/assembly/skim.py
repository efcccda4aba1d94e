"""A quick look at messages in the GenAI convention's JSON, which spares most prompts a full reading."""

from typing import Literal

import msgspec
from msgspec import Struct


class _Part(Struct, gc=False):
    type: Literal["text", "reasoning", "thinking", "tool_call", "tool_call_response"]
    id: str | None = None


class _Message(Struct, forbid_unknown_fields=True, gc=False):
    role: Literal["system", "user", "assistant", "tool"]
    parts: list[_Part]
    name: str | None = None
    finish_reason: str | None = None


_decode = msgspec.json.Decoder(list[_Message]).decode


def tells_only_of(messages: object, call_ids: set[str]) -> bool:
    """Say whether messages plainly hold no call or result but those with the ids, each once. In doubt, say no."""
    if not isinstance(messages, str):
        return False
    try:
        decoded = _decode(messages)
    except (ValueError, RecursionError):
        return False
    seen = set()
    for message in decoded:
        for part in message.parts:
            if part.type in ("tool_call", "tool_call_response"):
                if part.id not in call_ids or (part.type, part.id) in seen:
                    return False
                seen.add((part.type, part.id))
            elif message.role == "tool":
                return False
    return True
