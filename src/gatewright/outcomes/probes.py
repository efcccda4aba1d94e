"""Reads the system of record. A probe gets the case and the set-up hook's result, never the agent's words."""

import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct

from gatewright.endpoints.secrets import expand
from gatewright.endpoints.templates import PLACEHOLDER, fill_text, value_named
from gatewright.errors import GatewrightError
from gatewright.runs import Case, Json, JsonObject, case_to_row
from gatewright.runs.json_values import as_json
from gatewright.user_code.loader import CodeLoader, UserFunction

READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "SET TRANSACTION READ ONLY",
}
"""The statement that keeps a connection from writing, for each database that has one."""
ONE_SELECT = r"(?is)\s*(select|with)\b(?:'[^']*'|[^;'])*;?\s*"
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
        kinds = [kind for kind in (self.sql, self.http, self.python) if kind is not None]
        if len(kinds) != 1 or bool(self.sql) != bool(self.database):
            raise ValueError("A probe needs one of `sql` with its `database`, `http` and `python`")
        if self.sql and not re.fullmatch(ONE_SELECT, self.sql):
            raise ValueError("A probe only reads, so its `sql` must be one SELECT")


class Probe:
    """Reads a state with a SQL query, an HTTP request or the user's function."""

    def __init__(self, syntax: ProbeSyntax, folder: Path, code: CodeLoader) -> None:
        self._syntax = syntax
        self._folder = folder
        self.function: UserFunction | None = code.load_function(syntax.python, folder) if syntax.python else None

    async def read(self, case: Case, environment: object, call: Callable[..., Awaitable[object]]) -> Json:
        """Return the state as plain JSON. `call` runs a blocking function without holding up the event loop."""
        if self.function:
            return as_json(await call(self.function, case, environment))
        values = case_to_row(case) | (environment if isinstance(environment, dict) else {"env": environment})
        if self._syntax.http:
            return await self._get(values)
        return as_json(await call(self._query, values))

    def _query(self, values: JsonObject) -> object:
        """Return one row as an object, several as a list, or an object of rows by `key`. No row is an empty object."""
        import sqlalchemy

        database = fill_text(expand(self._syntax.database or ""), values)
        if "://" not in database:
            database = f"sqlite:///{(self._folder / database).resolve().as_uri()}?mode=ro&uri=true"
        query = sqlalchemy.text(self._syntax.sql or "")
        for name in query.compile().params:
            value = value_named(name, values)
            query = query.bindparams(sqlalchemy.bindparam(name, value, expanding=isinstance(value, list)))
        with sqlalchemy.create_engine(database, poolclass=sqlalchemy.NullPool).connect() as connection:  # Rolls back.
            if guard := READ_ONLY.get(connection.dialect.name):
                connection.exec_driver_sql(guard)
            rows = [dict(row) for row in connection.execute(query).mappings()]
        if self._syntax.key:
            return {str(row[self._syntax.key]): row for row in rows}
        return rows if len(rows) > 1 else next(iter(rows), {})

    async def _get(self, values: JsonObject) -> Json:
        """Return the JSON that the URL answers with. A 404 is an empty object."""
        from gatewright.endpoints.http import Http

        url = _fill_url(expand(self._syntax.http or ""), values)
        headers = {name: expand(value) for name, value in self._syntax.headers.items()}
        async with Http(timeout=TIMEOUT) as http:
            response = await http.request("GET", url, headers=headers)
        if not response.ok and response.status != 404:
            raise GatewrightError(f"It answered HTTP {response.status}.")
        return response.json() if response.ok else {}


def _fill_url(template: str, values: JsonObject) -> str:
    """Fill a URL's placeholders. A leading one is the server's address, and any other is one escaped path segment."""
    leading = PLACEHOLDER.match(template)
    address = leading[0] if leading else ""
    path = template.removeprefix(address)
    return fill_text(address, values) + fill_text(path, values, lambda text: quote(text, safe=""))
