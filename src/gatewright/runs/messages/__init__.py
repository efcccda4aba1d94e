"""The one reader of chat messages, for recorded runs, traces, live agents and cases.

The modules in `forms` turn each library's parts into the same few pieces, and `reader` joins those into messages.
Whatever no form understands, and `harmless` does not list, is named in the reader's `unread`.
"""

from gatewright.runs.messages.definitions import flat_definition
from gatewright.runs.messages.reader import MessageReader, is_message, parse_messages, read_messages
from gatewright.runs.messages.results import record_result, tool_output
from gatewright.runs.messages.shapes import keys_with_calls
from gatewright.runs.messages.writer import to_openai

__all__ = [
    "MessageReader",
    "flat_definition",
    "is_message",
    "keys_with_calls",
    "parse_messages",
    "read_messages",
    "record_result",
    "to_openai",
    "tool_output",
]
