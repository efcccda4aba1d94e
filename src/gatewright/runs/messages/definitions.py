"""Tool definitions, which each provider wraps in its own way."""

from gatewright.runs.json_values import JsonObject, first_value, parse_result

SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")


def flat_definition(tool: JsonObject) -> JsonObject:
    """Return a tool's name, description and parameters, from the form of OpenAI, Foundry or Anthropic."""
    tool = tool["function"] if isinstance(tool.get("function"), dict) else tool
    flat = {key: tool.get(key) for key in ("name", "description", "strict")}
    flat["parameters"] = parse_result(first_value(tool, SCHEMA_KEYS))
    if isinstance(flat["parameters"], dict) and flat["parameters"].keys() == {"json"}:
        flat["parameters"] = flat["parameters"]["json"]
    return {key: value for key, value in flat.items() if value is not None}
