"""The HTTP server. It passes the body of each request to the endpoint kata's `Endpoint`."""

import asyncio
import hmac
import json
import os
import re
from contextlib import suppress
from typing import Any

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from desk.limits import BODY_SECONDS, read_body
from katas.endpoint import arc
from katas.endpoint.arc import ArcError, Json

# Every other error has the status 200. arc-sdk's client reads an error's code only with 200.
STATUSES = {
    arc.PARSE_ERROR: 400,
    arc.INVALID_REQUEST: 400,
    arc.WRONG_VERSION: 400,
    arc.AUTHENTICATION_FAILED: 401,
    arc.MESSAGE_TOO_LARGE: 413,
}
LOCAL_HOSTS = ["127.0.0.1", "localhost", "[::1]"]


def app_for(endpoint: Any, api_key: str = "") -> Starlette:
    def authenticate(request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.encode("latin-1"), os.fsencode(api_key))
        if api_key and not (matches and scheme.lower() == "bearer"):
            raise ArcError(arc.AUTHENTICATION_FAILED, "Send the API key as a Bearer token.")

    async def post(request: Request) -> Response:
        try:
            return await answer(request)
        except asyncio.CancelledError:  # uvicorn cancels the request when a shutdown times out.
            error = ArcError(arc.AGENT_NOT_AVAILABLE, "The server is shutting down.")
            return _refuse(503, error)

    async def answer(request: Request) -> Response:
        try:
            authenticate(request)
            body = await asyncio.wait_for(read_body(request.stream()), BODY_SECONDS)
        except ArcError as error:
            return _send(arc.respond(None, error=error))
        except asyncio.TimeoutError:
            problem = f"The body did not arrive within {BODY_SECONDS} seconds."
            return _refuse(408, ArcError(arc.INVALID_REQUEST, problem))
        except ClientDisconnect:
            return Response(status_code=400)
        return _send(_refuse_streaming(body) or await endpoint.handle(body))

    async def agent_info(request: Request) -> Response:
        try:
            authenticate(request)
        except ArcError as error:
            return _send(arc.respond(None, error=error))
        agents = {
            name: {"supportedMethods": methods, "status": "active"}
            for name, methods in endpoint.discover().items()
        }
        about = {"server": "desk", "status": "active", "endpoints": {"arc": "/arc"}}
        return JSONResponse({**about, "registeredAgents": agents, "totalAgents": len(agents)})

    async def health(request: Request) -> Response:
        return JSONResponse({"status": "ok", "server": "desk", "agents": len(endpoint.discover())})

    # Without a key, any web page in a browser on this computer could use the desk. Such a
    # request has the page's domain in the Origin header. If the page makes its domain resolve to
    # 127.0.0.1 (DNS rebinding), the domain is in the Host header. So check both headers.
    local_only = [Middleware(TrustedHostMiddleware, LOCAL_HOSTS), Middleware(_same_origin_only)]
    return Starlette(
        routes=[
            Route("/arc", post, methods=["POST"]),
            Route("/agent-info", agent_info),
            Route("/health", health),
        ],
        middleware=[] if api_key else local_only,
        exception_handlers={HTTPException: _no_such_route},
    )


def _same_origin_only(app: ASGIApp) -> ASGIApp:
    """CORSMiddleware is not enough: it runs a plain POST, and only hides the response."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        if headers.get("origin") in (None, f"http://{headers.get('host')}"):
            await app(scope, receive, send)
        else:
            problem = "A desk without DESK_API_KEY refuses requests from web pages."
            await _refuse(403, ArcError(arc.INVALID_REQUEST, problem))(scope, receive, send)

    return guarded


async def _no_such_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    problem = "The routes are POST /arc, GET /agent-info and GET /health."
    response = _refuse(error.status_code, ArcError(arc.INVALID_REQUEST, problem))
    response.headers.update(error.headers or {})
    return response


def _refuse(status: int, error: ArcError) -> Response:
    response = _send(arc.respond(None, error=error))
    response.status_code = status
    return response


def _refuse_streaming(body: bytes) -> Json | None:
    """The error must have the status 400. With 200, arc-sdk's client would report no error."""
    if re.search(rb'"stream"\s*:\s*true', body):  # So that most bodies are decoded only once.
        with suppress(ArcError):  # The endpoint reports a body that can't be decoded.
            match request := arc.decode(body):
                case {"params": {"stream": True}}:
                    problem = "Streaming is not supported. Send the request without it."
                    return arc.respond(request, error=ArcError(arc.INVALID_REQUEST, problem))
    return None


def _send(response: Json) -> Response:
    status = STATUSES.get(response["error"]["code"], 200) if response["error"] else 200
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(json.dumps(response), status, headers, "application/arc+json")
