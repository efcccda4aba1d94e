"""Counts once what several spans report: a model call, a tool's call, or tokens. The fullest account is kept."""

from collections import defaultdict

from msgspec import UNSET

from gatewright.runs import Call, parse_arguments
from gatewright.traces.assembly.arguments import conflict, fuller_arguments
from gatewright.traces.assembly.turn_spans import TurnSpans
from gatewright.traces.spans import Activity, Span, token_count


def merge_repeats(turn: TurnSpans) -> None:
    """Leave one activity for each model call and each tool's call, and mark the token counts that repeat others."""
    if _may_repeat(turn.models, turn):
        turn.models = _distinct_models(_without_nested_models(turn), turn)
    if _may_repeat(turn.tools, turn):
        turn.tools = _distinct_tools(turn)
    if len(turn.with_tokens) > 1:
        _mark_sums_beside_their_parts(turn)


def _may_repeat(activities: list[Activity], turn: TurnSpans) -> bool:
    """Say whether any of some activities of one kind overlap, are nested or are stages. In most traces, none do."""
    end = 0
    for activity in activities:
        owner = turn.owners.get(activity.span.id)
        if activity.span.start < end or activity.stage or (owner is not None and owner.kind == activity.kind):
            return True
        end = activity.span.end
    return False


def _without_nested_models(turn: TurnSpans) -> list[Activity]:
    """Keep a model's span or else the models' spans directly inside it, whichever tells more."""
    inner: dict[str, list[Activity]] = defaultdict(list)
    outermost = []
    for model in turn.models:
        owner = turn.owners.get(model.span.id)
        if owner is not None and owner.kind == "model":
            inner[owner.span.id].append(model)
        else:
            outermost.append(model)
    if not inner or not outermost:  # With no outermost, the parents form a cycle.
        return turn.models

    def fullest(model: Activity) -> list[Activity]:
        inside = [kept for child in inner.get(model.span.id, ()) for kept in fullest(child)]
        return inside if inside and _fullness(inside, turn) > _fullness([model], turn) else [model]

    kept_ids = {kept.span.id for model in outermost for kept in fullest(model)}
    return [model for model in turn.models if model.span.id in kept_ids]


def _fullness(models: list[Activity], turn: TurnSpans) -> tuple[int, int, bool]:
    """Measure how much some model calls' outputs tell: their calls, their arguments, and whether they say anything."""
    calls = [call for model in models for call in _calls_of(model, turn)]
    argument_count = sum(len(call.args) for call in calls if isinstance(call.args, dict))
    return len(calls), argument_count, any(turn.said_by(model) for model in models)


def _calls_of(model: Activity, turn: TurnSpans) -> list[Call]:
    return [call for message in turn.said_by(model) for call in message.calls]


def _distinct_models(models: list[Activity], turn: TurnSpans) -> list[Activity]:
    """Keep one of the spans that record the same model call side by side."""
    kept: list[Activity] = []
    running: list[int] = []  # The places in `kept` of the calls that have not ended.
    for model in models:
        running = [index for index in running if kept[index].span.end > model.span.start]
        same = next((index for index in running if _is_same_model_call(kept[index], model, turn)), None)
        if same is None:
            running.append(len(kept))
            kept.append(model)
            continue
        earlier = kept[same]
        if earlier.input_tokens and model.input_tokens:
            turn.subtotal_ids.add(earlier.span.id)
        if _fullness([model], turn) > _fullness([earlier], turn):
            kept[same] = model
        kept[same].inputs = kept[same].inputs or earlier.inputs or model.inputs
    return kept


def _is_same_model_call(first: Activity, second: Activity, turn: TurnSpans) -> bool:
    """Say whether two spans that overlap in time record one model call, and not two that ran in parallel."""
    first_calls = _calls_of(first, turn)
    second_calls = _calls_of(second, turn)
    if first_calls and second_calls:
        if [call.name for call in first_calls] != [call.name for call in second_calls]:
            return False
        pairs = list(zip(first_calls, second_calls, strict=True))
        if any(_differ(one.args, other.args) for one, other in pairs):
            return False
        if all(one.id and other.id for one, other in pairs):
            return all(one.id == other.id for one, other in pairs)
    if _response_id(first) and _response_id(second):
        return _response_id(first) == _response_id(second)
    if not _are_layers(first.span, second.span):
        return False
    if first.outputs and second.outputs:
        return _outline(first, turn) == _outline(second, turn)
    return bool(first.input_tokens) and str(first.input_tokens) == str(second.input_tokens)


