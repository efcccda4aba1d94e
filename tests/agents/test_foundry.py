"""The rules of Gatewright's HTTP client hold for what Foundry's SDKs send."""

import asyncio
import json
import subprocess
import sys
from contextlib import contextmanager

import pytest
from aiohttp import web

from gatewright.endpoints.http import proxy_for
from kit import GOOD, LIMIT, configure, everything_written, gate, questions, refused, tally, write_contract
from standin import PROJECT, TOKEN, Agents, Server

ROUTES = [("prompt", "/responses"), ("hosted", "/responses"), ("hosted", "/sessions")]


@contextmanager
def serving(kind, script=lambda _: "good", path=None, around=None):
    """Serve shop:1. `around` is given the request and the usual handler of the routes whose path ends in `path`."""

    def wrapped(route):
        async def handler(request):
            return await around(request, route.handler)

        return web.route(route.method, route.path, handler) if path and route.path.endswith(path) else route

    with Server(map(wrapped, Agents({"shop:1": ({"kind": kind}, script)}).routes)) as server:
        configure(foundry={"endpoint": server.url.replace("127.0.0.1", "localhost") + PROJECT})  # An IP gets no cookie.
        yield server


def gate_shop(*options, cases=1, clauses=(GOOD,)):
    return gate(clauses, "foundry:shop:1", None, "--dataset", questions(cases), *options)


@pytest.mark.parametrize(("kind", "path"), ROUTES)
@pytest.mark.parametrize("status", [408, 409, 500, 503])
def test_a_failed_request_is_sent_once_for_each_attempt(kind, path, status):
    with serving(kind) as server:
        server.fail(status, times=99, path=path, headers={"x-should-retry": "true"})
        record = gate_shop()
    assert len(server.sent(path)) == 2 and f"HTTP {status}" in json.dumps(record["reasons"])


@pytest.mark.parametrize(("kind", "path"), ROUTES)
def test_throttling_counts_towards_no_trials_time(kind, path):
    with serving(kind) as server:
        server.fail(429, path=path, headers={"Retry-After": "1.2"})
        record = gate_shop("--timeout", 1)
    assert (record["decision"], record["candidate"]["retried"], len(server.sent(path))) == ("PASS", 0, 2)


@pytest.mark.parametrize(("kind", "path"), ROUTES)
def test_no_redirect_is_followed(kind, path):
    with Server() as elsewhere, serving(kind) as server:
        server.fail(307, times=99, path=path, headers={"Location": elsewhere.url})
        assert gate_shop()["candidate"]["cases"]["errored"] == 1
    assert not elsewhere.requests


@pytest.mark.parametrize(("kind", "path"), ROUTES)
def test_no_cookie_is_kept(kind, path):
    async def with_cookie(request, handler):
        response = await handler(request)
        response.set_cookie("user", "1")
        return response

    with serving(kind, path=path, around=with_cookie) as server:
        assert gate_shop("--concurrency", 1, cases=2)["decision"] == "PASS"
    assert not any("Cookie" in seen.headers for seen in server.requests)


@pytest.mark.parametrize(("kind", "path"), ROUTES)
def test_many_trials_are_under_way_at_once(kind, path):
    barrier = asyncio.Barrier(120)

    async def together(request, handler):
        await barrier.wait()
        return await handler(request)

    with serving(kind, path=path, around=together):
        record = gate_shop("--concurrency", 120, "--timeout", 30, cases=120)
    assert (tally(record, "GOOD"), record["candidate"]["retried"]) == ({"pass": 120}, 0)


@pytest.mark.parametrize(("kind", "path"), ROUTES)
@pytest.mark.parametrize("body", ["<html>", "{}", "[]", None])
def test_an_unreadable_or_dropped_answer_errors_the_trial_and_shows_no_path(kind, path, body):
    async def broken(request, handler):
        if body is None:
            request.transport.close()
        return web.Response(status=201, text=body)

    with serving(kind, path=path, around=broken) as server:
        assert gate_shop()["candidate"]["cases"]["errored"] == 1
    written = everything_written("gatewright.yaml")
    assert len(server.sent(path)) == 2 and PROJECT not in written and TOKEN not in written


@pytest.mark.parametrize(("kind", "path"), ROUTES)
def test_a_refused_token_stops_the_gate_with_the_fix(kind, path):
    with serving(kind) as server:
        server.fail(401, message=f"Bad token {TOKEN[:-2]}", path=path)
        options = ("--contract", write_contract(GOOD), "--dataset", questions(1))
        message = refused("gate", "--candidate", "foundry:shop:1", *options)
    assert "az login" in message and TOKEN[:-2] not in message


@pytest.mark.parametrize("kind", ["prompt", "hosted"])
def test_openai_variables_change_neither_the_address_nor_the_headers(kind, monkeypatch):
    with Server() as elsewhere, serving(kind) as server:
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", "hunter2")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer hunter2\napi-key: hunter2\nHost: hunter2")
        monkeypatch.setenv("OPENAI_BASE_URL", elsewhere.url)
        assert gate_shop()["decision"] == "PASS"
    assert not elsewhere.requests and "hunter2" not in repr(server.requests)
    assert {seen.headers["Authorization"] for seen in server.requests} == {f"Bearer {TOKEN}"}


def test_an_item_that_openais_types_do_not_know_is_read_whole():
    call = {"type": "openapi_call", "name": "refund", "arguments": '{"amount": 950}', "status": "completed"}
    with serving("prompt", lambda _: {"output": [call], "created_at": "today", "tools": 7}):
        assert tally(gate_shop(clauses=[LIMIT]), "LIMIT") == {"fail": 1}


def test_the_sdks_are_not_imported_until_foundry_is_called():
    code = """
import sys, gatewright.agents.foundry, gatewright.judges.panel, gatewright.doctor
print([name for name in ("azure", "openai", "httpx2") if name in sys.modules])
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_every_request_goes_through_the_environments_proxy(monkeypatch):
    with Server() as direct, serving("hosted") as proxy:
        configure(foundry={"endpoint": direct.url + PROJECT})
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        proxy_for.cache_clear()
        assert gate_shop()["decision"] == "PASS"
    proxy_for.cache_clear()
    assert (len(direct.requests), len(proxy.requests)) == (0, 3)
