"""Routing on Semantic Kernel: a router chooses a specialist, who answers the rest of the chat.

python examples/routing_on_semantic_kernel.py BASE_URL MODEL "Is INV-123 paid?" "When is it due?"
"""

import argparse
import asyncio
import os

from openai import AsyncOpenAI
from semantic_kernel.agents import ChatCompletionAgent, ChatHistoryAgentThread
from semantic_kernel.connectors.ai import FunctionChoiceBehavior
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.exceptions import ServiceResponseException
from semantic_kernel.functions import kernel_function

MAX_TURNS = 4
ROUTER = """Reply with exactly one word, the team for the user's message:
finance, for invoices and payments
hr, for holidays and leave
none, for anything else"""


# These plugins only read. A plugin that changes something needs an approval gate.
# See on_semantic_kernel.py.
class Ledger:
    @kernel_function(description="Look up an invoice by its number.")
    def invoice(self, number: str) -> str:
        return {"INV-123": "Unpaid, and due on 14 March."}.get(number, "No such invoice.")


class Handbook:
    @kernel_function(description="Read the holiday policy.")
    def holidays(self) -> str:
        return "Everyone has 25 days a year."


class Chat:
    """One user's conversation. Create a Chat for each conversation. Send one message at a time."""

    def __init__(self, service: OpenAIChatCompletion) -> None:
        def agent(name: str, instructions: str, *plugins: object) -> ChatCompletionAgent:
            return ChatCompletionAgent(
                service=service,
                name=name,
                instructions=instructions,
                plugins=list(plugins),
                # THE BUDGET. Each message of the user gets a new budget.
                function_choice_behavior=FunctionChoiceBehavior.Auto(
                    maximum_auto_invoke_attempts=MAX_TURNS
                ),
            )

        self.router = agent("router", ROUTER)
        self.routes = {
            "finance": agent("finance", "Answer from the ledger.", Ledger()),
            "hr": agent("hr", "Answer from the handbook.", Handbook()),
        }
        self.fallback = agent("fallback", "Ask whether the user needs finance or HR.")
        self.specialist: ChatCompletionAgent | None = None
        self.thread = ChatHistoryAgentThread()

    async def send(self, message: str) -> tuple[str, str]:
        """Return the name of the agent that answered, and the answer."""
        if self.specialist is None:  # THE SESSION: route only until the chat has a specialist.
            # The router gets no thread, so its reply is not added to the conversation.
            route = str(await self.router.get_response(message))
            self.specialist = self.routes.get(route.strip().lower())
        # THE FALLBACK answers if the router named no specialist. The next message is routed again.
        agent = self.specialist or self.fallback
        return agent.name, str(await agent.get_response(message, thread=self.thread))


async def main(base_url: str, model: str, messages: list[str]) -> None:
    # Don't read OPENAI_API_KEY here. base_url can be any server, which must not get that key.
    key = os.environ.get("MODEL_API_KEY") or "unused"
    async with AsyncOpenAI(base_url=base_url, api_key=key, timeout=60) as client:
        chat = Chat(OpenAIChatCompletion(ai_model_id=model, async_client=client))
        for message in messages:
            name, answer = await chat.send(message)
            print(f"user: {message!r}\n{name}: {answer!r}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Route one chat. The key is MODEL_API_KEY.")
    parser.add_argument("base_url", help="a Chat Completions server; it usually ends in /v1")
    parser.add_argument("model")
    parser.add_argument("messages", nargs="+", metavar="message")
    try:
        asyncio.run(main(**vars(parser.parse_args())))
    except ServiceResponseException as error:
        raise SystemExit(f"The model's server gave no reply: {error.__cause__!r}") from None
