"""A loopback HTTP server on a thread of its own. It keeps what it was sent, and can be told to fail."""

import asyncio
import json
import threading
from dataclasses import dataclass

from aiohttp import web


@dataclass
class Seen:
    method: str
    path: str
    query: dict
    headers: dict
    body: object


def refusal(status, code, message, headers=None, **more):
    """An error in the form that OpenAI and Azure share."""
    return web.json_response({"error": {"code": code, "message": message, **more}}, status=status, headers=headers)


class Refusal(Exception):
    """Raised by a route or a script, with the arguments of `refusal`."""

    def __init__(self, *args, **more):
        self.response = refusal(*args, **more)


class Server:
    """`with Server(routes) as server` serves aiohttp routes at `server.url`."""

    def __init__(self, routes=()):
        self.routes = list(routes)
        self.requests = []
        self._faults = []

    def fail(self, status, code="failure", message="It failed.", *, times=1, path="", headers=None):
        """Refuse the next requests whose path holds `path`."""
        self._faults.append([times, path, lambda: refusal(status, code, message, headers)])

    def sent(self, path):
        return [seen for seen in self.requests if path in seen.path]

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        app = web.Application(middlewares=[self._observe], client_max_size=2**26)
        app.add_routes(self.routes)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05, handler_cancellation=True)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *error):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @web.middleware
    async def _observe(self, request, handler):
        body = await request.read()
        sent = json.loads(body) if body and request.content_type.endswith("json") else None
        self.requests.append(Seen(request.method, request.path, dict(request.query), request.headers, sent))
        for fault in self._faults:
            if fault[0] > 0 and fault[1] in request.path:
                fault[0] -= 1
                return fault[2]()
        try:
            return await handler(request)
        except Refusal as refused:
            return refused.response
