"""YAML that users write, checked against a Struct, with errors that name the line and the nearest right key."""

import re
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import msgspec
import yaml
from msgspec import inspect

from gatewright.errors import InputError, suggest

T = TypeVar("T")
YamlPath = tuple[str | int, ...]

MAX_VALUES = 1_000_000
PLAIN_TAGS = {
    "bool": r"true|True|TRUE|false|False|FALSE",
    "null": r"~|null|Null|NULL|",
    "int": r"[-+]?(?:0|[1-9][0-9]*)",
    "float": r"[-+]?(?:(?:0|[1-9][0-9]*)?\.[0-9]+(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+][0-9]+)",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    """Reads `yes`, `no`, `007` and dates as the text that they are."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$")) for tag, pattern in PLAIN_TAGS.items()]
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


class YamlFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            loader = _Loader(path.read_bytes())
            self._root = loader.get_single_node()
            if self._root and _size(self._root, {}) > MAX_VALUES:
                raise InputError(f"With its aliases filled in, it has over {MAX_VALUES:,} values.", path)
            self.data: Any = loader.construct_document(self._root) if self._root else {}
        except OSError as error:
            raise InputError(f"{error.strerror}. Check the path.", path) from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else None
            advice = "Indent with spaces, and quote a value that starts with `!` or holds `: `."
            raise InputError(f"This is not valid YAML: {error.problem}. {advice}", path, line) from None
        except (yaml.YAMLError, RecursionError):
            raise InputError("This is not readable YAML. Save it as UTF-8 text.", path) from None

    def convert(self, kind: type[T]) -> T:
        try:
            return msgspec.convert(self.data, kind)
        except msgspec.ValidationError as error:
            raise self._explain(str(error), inspect.type_info(kind)) from None

    def error(self, problem: str, *place: str | int) -> InputError:
        """An error at the line of a key or item. `*` in the place stands for any key."""
        return InputError(problem, self.path, _line(self._root, place)[1] if self._root else 1)

    def _explain(self, message: str, root: inspect.Type) -> InputError:
        problem, _, where = message.partition(" - at ")
        steps = re.findall(r"\.(\w+)|\[(\d+)\]|\[\.\.\.\]", where)
        place: YamlPath = tuple(name or (int(index) if index else "*") for name, index in steps)
        if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem):
            key = unknown[1]
            return self.error(f"Unknown key `{key}`. {suggest(key, _names(root, place))}", *place, key)
        if invalid := re.fullmatch(r"Invalid enum value '?(.*?)'?", problem):
            return self.error(f"`{invalid[1]}` is not allowed here. {suggest(invalid[1], _names(root, place))}", *place)
        if absent := re.fullmatch(r"Object missing required field (.*)", problem):
            return self.error(f"The key {absent[1]} is missing. Add it.", *place)
        keys = [step for step in place if isinstance(step, str) and step != "*"]
        return self.error(f"{problem}{f' in `{keys[-1]}`' if keys else ''}.", *place)


def _size(node: yaml.Node, known: dict[int, int]) -> int:
    if id(node) not in known:
        inner = chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
        known[id(node)] = 1 if isinstance(node, yaml.ScalarNode) else 1 + sum(_size(child, known) for child in inner)
    return known[id(node)]


def _line(node: yaml.Node, place: YamlPath, line: int = 1) -> tuple[int, int]:
    """How many steps of the place are left unfound, and the line that was reached."""
    if not place:
        return 0, line
    step, rest = place[0], place[1:]
    if isinstance(node, yaml.MappingNode):
        found = [_line(value, rest, key.start_mark.line + 1) for key, value in node.value if step in (key.value, "*")]
        return min(found, default=(len(place), line))
    if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
        return _line(node.value[step], rest, node.value[step].start_mark.line + 1)
    return len(place), line


def _names(kind: inspect.Type, place: YamlPath) -> list[str]:
    """The keys or values that are allowed at a place."""
    match kind:
        case inspect.UnionType():
            return [name for option in kind.types for name in _names(option, place)]
        case inspect.Metadata():
            return _names(kind.type, place)
        case inspect.ListType() if place:
            return _names(kind.item_type, place[1:])
        case inspect.DictType() if place:
            return _names(kind.value_type, place[1:])
        case inspect.StructType() if place:
            return [name for f in kind.fields if f.encode_name == place[0] for name in _names(f.type, place[1:])]
        case inspect.StructType():
            return [field.encode_name for field in kind.fields]
        case inspect.LiteralType():
            return [str(value) for value in kind.values]
    return []
