"""Stores Structs as Parquet. A text, number or boolean field is a column of that type, and any other holds JSON.

The schema therefore depends on the Struct alone, never on the data. Tables are built from JSON lines
and read through `ParquetFile`, because pyarrow's other routes import pandas.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from operator import attrgetter
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from msgspec import inspect

from gatewright.errors import StoreError, quoted
from gatewright.runs import JsonObject
from gatewright.store.objects import Store

if TYPE_CHECKING:
    import pyarrow

FORMAT = 1
METADATA_KEY = b"gatewright"
BATCH_ROWS = 2000
MAX_BLOCK_BYTES = 2**30
"""The most JSON that Arrow is given to parse at once. Its own limit is 2 GB."""
ARROW_TYPES = {
    inspect.StrType: "string",
    inspect.LiteralType: "string",
    inspect.IntType: "int64",
    inspect.FloatType: "float64",
    inspect.BoolType: "bool",
}
CONVERTERS: dict[str, Callable[[Any], object]] = {"int64": int, "float64": lambda n: repr(float(n)), "bool": bool}
"""Structs do not check their fields, so a value may be NumPy's, or 1 for true. Arrow takes only the exact type.
A float travels as text, because JSON has no NaN or infinity.
"""

Row = TypeVar("Row", bound=msgspec.Struct)
_encode = msgspec.json.Encoder().encode
_encode_lines = msgspec.json.Encoder(enc_hook=str.__str__).encode_lines  # The hook takes subclasses of str.


def arrow() -> ModuleType:
    """Import pyarrow on first use. It is the slowest import of a gate, and can wait until the agents are running."""
    import pyarrow.json
    import pyarrow.parquet

    module: ModuleType = pyarrow
    return module


def to_parquet(rows: Sequence[Row], kind: type[Row], metadata: Mapping[str, object] | None = None) -> bytes:
    """Make a Parquet file of the rows, with the format version and `metadata` in its footer."""
    pa = arrow()
    schema = _schema(kind).with_metadata({METADATA_KEY: _encode({"format": FORMAT, **(metadata or {})})})
    sink = pa.BufferOutputStream()
    with pa.parquet.ParquetWriter(sink, schema, compression="zstd", write_statistics=False) as writer:
        for start in range(0, len(rows), BATCH_ROWS):
            writer.write_table(to_table(rows[start : start + BATCH_ROWS], kind))
    return bytes(sink.getvalue())


def to_table(rows: Sequence[Row], kind: type[Row]) -> "pyarrow.Table":
    """Make an Arrow table of the rows."""
    pa, schema = arrow(), _schema(kind)
    if not rows:
        return pa.Table.from_batches([], schema)
    floats_as_text = pa.schema([f.with_type(pa.string()) if f.type == pa.float64() else f for f in schema])
    try:
        columns = [_cells(rows, name, arrow_type) for name, arrow_type in _column_types(kind).items()]
        table = _table_of_columns(columns, kind, floats_as_text)
    except (pa.ArrowException, ValueError, OverflowError) as error:
        advice = "Text must be valid Unicode, and a whole number must fit in 64 bits."
        raise StoreError(f"A value cannot be stored ({quoted(error)}). {advice}") from None
    return table if floats_as_text == schema else table.cast(schema)  # Casting needs another slow import.


def from_parquet(data: bytes, kind: type[Row], name: str) -> list[Row]:
    """Read the rows that `to_parquet` wrote. A field added since gets its default. `name` is for error messages."""
    read_metadata(data, name)
    pa = arrow()
    try:
        table = pa.parquet.ParquetFile(pa.BufferReader(data)).read(list(kind.__struct_fields__), use_threads=False)
        fields = [field for field in msgspec.structs.fields(kind) if field.name in table.column_names]
        columns = [_values(table[field.name], field, kind) for field in fields]
        names = [field.name for field in fields]
        return [kind(**dict(zip(names, values, strict=True))) for values in zip(*columns, strict=True)]
    except (pa.ArrowException, OSError, ValueError, TypeError):
        raise _damaged(name) from None


def read_metadata(data: bytes, name: str) -> JsonObject:
    """Read the footer that `to_parquet` wrote, and refuse a file of a later format."""
    pa = arrow()
    try:
        footer = pa.parquet.ParquetFile(pa.BufferReader(data)).metadata.metadata
        metadata = msgspec.json.decode(footer[METADATA_KEY], type=JsonObject)
        is_later = metadata["format"] > FORMAT
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError):
        raise _damaged(name) from None
    if is_later:
        raise StoreError(f"{name} has format {metadata['format']}, from a later Gatewright. Upgrade to read it.")
    return metadata


def rewrite(
    store: Store, folder: str, kind: type[Row], change: Callable[[Row], Row | None], *, dry_run: bool = False
) -> int:
    """Change or remove rows in every file below a folder, and count them. Only erasing personal data may do this."""
    count = 0
    for key in store.list(folder):
        if key.endswith(".parquet") and (data := store.get(key)):
            old_rows = from_parquet(data, kind, store.locate(key))
            new_rows = [change(row) for row in old_rows]
            count += sum(new != old for new, old in zip(new_rows, old_rows, strict=True))
            if new_rows != old_rows and not dry_run:
                kept = [row for row in new_rows if row is not None]
                store.replace(key, to_parquet(kept, kind, read_metadata(data, key)))
    return count


def _damaged(name: str) -> StoreError:
    return StoreError(f"{name} is damaged, or Gatewright did not write it. Restore it from git or a backup.")


@cache
def _column_types(kind: type[msgspec.Struct]) -> dict[str, str | None]:
    """Return each field's Arrow type, or None for a field that is kept as JSON."""
    columns = {}
    for field in msgspec.structs.fields(kind):
        info = inspect.type_info(field.type)
        options = info.types if isinstance(info, inspect.UnionType) else (info,)
        types = [type(option) for option in options if not isinstance(option, inspect.NoneType)]
        columns[field.name] = ARROW_TYPES.get(types[0]) if len(types) == 1 else None
    return columns


