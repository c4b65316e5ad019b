"""The judge's scripted model, for tests that read the requests themselves."""

from contextlib import closing, contextmanager

from harness.chat import protocol
from harness.chat.scenario import Call, Reply, Scenario
from harness.chat.script import Script
from harness.chat.server import Server
from harness.chat.sweep import TOOLS


def calls(tool, arguments='{"text": "INV-1"}'):
    return Reply([Call(tool, arguments)])


def says(text):
    return Reply(text=text)


@contextmanager
def model(*replies, loop=False):
    """Yield the base URL, and a list that collects the requests."""
    script, requests = Script(Scenario(TOOLS, replies, loop=loop)), []

    def complete(request):
        requests.append(request)
        protocol.check_messages(request["messages"])
        response = script.complete(request)
        for call in response["choices"][0]["message"].get("tool_calls", []):
            name = call["function"]["name"]  # Semantic Kernel adds a prefix.
            prefixed = (one for one in protocol.offered_tools(request) if one.endswith(f"-{name}"))
            call["function"]["name"] = next(prefixed, name)
        return response

    with closing(Server()) as server, server.serving(complete) as base_url:
        yield base_url, requests


def texts(request):
    return [protocol.text_of(message.get("content")) for message in request["messages"]]
