"""A loopback stand-in for the services that Gatewright calls. It refuses what they would refuse.

Each part is a class with `routes`, in a file of its own. Serve the parts that a test needs:

    models = Models({"judge": lambda request: "good"})
    with Server([*models.routes, *Evaluations().routes]) as server:
        endpoint = server.url + PROJECT
"""

from standin.access import AZURE_KEY, OPENAI_KEY, PROJECT, TOKEN, project_route
from standin.agents import Agents
from standin.evaluations import Evaluations
from standin.logs import WORKSPACE, Logs
from standin.models import Models, calls
from standin.server import Refusal, Server, refusal

__all__ = [
    "AZURE_KEY",
    "OPENAI_KEY",
    "PROJECT",
    "TOKEN",
    "WORKSPACE",
    "Agents",
    "Evaluations",
    "Logs",
    "Models",
    "Refusal",
    "Server",
    "calls",
    "project_route",
    "refusal",
]
