"""An MCP server for a small shop. agent.py is its client."""

from collections.abc import Mapping
from typing import Annotated, Any

from mcp.server import MCPServer
from pydantic import Field

server = MCPServer("shop")

PAID = {"A-7": 12_000, "A-8": 2_500}  # The amount that was paid for each order, in cents.


@server.tool()
def find_order(order_id: str) -> str:
    """Say how much the customer has paid for an order."""
    return f"{PAID[order_id]} cents are paid." if order_id in PAID else "There is no such order."


@server.tool()
def refund(order_id: str, cents: Annotated[int, Field(gt=0)]) -> str:
    """Pay money back to the customer."""
    if cents > PAID.get(order_id, 0):
        return "That is more than the customer has paid."
    PAID[order_id] -= cents
    return f"Refunded {cents} cents."


def is_large(arguments: Mapping[str, Any]) -> bool:
    return bool(arguments["cents"] > 5_000)


# `coach judge --tools` reads these three names.
SPECIALISTS = {"find_order": find_order}
ACTIONS = {"refund": refund}
NEEDS_APPROVAL = {"refund": is_large}

if __name__ == "__main__":
    server.run()
