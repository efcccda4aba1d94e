"""Who may call the stand-in."""

from aiohttp import web

from standin.server import Refusal

PROJECT = "/api/projects/shop"
TOKEN = "fake-azure-token"
TOKEN_WITHOUT_ROLE = "fake-token-without-a-role"
OPENAI_KEY = "sk-fake-openai-key"
AZURE_KEY = "fake-azure-api-key"


def require_token(request):
    given = request.headers.get("Authorization")
    if given == f"Bearer {TOKEN_WITHOUT_ROLE}":
        raise Refusal(403, "PermissionDenied", "The principal lacks the required data action.")
    if given != f"Bearer {TOKEN}":
        raise Refusal(401, "Unauthorized", "Access token is missing, invalid, or has the wrong audience.")


def project_route(method, path, handler):
    """A route below the project. It needs the token, and `api-version=v1` everywhere but under /openai/v1."""

    async def guarded(request):
        require_token(request)
        if request.query.get("api-version") != (None if path.startswith("/openai/v1") else "v1"):
            raise Refusal(400, "BadRequest", "API version not supported.")
        return await handler(request)

    return web.route(method, PROJECT + path, guarded)
