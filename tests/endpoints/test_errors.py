"""Text from a service's answer is shown to the user, and is kept from Prefect and from alerts."""

import asyncio

import pytest
from aiohttp import web
from azure.core.exceptions import ClientAuthenticationError
from azure.core.pipeline import PipelineContext, PipelineRequest
from azure.core.rest import HttpRequest

from gatewright.endpoints import azure
from gatewright.endpoints.service import Service
from gatewright.errors import GatewrightError, shareable_message
from standin import Server


def failure(action):
    with pytest.raises(GatewrightError) as raised:
        action()
    return raised.value


def fetch(url):
    async def send():
        async with Service("The shop", fix_access="Sign in.", fix_address="Check it.") as service:
            return (await service.send("GET", url, {})).json()

    return asyncio.run(send())


def assert_withheld(error, text="Ines"):
    assert text in str(error) and text not in shareable_message(error) and "[text withheld]" in shareable_message(error)


@pytest.mark.parametrize("status", [400, 401, 404, 500])
@pytest.mark.parametrize(
    "code", ["No order for Ines", "Ines@mailbox.test", "Ines.Okafor", "x” Ines", "4111111111111111"]
)
def test_an_error_code_that_is_no_identifier_is_withheld(status, code):
    with Server() as server:
        server.fail(status, code)
        assert_withheld(failure(lambda: fetch(server.url)), "Ines" if "Ines" in code else code)


@pytest.mark.parametrize("code", ["DeploymentNotFound", "server_error", "404"])
def test_a_plain_code_is_shared_and_the_explanation_is_not(code):
    with Server() as server:
        server.fail(500, code, "No order for Ines.")
        error = failure(lambda: fetch(server.url))
    assert shareable_message(error) == f"The shop answered HTTP 500 ({code}): [text withheld]."


def test_a_content_type_is_withheld():
    async def page(request):
        return web.Response(body=b"<html>", headers={"Content-Type": "text/html; name=Ines"})

    with Server([web.get("/", page)]) as server:
        assert_withheld(failure(lambda: fetch(server.url)))


def test_the_cause_of_a_failed_sign_in_is_withheld(monkeypatch):
    class Refusing:
        def get_token(self, scope):
            raise ClientAuthenticationError("Ines has no account.")

    monkeypatch.setattr(azure, "_default_credential", Refusing)
    monkeypatch.delenv("GATEWRIGHT_AZURE_TOKEN")
    assert_withheld(failure(lambda: azure.azure_credential().get_token("scope")))


def test_a_host_that_a_service_points_to_is_withheld():
    policy = azure.azure_options("http://127.0.0.1", "scope")["authentication_policy"]
    request = PipelineRequest(HttpRequest("GET", "http://ines.invalid"), PipelineContext(None))  # It is never sent.
    assert_withheld(failure(lambda: policy.on_request(request)), "ines")
