"""The keys and parts that are known to hold neither a call nor a reply. The names are the libraries' own fields."""

import re


def _names(*groups: str) -> frozenset[str]:
    return frozenset(" ".join(groups).split())


LABELS = _names(
    "id type index status metadata name",
    "annotations created_by phase prompt_cache_breakpoint",  # OpenAI
    "cache_control provider_specific_fields extra_content",  # Anthropic, LiteLLM, and Gemini in OpenAI's form
    "agent agent_reference response_id",  # Foundry
    "extras",  # LangChain
    "providerOptions providerMetadata experimental_providerMetadata providerData provider_data",  # Vercel, OpenAI
    "ai_model_id content_type encoding choice_index additional_properties",  # Semantic Kernel, Agent Framework
    "internal",  # Inspect
    "requestor",  # tau2-bench
)
"""The keys that may label a message or any part of one."""

MESSAGE_KEYS = LABELS | _names(
    "role model usage timestamp time created created_at createdAt finish_reason logprobs tool_call_id",
    "parsed reasoning reasoning_content reasoning_details thinking thinking_blocks images",  # OpenAI and its likes
    "container context_management diagnostics input_transformations stop_details stop_reason stop_sequence",  # Claude
    "run_id thread_id assistant_id agent_id object completed_at attachments context end_turn",  # Foundry
    "response_metadata usage_metadata example chunk_position lc_source __openai_role__",  # LangChain
    "__openai_function_call_ids__ __gemini_function_call_thought_signatures__",
    "experimental_attachments revisionId",  # Vercel AI SDK
    "author_name message_id",  # Agent Framework
    "source execution_id",  # Inspect
    "cost raw_data turn_idx generation_time_seconds",  # tau2-bench
)
"""The harmless keys of a message."""

OWN_LABEL = re.compile(
    r"weight|ts|seq|sequence|turn|date|lang|language|locale|channel|latency|duration|elapsed|tokens|uuid|version"
    r"|\w+(?:_(?:id|ms|seconds|at|time|tokens|count|index|version)|Id|Ms|At|Time|Tokens|Count|Index)"
)
"""The keys with which applications label their messages. They are harmless where they hold a number or some text."""

UNLESS_CALLS = ("context", "provider_specific_fields")
"""The harmless keys of a message in which some services do put calls."""

MESSAGE_TYPES = _names("message text user assistant system developer human ai chat AIMessageChunk")
"""The values of a message's `type` that say no more than its role does."""

TEXT_KEYS = LABELS | _names("citations logprobs parsed parsed_output state cache_breakpoint signature")
"""The harmless keys of a part that holds text."""

CALL_KEYS = LABELS | _names(
    "async async_ caller namespace parsed_arguments server_label approval_request_id",  # OpenAI
    "actions background code compression container_id end_seconds environment execution file_id fingerprint frames",
    "modalities output_format outputs pending_safety_checks quality queries results revised_prompt size",
    "start_seconds svg_usage video_id",
    "server_name toolset_name partial_json",  # Anthropic
    "tool_type will_continue thought_signature",  # Gemini
    "providerExecuted dynamic invalid title toolMetadata callProviderMetadata resultProviderMetadata",  # Vercel AI SDK
    "approval preliminary state step inputEncoding toolCallType",
    "function_name plugin_name hosted informational_only",  # Semantic Kernel, Agent Framework
    "view context",  # Inspect
)
"""The harmless keys of a call. Most describe a tool that the model's service runs."""

RESULT_KEYS = CALL_KEYS | _names(
    "acknowledged_safety_checks max_output_length tools",  # OpenAI
    "scheduling willContinue parts toolType",  # Gemini
    "artifact",  # LangChain
    "input args experimental_content",  # Vercel AI SDK
    "items",  # Agent Framework
)
"""The harmless keys of a tool's result."""

PARTS = _names(
    "thinking redacted_thinking reasoning text_reasoning reasoning_content",  # Thoughts are not said to the user.
    "image image_url input_image audio input_audio video file input_file document binary blob uri data media",
    "image_file file_reference text-plain image-url audio-url video-url document-url",
    "mcp_list_tools additional_tools configuration_update current_time_reminder reasoning_deadline",  # OpenAI
    "compaction_trigger",
    "container_upload search_result mcp_tool_listing fallback tool_addition tool_removal tool_reference",  # Anthropic
    "structured_outputs oauth_consent_request",  # Foundry
    "source source-url source-document tool-approval-request",  # Vercel AI SDK
    "annotation streaming_annotation streaming_file_reference",  # Semantic Kernel
    "usage hosted_file hosted_vector_store",  # Agent Framework
)
"""The types of the harmless parts, and of the harmless items of the Responses API."""

FIELDS = _names(
    "image document video audio cachePoint reasoningContent searchResult toolAddition toolRemoval",  # Bedrock
    "thought thought_signature inline_data file_data media_resolution media_processing part_metadata",  # Gemini
    "video_metadata speech_metadata document_metadata spreadsheet_metadata audio_metadata image_metadata",
    "thoughtSignature inlineData fileData mediaResolution mediaProcessing partMetadata",
    "videoMetadata speechMetadata documentMetadata spreadsheetMetadata audioMetadata imageMetadata",
    "cache_control index extras",  # LangChain
)
"""The harmless keys of a part that has no type, where each key says what it holds."""