def _outline(model: Activity, turn: TurnSpans) -> tuple[str, int]:
    """Return a model's words and the number of its calls."""
    return "".join(message.text for message in turn.said_by(model)).strip(), len(_calls_of(model, turn))


def _response_id(activity: Activity) -> object:
    return activity.span.attributes.get("gen_ai.response.id")


def _are_layers(first: Span, second: Span) -> bool:
    """Say whether two spans seem to be of two instrumentations: one lasts throughout the other, by another name."""
    return first.name != second.name and (_lasts_throughout(first, second) or _lasts_throughout(second, first))


def _lasts_throughout(outer: Span, inner: Span) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _differ(first: object, second: object) -> bool:
    return conflict(parse_arguments(first), parse_arguments(second))


def _distinct_tools(turn: TurnSpans) -> list[Activity]:
    """Merge the spans of each call: nested, side by side, or one for each stage of it."""
    kept: list[Activity] = []
    merged_into: dict[str, Activity] = {}
    running: list[Activity] = []
    for tool in turn.tools:
        owner = turn.owners.get(tool.span.id)
        if tool.stage and owner is not None:
            tool.name = owner.span.attributes.get("tool.name") or tool.name
        running = [other for other in running if other.span.end > tool.span.start]
        if tool.stage:
            same = _call_of_stage(tool, kept)
        elif owner is not None and owner.kind == "tool" and _may_be_one_call(owner, tool):
            same = merged_into.get(owner.span.id, owner)
        else:
            same = next((other for other in running if _is_same_tool_call(other, tool)), None)
        if same is None:
            kept.append(tool)
            running.append(tool)
        else:
            merged_into[tool.span.id] = same
            _merge_tool(same, tool)
    return kept


def _call_of_stage(tool: Activity, kept: list[Activity]) -> Activity | None:
    """Find the call that a later stage belongs to. A start is always a new call."""
    if tool.stage == "start":
        return None
    begun = (other for other in reversed(kept) if other.stage and other.span.parent == tool.span.parent)
    return next((other for other in begun if _may_be_one_call(other, tool)), None)


def _may_be_one_call(first: Activity, second: Activity) -> bool:
    return first.name == second.name and not _differ(first.args, second.args)


def _is_same_tool_call(first: Activity, second: Activity) -> bool:
    """Say whether two spans that overlap in time record one call, and not two that ran in parallel."""
    if first.call_id and second.call_id:
        return first.call_id == second.call_id and _may_be_one_call(first, second)
    return _are_layers(first.span, second.span) and _may_be_one_call(first, second)


def _merge_tool(kept: Activity, other: Activity) -> None:
    kept.args = fuller_arguments(parse_arguments(kept.args), parse_arguments(other.args))
    if kept.result is UNSET or (not kept.result and other.result is not UNSET):
        kept.result = other.result
    if kept.span.id != other.span.parent:  # An inner span's id may be that of a protocol's request.
        kept.call_id = kept.call_id or other.call_id
    if other.span.error and not kept.span.error:
        kept.span.error = other.span.error
        kept.span.events = [*kept.span.events, *other.span.events]


def _mark_sums_beside_their_parts(turn: TurnSpans) -> None:
    """Mark an agent's token count as a subtotal if the model calls that it sums are beside its span, not inside it."""
    for whole in turn.with_tokens:
        if whole.kind == "model" or whole.span.id in turn.subtotal_ids:
            continue
        parts = [
            part
            for part in turn.with_tokens
            if part is not whole and part.span.id not in turn.subtotal_ids and _lasts_throughout(whole.span, part.span)
        ]
        shares_a_response = _response_id(whole) and _response_id(whole) in map(_response_id, parts)
        if shares_a_response or sum(token_count(part.input_tokens) for part in parts) == token_count(
            whole.input_tokens
        ):
            turn.subtotal_ids.add(whole.span.id)
