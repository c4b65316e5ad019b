"""A support desk made of your katas: a chat in the terminal or, with --serve, an ARC server."""

import argparse
import asyncio
import io
import logging
import math
import os
import sys
from contextlib import closing
from urllib.parse import urlsplit

from desk.code import NotReady, load
from desk.core import Desk, Specialist
from desk.staff import NAMES, Stub
from harness.text import print_any_script
from katas.sessions.store import HOUR, MemoryStore, Store

LOCAL = "127.0.0.1"
INSTALL = "pip install starlette uvicorn httpx redis"


def seconds(text: str) -> float:
    if not 0 < (number := float(text)) < math.inf:
        raise ValueError(text)
    return number


def remote(text: str) -> tuple[str, str]:
    name, _, url = text.partition("=")
    name, parts = name.removesuffix("-agent"), urlsplit(url)
    if name not in NAMES or parts.scheme not in ("http", "https") or not parts.hostname:
        example = f"write NAME=URL, as in finance=http://{LOCAL}:8001/arc"
        raise argparse.ArgumentTypeError(f"{example}. The names are {', '.join(NAMES)}")
    return name, url if parts.path.strip("/") else f"{url.rstrip('/')}/arc"


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m desk", description=__doc__)
    add = parser.add_argument
    add("--serve", action="store_true", help="serve the agents at POST /arc")
    add("--port", type=int, default=8000, metavar="N", help="default: 8000")
    add("--host", default=LOCAL, help=f"any but {LOCAL} needs DESK_API_KEY in the environment")
    add("--sessions", metavar="redis://...", help="keep sessions in Redis, not in memory")
    add("--remote", type=remote, action="append", metavar="NAME=URL", help="a specialist elsewhere")
    add("--held", default="held-emails.sqlite", metavar="FILE", help="default: %(default)s")
    for flag, default, about in [
        ("--ttl", HOUR, "how long idle chats and ended tasks are kept"),
        ("--timeout", 10, "how long a specialist may take"),
        ("--cool-down", 30, "how long a breaker stays open"),
        ("--delay", 0, "how long the stub specialists take"),
    ]:
        add(flag, type=seconds, default=default, metavar="SECONDS", help=f"{about} ({default:g})")
    options = parser.parse_args()
    if not 0 <= options.port <= 65535:
        parser.error("--port must be from 0 to 65535")
    if options.serve and options.host != LOCAL and not os.environ.get("DESK_API_KEY", "").strip():
        parser.error(f"to listen on any address but {LOCAL}, set an API key in DESK_API_KEY")
    return options


def assemble(options: argparse.Namespace) -> Desk:
    names = ["control", "routing", "sessions", "context", "failures"]
    names += [] if options.serve else ["evaluation", "teamwork", "approvals"]
    names += ["endpoint"] if options.serve or options.remote else []
    code = load(names)
    staff: dict[str, Specialist] = {name: Stub(name, options.delay) for name in NAMES}
    for name, url in options.remote or []:
        from desk.remote import Remote

        staff[name] = Remote(code, name, url, os.environ.get("DESK_REMOTE_KEY", "").strip())
    store: Store = MemoryStore(options.ttl)
    if options.sessions:
        from desk.redis_store import RedisStore

        store = RedisStore(options.sessions, options.ttl)
    return Desk(code, staff, store, options.timeout, options.cool_down)


def serve(desk: Desk, options: argparse.Namespace) -> None:
    import uvicorn

    from desk.agents import endpoint_for
    from desk.server import app_for

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("desk").setLevel(logging.INFO)
    app = app_for(endpoint_for(desk, options.ttl), os.environ.get("DESK_API_KEY", "").strip())
    uvicorn.run(app, host=options.host, port=options.port, access_log=False)


def chat(desk: Desk, options: argparse.Namespace) -> None:
    from desk.terminal import Terminal

    print_any_script()
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    with closing(asyncio.new_event_loop()) as loop:
        Terminal(desk, options.held, loop).run()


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
        print(f"This needs the package {error.name}: {INSTALL}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
