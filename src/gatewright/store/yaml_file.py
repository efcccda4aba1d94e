"""Reads the YAML that users write into a Struct. An error names the line and the nearest right key."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

import msgspec
import yaml
from msgspec import inspect

from gatewright.errors import InputError, quoted, suggest
from gatewright.runs import Json

T = TypeVar("T")
YamlPath = tuple[str | int, ...]
"""The keys and list indexes that lead to a value. `*` stands for any key."""

MAX_VALUES = 1_000_000
PLAIN_TAGS = {
    "bool": r"true|True|TRUE|false|False|FALSE",
    "null": r"~|null|Null|NULL|",
    "int": r"[-+]?(?:0|[1-9][0-9]*)",
    "float": r"[-+]?(?:(?:0|[1-9][0-9]*)?\.[0-9]+(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+][0-9]+)",
    "merge": r"<<",
}
"""The only unquoted values that are not text."""
PATH_IN_ERROR = re.compile(r" - at (?:`key` in )?`\$((?:\.\w+|\[\d+\]|\[\.\.\.\])*)`$")
"""The end of a validation error of msgspec's, which says where the value is."""


class _RepeatedKeyError(yaml.MarkedYAMLError):
    """A mapping has a key twice. Unlike PyYAML's own errors, this one marks what it takes from the file."""


class _Loader(yaml.SafeLoader):
    """Reads `yes`, `no`, `007` and dates as the text that they are."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$")) for tag, pattern in PLAIN_TAGS.items()]
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Refuse a key that is given twice, of which PyYAML would silently keep the last."""
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise _RepeatedKeyError(problem=f"{quoted(key.value)} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


class Scalar(NamedTuple):
    """A key or a single value, as the file has it."""

    text: str
    key: str | None
    """The nearest key that it stands under, or None if it is a key itself."""
    line: int
    is_plain: bool
    """The value has no quotes round it, and is not a `|` or `>` block."""


class YamlFile:
    """A YAML file's data, which remembers the line of each value."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            loader = _Loader(path.read_bytes())
            self._root = loader.get_single_node()
            if self._root and _count_values(self._root, {}) > MAX_VALUES:
                raise InputError(f"With its aliases filled in, it has over {MAX_VALUES:,} values.", path)
            self.data: Json = loader.construct_document(self._root) if self._root else {}
        except OSError as error:
            raise InputError(f"{error.strerror}. Check the path.", path) from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else None
            advice = "Indent with spaces, and quote a value that starts with `!` or holds `: `."
            problem = error.problem if isinstance(error, _RepeatedKeyError) else quoted(error.problem)
            raise InputError(f"This is not valid YAML: {problem}. {advice}", path, line) from None
        except (yaml.YAMLError, RecursionError):
            raise InputError("This is not readable YAML. Save it as UTF-8 text.", path) from None

    def convert(self, kind: type[T]) -> T:
        """Check the data against a type, and return it as that type."""
        try:
            return msgspec.convert(self.data, kind)
        except msgspec.ValidationError as error:
            raise self._explain(error, inspect.type_info(kind)) from None

    def error(self, problem: str, *place: str | int) -> InputError:
        """Make an error at the line of a key or item. `*` in the place stands for any key."""
        return InputError(problem, self.path, _find_line(self._root, place).line if self._root else 1)

    def scalars(self) -> Iterator[Scalar]:
        """Yield every key and single value of the file."""
        if self._root:
            yield from _scalars(self._root, key=None)

    def _explain(self, error: msgspec.ValidationError, root_type: inspect.Type) -> InputError:
        """Reword an error of msgspec's for the person who wrote the file."""
        problem, place = _split_message(str(error))
        allowed = _allowed_names(root_type, place)
        if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem):
            key = unknown[1]
            return self.error(f"Unknown key {quoted(key)}. {suggest(key, allowed)}", *place, key)
        if invalid := re.fullmatch(r"Invalid enum value '?(.*?)'?", problem):
            return self.error(f"{quoted(invalid[1])} is not allowed here. {suggest(invalid[1], allowed)}", *place)
        if absent := re.fullmatch(r"Object missing required field (.*)", problem):
            return self.error(f"The key {absent[1]} is missing. Add it.", *place)
        is_from_own_check = error.__cause__ is not None  # A Struct's `__post_init__` raised it.
        if not (is_from_own_check or problem.startswith("Expected `")):  # These two repeat nothing of the file.
            problem = quoted(problem)
        if keys := [step for step in place if isinstance(step, str) and step != "*"]:
            problem += f" in `{keys[-1]}`"
        return self.error(f"{problem}.", *place)


def _split_message(message: str) -> tuple[str, YamlPath]:
    """Split a message such as "Expected `int`, got `str` - at `$.clauses[0].id`" into its problem and its place."""
    path = PATH_IN_ERROR.search(message)
    if not path:
        return message, ()
    steps = re.findall(r"\.([\w-]+)|\[(\d+)\]|\[\.\.\.\]", path[1])
    return message[: path.start()], tuple(int(index) if index else key or "*" for key, index in steps)


def _count_values(node: yaml.Node, counted: dict[int, int]) -> int:
    """Count a node's values with its aliases filled in. `counted` holds the count of each node that was met before."""
    if isinstance(node, yaml.ScalarNode):
        return 1
    if id(node) not in counted:
        children = chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
        counted[id(node)] = 1 + sum(_count_values(child, counted) for child in children)
    return counted[id(node)]


def _scalars(node: yaml.Node, key: str | None) -> Iterator[Scalar]:
    if isinstance(node, yaml.ScalarNode):
        yield Scalar(node.value, key, node.start_mark.line + 1, is_plain=not node.style)
    elif isinstance(node, yaml.MappingNode):
        for key_node, value in node.value:
            yield from _scalars(key_node, key=None)
            yield from _scalars(value, str(key_node.value))
    else:
        for item in node.value:
            yield from _scalars(item, key)


class _Reached(NamedTuple):
    """The line to which a path could be followed. Of two, the smaller came nearer to the path's end."""

    steps_left: int
    line: int


def _find_line(node: yaml.Node, place: YamlPath, line: int = 1) -> _Reached:
    """Follow a path as far as it goes, from a node that starts at `line`."""
    stopped_here = _Reached(len(place), line)
    if not place:
        return stopped_here
    step, rest = place[0], place[1:]
    if isinstance(node, yaml.MappingNode):
        branches = [(key, value) for key, value in node.value if step in (key.value, "*")]
        return min((_find_line(value, rest, key.start_mark.line + 1) for key, value in branches), default=stopped_here)
    if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
        item = node.value[step]
        return _find_line(item, rest, item.start_mark.line + 1)
    return stopped_here


def _allowed_names(kind: inspect.Type, place: YamlPath) -> list[str]:
    """List the keys or values that a type allows at a place."""
    match kind:
        case inspect.UnionType():
            return [name for option in kind.types for name in _allowed_names(option, place)]
        case inspect.Metadata():
            return _allowed_names(kind.type, place)
        case inspect.ListType() if place:
            return _allowed_names(kind.item_type, place[1:])
        case inspect.DictType() if place:
            return _allowed_names(kind.value_type, place[1:])
        case inspect.StructType() if place:
            types = [field.type for field in kind.fields if field.encode_name == place[0]]
            return _allowed_names(types[0], place[1:]) if types else []
        case inspect.StructType():
            return [field.encode_name for field in kind.fields]
        case inspect.LiteralType():
            return [str(value) for value in kind.values]
    return []
