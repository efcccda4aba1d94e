"""Reads the system of record. A probe gets the case and the set-up hook's result, never the agent's words."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from msgspec import Struct

from gatewright.endpoints.secrets import expand
from gatewright.endpoints.templates import PLACEHOLDER, fill_text, value_named
from gatewright.errors import GatewrightError
from gatewright.runs import Case, case_to_row
from gatewright.runs.json_values import as_json
from gatewright.user_code.loader import CodeLoader

READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "SET TRANSACTION READ ONLY",
}
TIMEOUT = 30


class ProbeSyntax(Struct, forbid_unknown_fields=True, kw_only=True):
    sql: str | None = None
    database: str | None = None
    """A SQLite file, or a SQLAlchemy URL."""
    key: str | None = None
    """The column that tells several records apart."""
    http: str | None = None
    headers: dict[str, str] = {}
    python: str | None = None

    def __post_init__(self) -> None:
        if sum(kind is not None for kind in (self.sql, self.http, self.python)) != 1 or bool(self.sql) != bool(
            self.database
        ):
            raise ValueError("A probe needs one of `sql` with its `database`, `http` and `python`")
        if self.sql and not re.fullmatch(r"(?is)\s*(select|with)\b(?:'[^']*'|[^;'])*;?\s*", self.sql):
            raise ValueError("A probe only reads, so its `sql` must be one SELECT")


class Probe:
    def __init__(self, syntax: ProbeSyntax, folder: Path, code: CodeLoader) -> None:
        self._syntax, self._folder = syntax, folder
        self.function: Callable[..., Any] | None = code.load_function(syntax.python, folder) if syntax.python else None

    async def read(self, case: Case, environment: Any, call: Callable[..., Any]) -> Any:
        """The state, as plain JSON. `call` runs a blocking function without holding up the event loop."""
        if self.function:
            return as_json(await call(self.function, case, environment))
        values = case_to_row(case) | (environment if isinstance(environment, dict) else {"env": environment})
        return await self._get(values) if self._syntax.http else as_json(await call(self._query, values))

    def _query(self, values: dict[str, Any]) -> Any:
        """One row as an object; with a `key`, an object of rows. No row is an empty object."""
        import sqlalchemy

        database = fill_text(expand(self._syntax.database or ""), values)
        if "://" not in database:
            database = f"sqlite:///{(self._folder / database).resolve().as_uri()}?mode=ro&uri=true"
        query = sqlalchemy.text(self._syntax.sql or "")
        given = {name: value_named(name, values) for name in query.compile().params}
        query = query.bindparams(*(sqlalchemy.bindparam(n, v, expanding=isinstance(v, list)) for n, v in given.items()))
        with sqlalchemy.create_engine(database, poolclass=sqlalchemy.NullPool).connect() as connection:  # Rolls back.
            if guard := READ_ONLY.get(connection.dialect.name):
                connection.exec_driver_sql(guard)
            rows = [dict(row) for row in connection.execute(query).mappings()]
        if self._syntax.key:
            return {str(row[self._syntax.key]): row for row in rows}
        return rows if len(rows) > 1 else next(iter(rows), {})

    async def _get(self, values: dict[str, Any]) -> Any:
        from gatewright.endpoints.http import Http

        template = expand(self._syntax.http or "")
        base = PLACEHOLDER.match(template)  # A leading value is the server's address; any other is one path segment.
        url = fill_text(base[0], values) if base else ""
        url += fill_text(template[base.end() if base else 0 :], values, lambda text: quote(text, safe=""))
        async with Http(timeout=TIMEOUT) as http:
            response = await http.request("GET", url, headers={k: expand(v) for k, v in self._syntax.headers.items()})
        if not response.ok and response.status != 404:
            raise GatewrightError(f"It answered HTTP {response.status}.")
        return response.json() if response.ok else {}
