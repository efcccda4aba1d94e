import asyncio

import pytest

from gatewright.endpoints.chat import ChatClient
from gatewright.endpoints.foundry import Foundry
from gatewright.endpoints.http import RequestFailed
from gatewright.endpoints.service import Refused
from gatewright.endpoints.settings import FoundrySettings, ModelSettings, Price
from gatewright.errors import InputError, SetupError
from standin import AZURE_KEY, OPENAI_KEY, PROJECT, Models, Refusal, Server
from standin.access import TOKEN_WITHOUT_ROLE
from standin.models import blocked_prompt


def script(request):
    said = request["messages"][-1]["content"]
    if said == "jailbreak":
        raise blocked_prompt()
    if said == "firewall":
        raise Refusal(403, None, "Blocked.")
    return said.upper()


@pytest.fixture
def server(monkeypatch):
    for name in ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "FOUNDRY_PROJECT_ENDPOINT", "AZURE_AI_PROJECT_ENDPOINT"):
        monkeypatch.delenv(name, raising=False)
    with Server(Models({"small": script}).routes) as server:
        yield server


def chat(url, *texts, **settings):
    async def ask():
        async with ChatClient(ModelSettings(**{"model": "small", "url": url, **settings})) as model:
            asked = (model.chat([{"role": "user", "content": text}]) for text in texts or ["hi"])
            return await asyncio.gather(*asked, return_exceptions=len(texts) > 1)

    answers = asyncio.run(ask())
    return answers if len(texts) > 1 else answers[0]


@pytest.mark.parametrize(
    ("path", "settings", "key"),
    [
        ("/v1", {"api_key_env": "KEY"}, OPENAI_KEY),
        ("", {"api_key_env": "KEY"}, OPENAI_KEY),
        ("/local/v1/", {}, ""),
        ("/local/v1/chat/completions", {}, ""),
        ("/", {"provider": "azure", "api_key_env": "KEY"}, AZURE_KEY),
        ("/openai/v1/", {"provider": "azure"}, ""),
        ("/openai/deployments/small/chat/completions?api-version=2024-10-21", {"provider": "azure"}, ""),
        (PROJECT, {}, ""),
    ],
)
def test_each_provider_is_reached_by_the_address_that_it_shows(server, monkeypatch, path, settings, key):
    monkeypatch.setenv("KEY", key)
    answer = chat(server.url + path, price=Price(1e6, 2e6), **settings)
    assert (answer.text, answer.model) == ("HI", "small-2026-01-01")
    assert answer.usage.cost == answer.usage.input_tokens + 2 * answer.usage.output_tokens > 0


def test_the_openai_key_goes_only_to_the_host_that_it_is_for(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", OPENAI_KEY)
    chat(f"{server.url}/local/v1")
    assert "Authorization" not in server.requests[0].headers
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    assert chat(None).text == "HI"


def test_a_wrong_key_names_its_variable_and_no_part_of_it(server, monkeypatch):
    monkeypatch.setenv("KEY", "sk-wrong-key-123")
    with pytest.raises(SetupError, match="key in KEY") as raised:
        chat(f"{server.url}/v1", api_key_env="KEY")
    assert "sk-wrong" not in str(raised.value)


@pytest.mark.parametrize(
    ("settings", "fix"), [({"model": "smol"}, "`smol` is served"), ({"parameters": {"temprature": 0}}, "temprature")]
)
def test_a_wrong_setting_is_a_fault_of_set_up(server, settings, fix):
    with pytest.raises(SetupError, match=fix):
        chat(f"{server.url}/local/v1", **settings)


def test_a_server_that_is_not_running_is_a_fault_of_set_up():
    with Server() as closed:
        pass
    with pytest.raises(SetupError, match="running"):
        chat(closed.url)
    with pytest.raises(SetupError, match="running"):
        deployment(closed.url + PROJECT)


def test_one_refused_request_among_good_ones_is_not(server):
    refused, answered = chat(f"{server.url}/local/v1", "firewall", "hi")
    assert (type(refused), refused.status, answered.text) == (Refused, 403, "HI")


def test_a_blocked_prompt_is_an_outcome(server):
    assert chat(f"{server.url}/local/v1", "jailbreak").finish_reason == "content_filter"


def test_an_answer_of_another_shape_fails_the_request(server):
    server.fail(200)
    with pytest.raises(RequestFailed, match="chat completion"):
        chat(f"{server.url}/local/v1")


def deployment(endpoint, name="small"):
    async def ask():
        async with Foundry(FoundrySettings(endpoint=endpoint)) as project:
            return await project.call(lambda sdk: sdk.deployments.get(name))

    return asyncio.run(ask())


def test_the_sdk_waits_out_throttling_and_repeats_nothing_else(server):
    server.fail(429, headers={"Retry-After": "0"})
    assert deployment(server.url + PROJECT).model_version == "2026-01-01"
    server.fail(500)
    with pytest.raises(Refused, match="HTTP 500"):
        deployment(server.url + PROJECT)
    assert len(server.requests) == 3


def test_a_missing_role_or_project_gives_the_fix(server, monkeypatch):
    with pytest.raises(SetupError, match="FOUNDRY_PROJECT_ENDPOINT"):
        deployment(None)
    with pytest.raises(InputError, match="names no project"):
        deployment(server.url)
    with pytest.raises(SetupError, match="endpoint"):
        deployment(f"{server.url}/api/projects/other")
    monkeypatch.setenv("GATEWRIGHT_AZURE_TOKEN", TOKEN_WITHOUT_ROLE)
    with pytest.raises(SetupError, match="Foundry User"):
        deployment(server.url + PROJECT)
