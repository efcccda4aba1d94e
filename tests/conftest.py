import pytest

pytest.register_assert_rewrite("kit")


@pytest.fixture(autouse=True)
def empty_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    monkeypatch.delenv("GATEWRIGHT_REDACTION_KEY", raising=False)
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("GATEWRIGHT_AZURE_TOKEN", "fake-azure-token")  # So that DefaultAzureCredential is never asked.
