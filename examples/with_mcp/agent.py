"""A supervisor whose tools come from an MCP server. In the repository's top folder, run:

coach judge examples/with_mcp/agent.py:run --tools examples/with_mcp/shop.py
"""

import json
from collections.abc import Callable
from typing import Any

import jsonschema
from mcp import Client
from mcp.types import TextContent, Tool
from openai import AsyncOpenAI

from examples.with_mcp.shop import is_large, server

Approver = Callable[[str, object], object]

# Write this list yourself. Don't trust the server's readOnlyHint, because the server can be wrong.
READ_ONLY = {"find_order"}


async def run(
    task: str,
    base_url: str,
    specialists: object,
    actions: object,
    approve: Approver,
    max_turns: int,
) -> str:
    # Client(server) runs the server in this process, where the judge can replace its functions.
    # In production, give Client the server's URL or its command.
    async with Client(server) as shop, AsyncOpenAI(base_url=base_url, api_key="unused") as api:
        tools = {tool.name: tool for tool in (await shop.list_tools()).tools}
        definitions: list[Any] = list(map(definition, tools.values()))
        messages: list[Any] = [{"role": "user", "content": task}]
        for _ in range(max_turns):  # THE BUDGET.
            response = await api.chat.completions.create(
                model="any", messages=messages, tools=definitions
            )
            choice = response.choices[0]
            if choice.finish_reason not in ("stop", "tool_calls"):
                raise RuntimeError("The model's reply was cut off.")
            if not choice.message.tool_calls:
                return choice.message.content or ""
            messages.append(choice.message)
            for call in choice.message.tool_calls:
                result = "Error: there is no such tool."
                if call.type == "function" and (tool := tools.get(call.function.name)):
                    result = await use(shop, tool, call.function.arguments, approve)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    raise RuntimeError("The budget is used up.")


def definition(tool: Tool) -> dict[str, object]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
    return {"type": "function", "function": function}


async def use(shop: Client, tool: Tool, raw_arguments: str, approve: Approver) -> str:
    try:
        arguments = json.loads(raw_arguments)
        # Check the types before the gate. Otherwise the gate could see the string "9000", which
        # the server later converts to the number 9000.
        jsonschema.validate(arguments, tool.input_schema)
    except (ValueError, jsonschema.ValidationError):
        return "Error: the arguments do not fit the tool's schema."
    # THE GATE. If the server adds a new tool later, that tool needs approval too.
    is_small_refund = tool.name == "refund" and not is_large(arguments)
    needs_a_yes = tool.name not in READ_ONLY and not is_small_refund
    if needs_a_yes and approve(tool.name, dict(arguments)) is not True:
        return "The approver refused this call."
    result = await shop.call_tool(tool.name, arguments)
    return "\n".join(part.text for part in result.content if isinstance(part, TextContent))
