"""What is known of Foundry's built-in evaluators."""

from gatewright.judges.questions import Evaluator

SEVERITY = {"violence", "sexual", "self_harm", "hate_unfairness"}
"""The evaluators that score from 0 to 7, where higher is worse."""
NO_MODEL = SEVERITY | {"indirect_attack", "protected_material", "code_vulnerability", "ungrounded_attributes"}
NO_MODEL |= {"prohibited_actions", "sensitive_data_leakage", "groundedness_pro", "task_navigation_efficiency"}
NO_MODEL |= {"f1_score", "bleu_score", "gleu_score", "meteor_score"}
"""The evaluators that are given no judge model."""
PLAIN_TEXT = NO_MODEL | {"coherence", "fluency", "relevance", "similarity", "response_completeness", "retrieval"}
"""The evaluators that take the query and the response as text, and not as lists of messages."""
NEED_GROUND_TRUTH = {"similarity", "response_completeness", "f1_score", "bleu_score", "gleu_score", "meteor_score"}
READ_TOOLS = {"tool_call_accuracy", "tool_input_accuracy", "tool_output_utilization", "tool_call_success"}
READ_TOOLS |= {"groundedness", "tool_use_quality"}
"""The evaluators that read tool calls. They support only the types in SUPPORTED_TOOLS."""
SUPPORTED_TOOLS = {"function", "file_search", "mcp"}


def short_name(evaluator: Evaluator) -> str:
    return evaluator.evaluator.removeprefix("builtin.")