def _schema(kind: type[Row]) -> "pyarrow.Schema":
    return arrow().schema([(name, arrow_type or "string") for name, arrow_type in _column_types(kind).items()])


@cache
def _line_type(kind: type[Row]) -> type[msgspec.Struct]:
    """Make a Struct with the same field names and no defaults, so that every cell is written."""
    return msgspec.defstruct("Line", list(kind.__struct_fields__), gc=False)


def _cells(rows: Sequence[Row], name: str, arrow_type: str | None) -> list[object]:
    """Return one field of every row, in the form in which Arrow is given it."""
    values = map(attrgetter(name), rows)
    if arrow_type == "string":
        return list(values)
    if arrow_type is None:
        return [None if value is None else _encode(value).decode() for value in values]
    convert = CONVERTERS[arrow_type]
    return [None if value is None else convert(value) for value in values]


def _table_of_columns(columns: list[list[object]], kind: type[Row], schema: "pyarrow.Schema") -> "pyarrow.Table":
    """Have Arrow read the columns as JSON lines, which imports no pandas. If it cannot, give them to it directly."""
    pa = arrow()
    lines = _encode_lines(list(map(_line_type(kind), *columns)))  # msgspec never frees an iterator that it is given.
    try:
        return pa.json.read_json(
            pa.BufferReader(lines),
            read_options=pa.json.ReadOptions(use_threads=False, block_size=min(len(lines) + 1, MAX_BLOCK_BYTES)),
            parse_options=pa.json.ParseOptions(explicit_schema=schema),
        )
    except pa.ArrowInvalid:  # The reader of pyarrow 27 refuses a line of over 1 MB, whatever the block size.
        return pa.table(columns, schema=schema)


def _values(column: "pyarrow.ChunkedArray", field: msgspec.structs.FieldInfo, kind: type[Row]) -> list[object]:
    """Return a stored column as the values of its field."""
    cells = column.to_pylist()
    if _column_types(kind)[field.name]:
        return list(cells)
    decode = msgspec.json.Decoder(field.type).decode
    return [None if cell is None else decode(cell) for cell in cells]
