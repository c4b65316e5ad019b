"""A supervisor on Semantic Kernel:  coach judge examples/on_semantic_kernel.py:run"""

import json
from collections.abc import Awaitable, Callable

from openai import AsyncOpenAI
from semantic_kernel import Kernel
from semantic_kernel.agents import ChatCompletionAgent
from semantic_kernel.connectors.ai import FunctionChoiceBehavior
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.filters import AutoFunctionInvocationContext, FilterTypes
from semantic_kernel.functions import FunctionResult, kernel_function

Tools = dict[str, Callable[[str], str]]
Approver = Callable[[str, object], object]
Next = Callable[[AutoFunctionInvocationContext], Awaitable[None]]


async def run(
    task: str, base_url: str, specialists: Tools, actions: Tools, approve: Approver, max_turns: int
) -> str:
    kernel = Kernel()
    kernel.add_functions("desk", [kernel_function(f) for f in (specialists | actions).values()])

    @kernel.filter(FilterTypes.AUTO_FUNCTION_INVOCATION)
    async def gate(context: AutoFunctionInvocationContext, next: Next) -> None:
        name, call = context.function.name, context.function_call_content
        # Check the model's original JSON. The kernel repairs wrong quotes, and it would convert
        # null to the string "None".
        arguments = json.loads(str(call and call.arguments))
        if not isinstance(arguments["text"], str):
            raise TypeError("text must be a string")
        # THE GATE: the function runs only if the filter calls next().
        if name not in actions or approve(name, arguments) is True:
            await next(context)
        else:
            refusal = FunctionResult(function=context.function.metadata, value="Refused.")
            context.function_result = refusal

    async with AsyncOpenAI(base_url=base_url, api_key="unused") as client:
        agent = ChatCompletionAgent(
            service=OpenAIChatCompletion(ai_model_id="any", async_client=client),
            kernel=kernel,
            name="supervisor",
            instructions="Ask the specialists, act if you must, and then answer.",
            # THE BUDGET. When it is used up, the agent asks for a final answer, in one more
            # request that offers no tools.
            function_choice_behavior=FunctionChoiceBehavior.Auto(
                maximum_auto_invoke_attempts=max_turns
            ),
        )
        return str(await agent.get_response(task))
