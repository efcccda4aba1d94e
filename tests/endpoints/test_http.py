import asyncio
import time
from email.utils import formatdate

import pytest
from aiohttp import web
from azure.core.credentials import AccessToken
from azure.core.exceptions import ClientAuthenticationError

from gatewright.endpoints import azure
from gatewright.endpoints.azure import AzureToken, azure_options
from gatewright.endpoints.http import Http, RequestFailed, Unreachable
from gatewright.endpoints.secrets import expand, scrub
from gatewright.endpoints.throttling import retry_after, time_limit
from gatewright.errors import InputError, SetupError
from standin import Server


@pytest.fixture
def server():
    async def echo(request):
        return web.json_response(await request.json(), headers={"Set-Cookie": "user=1"})

    with Server([web.post("/echo", echo)]) as server:
        yield server


def post(url, **options):
    async def send():
        async with Http(**options) as http:
            return await http.request("POST", url, json={"text": "Grüße"})

    return asyncio.run(send())


@pytest.mark.parametrize(
    ("status", "headers"), [(429, {"Retry-After": "0.1"}), (429, {"retry-after-ms": "50"}), (503, {"Retry-After": "0"})]
)
def test_throttling_is_waited_out(server, status, headers):
    server.fail(status, times=2, headers=headers)
    assert post(f"{server.url}/echo").json() == {"text": "Grüße"}
    assert len(server.requests) == 3


def test_a_wait_beyond_the_cap_fails_at_once(server):
    server.fail(429, times=99, headers={"Retry-After": "86400"})
    with pytest.raises(RequestFailed, match="86400 s"):
        post(f"{server.url}/echo")
    assert len(server.requests) == 1


def test_endless_throttling_ends_at_the_cap(server):
    server.fail(429, times=999, headers={"Retry-After": "0.05"})
    with pytest.raises(RequestFailed, match="still throttling"):
        post(f"{server.url}/echo", max_wait=0.2)


def test_a_wait_counts_towards_no_time_limit(server):
    server.fail(429, headers={"Retry-After": "1.5"})

    async def send():
        async with Http() as http, time_limit(1) as stopwatch:
            return (await http.request("POST", f"{server.url}/echo", json=1)).status, stopwatch.seconds < 1

    assert asyncio.run(send()) == (200, True)


def test_retry_after_may_be_a_date_or_nonsense():
    assert 25 < retry_after({"retry-after": formatdate(time.time() + 30, usegmt=True)}) <= 30
    assert retry_after({"retry-after": "soon"}) is None


@pytest.mark.parametrize(("status", "code"), [(500, "x"), (503, "x"), (307, "x"), (429, "insufficient_quota")])
def test_no_other_failure_is_sent_again(server, status, code):
    server.fail(status, code, headers={"Location": f"{server.url}/echo"})
    assert post(f"{server.url}/echo").status == status
    assert len(server.requests) == 1


def test_a_connection_error_names_the_host_alone():
    with Server() as closed:
        pass
    with pytest.raises(Unreachable, match=closed.url) as raised:
        post(f"{closed.url}/echo?code=hunter2")
    assert "hunter2" not in str(raised.value)


def test_secrets_come_from_the_environment_and_are_scrubbed(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "a-long-secret\n")
    assert expand("Bearer ${SHOP_KEY}") == "Bearer a-long-secret"
    assert scrub("Wrong key a-long-secret.") == "Wrong key [secret]."
    with pytest.raises(SetupError, match="NO_SUCH_KEY"):
        expand("${NO_SUCH_KEY}")


def use_credential(monkeypatch, get_token):
    monkeypatch.setattr(azure, "_default_credential", lambda: type("Fake", (), {"get_token": staticmethod(get_token)}))
    monkeypatch.delenv("GATEWRIGHT_AZURE_TOKEN")


def test_requests_share_a_token_until_it_nears_its_end(monkeypatch):
    lives = iter([60, 3600, 3600])
    use_credential(monkeypatch, lambda scope: AccessToken(f"{scope}-{(life := next(lives))}", time.time() + life))

    async def ask():
        token = AzureToken("scope")
        return [headers["Authorization"] for headers in await asyncio.gather(*(token.headers() for _ in range(9)))]

    assert asyncio.run(ask()) == ["Bearer scope-60"] + ["Bearer scope-3600"] * 8


def test_a_failed_sign_in_gives_the_fix(monkeypatch):
    def refuse(scope):
        raise ClientAuthenticationError("No account.")

    use_credential(monkeypatch, refuse)
    with pytest.raises(SetupError, match="az login"):
        asyncio.run(AzureToken("scope").headers())


def test_a_token_never_travels_in_the_clear():
    with pytest.raises(InputError, match="HTTPS"):
        azure_options("http://example.invalid/api", "scope")
