"""The forms in which libraries write messages, one to a module. A message may mix them, as LangChain's do."""

from gatewright.runs.messages.forms import (
    anthropic,
    bedrock,
    foundry,
    gemini,
    langchain,
    microsoft,
    openai_chat,
    responses,
    telemetry,
    vercel,
)
from gatewright.runs.messages.pieces import ReadPieces

FORMS = (
    openai_chat.FORM,
    responses.FORM,
    anthropic.FORM,
    bedrock.FORM,
    gemini.FORM,
    langchain.FORM,
    vercel.FORM,
    microsoft.FORM,
    foundry.FORM,
    telemetry.FORM,
)
PART_READERS = {kind: read for form in FORMS for kind, read in form.parts.items()}
FIELD_READERS = {key: read for form in FORMS for key, read in form.fields.items()}
MESSAGE_KEY_READERS = {key: read for form in FORMS for key, read in form.message_keys.items()}


def part_reader(kind: str) -> ReadPieces | None:
    """Return the reader of a type of part. Some types are named after their tool, and are known by a pattern."""
    return PART_READERS.get(kind) or vercel.reader_of(kind) or responses.reader_of(kind) or anthropic.reader_of(kind)
