"""A support desk that runs the code from your katas. By default, you chat with it in the terminal.

With --serve, it is an HTTP server for ARC (Agent Remote Communication), the JSON protocol that
the endpoint kata teaches. The quick start is in docs/desk.md.
"""

import argparse
import asyncio
import io
import logging
import math
import os
import sys
from contextlib import closing
from urllib.parse import urlsplit

from desk.agent_loop import AgentSpecialist, ModelFactory
from desk.code import NotReady, load
from desk.core import Desk
from desk.limits import SHUTDOWN_SECONDS
from desk.messages import Specialist
from desk.real_model import RealModel
from desk.rule_model import RuleModel
from desk.staff import NAMES, Stub
from desk.tools import TOOLS
from harness.text import print_any_script
from katas.sessions.store import HOUR, MemoryStore, Store

LOCAL = "127.0.0.1"
TIMEOUT, MODEL_TIMEOUT = 10, 120  # In seconds: with the built-in model, and with a real model.
INSTALL = "pip install starlette uvicorn httpx redis"


def seconds(text: str) -> float:
    if not 0 < (number := float(text)) < math.inf:
        raise ValueError(text)
    return number


def remote(text: str) -> tuple[str, str]:
    name, _, url = text.partition("=")
    name, parts = name.removesuffix("-agent"), urlsplit(url)
    is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    if name not in NAMES or not is_url:
        example = f"write NAME=URL, with a URL such as http://{LOCAL}:8001/arc"
        raise argparse.ArgumentTypeError(f"{example}. NAME must be one of: {', '.join(NAMES)}")
    return name, url if parts.path.strip("/") else f"{url.rstrip('/')}/arc"


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m desk", description=__doc__)
    add = parser.add_argument
    add("--serve", action="store_true", help="start an HTTP server instead of the terminal chat")
    add(
        "--port",
        type=int,
        default=8000,
        metavar="N",
        help="the port on which the server listens (default: %(default)s)",
    )
    add(
        "--host",
        default=LOCAL,
        metavar="ADDRESS",
        help="the address on which the server listens (default: %(default)s). To use a different "
        "address, you must put an API key in the environment variable DESK_API_KEY",
    )
    add(
        "--sessions",
        metavar="redis://...",
        help="store the chats in the Redis server at this URL (default: store them in memory)",
    )
    add(
        "--remote",
        type=remote,
        action="append",
        metavar="NAME=URL",
        help="send the messages for the specialist NAME to another ARC server at URL. "
        "You can repeat this option",
    )
    add(
        "--held",
        default="held-emails.sqlite",
        metavar="FILE",
        help="the SQLite file that stores the emails that are waiting for approval "
        "(default: %(default)s)",
    )
    add(
        "--base-url",
        metavar="URL",
        help="use a real model on the OpenAI-compatible server at this URL. Also give --model",
    )
    add("--model", metavar="NAME", help="the name of the real model. Also give --base-url")
    add(
        "--timeout",
        type=seconds,
        metavar="SECONDS",
        help="the time limit for one attempt by a specialist, and for the router's call to a "
        f"real model (default: {TIMEOUT}, or {MODEL_TIMEOUT} with a real model)",
    )
    for flag, default, meaning in [
        (
            "--ttl",
            HOUR,
            "how long the desk keeps an unused chat. The server keeps the result of a finished "
            "background request (ARC's task.create) for the same time",
        ),
        ("--cool-down", 30, "how long the circuit breaker stops calls to a failing specialist"),
        ("--delay", 0, "how long each specialist waits before it works, unless it is remote"),
    ]:
        text = f"{meaning} (default: {default:g})"
        add(flag, type=seconds, default=default, metavar="SECONDS", help=text)
    options = parser.parse_args()
    if bool(options.base_url) != bool(options.model):
        parser.error("to use a real model, give both --base-url and --model")
    options.timeout = options.timeout or (MODEL_TIMEOUT if options.model else TIMEOUT)
    if not 0 <= options.port <= 65535:
        parser.error("--port must be from 0 to 65535")
    if options.serve and options.host != LOCAL and not os.environ.get("DESK_API_KEY", "").strip():
        parser.error(f"to listen on an address other than {LOCAL}, first set DESK_API_KEY")
    return options


def assemble(options: argparse.Namespace) -> Desk:
    if not NAMES:
        raise NotReady("The desk needs at least one specialist in SPECIALISTS, in specialists.py.")
    names = ["control", "routing", "sessions", "context", "failures"]
    names += [] if options.serve else ["evaluation", "teamwork", "approvals"]
    names += ["endpoint"] if options.serve or options.remote else []
    code = load(names)
    model_for: ModelFactory = RuleModel
    ask_router = None
    if base_url := getattr(options, "base_url", None):
        model = RealModel(base_url, options.model, options.timeout)
        model_for, ask_router = model.model_for, model.ask_router
    staff: dict[str, Specialist] = {
        name: AgentSpecialist(name, options.delay, code=code, model_for=model_for)
        if name in TOOLS
        else Stub(name, options.delay)
        for name in NAMES
    }
    for name, url in options.remote or []:
        from desk.remote import Remote

        staff[name] = Remote(code, name, url, os.environ.get("DESK_REMOTE_KEY", "").strip())
    store: Store = MemoryStore(options.ttl)
    if options.sessions:
        from desk.redis_store import RedisStore

        store = RedisStore(options.sessions, options.ttl)
    return Desk(code, staff, store, options.timeout, options.cool_down, ask_router)


def serve(desk: Desk, options: argparse.Namespace) -> None:
    import uvicorn

    from desk.agents import endpoint_for
    from desk.server import app_for

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("desk").setLevel(logging.INFO)
    app = app_for(endpoint_for(desk, options.ttl), os.environ.get("DESK_API_KEY", "").strip())
    print(desk.code.notice, file=sys.stderr)  # The log goes to stderr too.
    uvicorn.run(
        app,
        host=options.host,
        port=options.port,
        access_log=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )


def chat(desk: Desk, options: argparse.Namespace) -> None:
    from desk.terminal import Terminal

    print_any_script()
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    print(desk.code.notice)
    with closing(asyncio.new_event_loop()) as loop:
        Terminal(desk, options.held, loop).run()
        for task in asyncio.all_tasks(loop):  # Ctrl-C during a reply leaves tasks unfinished.
            task.cancel()
            loop.run_until_complete(asyncio.wait([task]))


def main() -> int:
    options = parse()
    try:
        (serve if options.serve else chat)(assemble(options), options)
    except NotReady as error:
        print(error, file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        if error.name not in INSTALL.split():
            raise
        print(f"The package {error.name} is missing. To add it, run: {INSTALL}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
