"""Every field of the SDKs' own calls, results and parts is understood or known to be harmless."""

from typing import Annotated, get_args, get_origin

import pytest
from anthropic.types import ContentBlock
from anthropic.types.beta import BetaContentBlock
from openai.types.responses import ResponseOutputItem

from gatewright.runs.messages import read_messages
from gatewright.runs.messages.forms import FIELD_READERS
from gatewright.runs.messages.harmless import FIELDS
from message_forms import bedrock_shape

HIDES_CALLS = {"compaction"}


def members(union):
    if get_origin(union) is Annotated:
        return members(get_args(union)[0])
    return [member for inner in get_args(union) for member in members(inner)] or [union]


def filled(model):
    """An instance's dump in which every field holds something."""
    item = {field.alias or name: "x" for name, field in model.model_fields.items()}
    item["type"] = get_args(model.model_fields["type"].annotation)[0]
    return item | {"role": "assistant"} if "role" in item else item


@pytest.mark.parametrize(
    "union", [ResponseOutputItem, ContentBlock, BetaContentBlock], ids=["openai", "claude", "beta"]
)
def test_every_field_of_every_type_is_known(union):
    items = [filled(model) for model in members(union)]
    if union is not ResponseOutputItem:
        items = [{"role": "assistant", "content": [item]} for item in items]
    call = {"type": "function_call", "call_id": "x", "name": "x", "arguments": "{}"}
    unread = {name for item in items for name in read_messages([call, item]).unread}
    assert len(items) > 10 and unread <= HIDES_CALLS


def test_every_block_of_bedrock_is_known():
    assert set(bedrock_shape("ContentBlock").members) <= FIELDS.union(FIELD_READERS)
