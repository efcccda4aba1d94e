"""An OpenAI-compatible model on loopback that answers after 200 ms. It prints its port."""

import asyncio
import socket

from aiohttp import web

CHOICE = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "good"}}
ANSWER = {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [CHOICE]}


async def complete(request):
    await request.read()
    await asyncio.sleep(0.2)
    return web.json_response(ANSWER)


app, listener = web.Application(), socket.create_server(("127.0.0.1", 0), backlog=4096)
app.add_routes([web.post("/v1/chat/completions", complete)])
print(listener.getsockname()[1], flush=True)
web.run_app(app, sock=listener, backlog=4096, print=None, access_log=None)
