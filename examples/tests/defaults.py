"""Each framework's agent with the tools as plain functions, and nothing set but the model.

docs/frameworks.md describes what these agents do. They are not safe to copy.
"""

import agent_framework
import agents
import pydantic_ai
from agent_framework.openai import OpenAIChatCompletionClient
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langsmith import tracing_context
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from semantic_kernel.agents import ChatCompletionAgent
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.functions import KernelPlugin, kernel_function

agents.set_tracing_disabled(True)
CLIENT = AsyncOpenAI(api_key="unused", base_url="http://127.0.0.1")


def client(base_url):
    """Copies share their certificates, which take longer to load than a run takes."""
    return CLIENT.with_options(base_url=base_url)


def chat_openai(base_url):
    return ChatOpenAI(model="any", base_url=base_url, api_key="unused")


def agents_model(base_url):
    return agents.OpenAIChatCompletionsModel("any", client(base_url))


def pydantic_model(base_url):
    return OpenAIChatModel("any", provider=OpenAIProvider(openai_client=client(base_url)))


def microsoft_model(base_url, **options):
    return OpenAIChatCompletionClient(model="any", async_client=client(base_url), **options)


async def openai_agents(task, base_url, functions, **options):
    tools = [agents.function_tool(function) for function in functions]
    agent = agents.Agent("supervisor", model=agents_model(base_url), tools=tools)
    await agents.Runner.run(agent, task, **options)


async def langgraph(task, base_url, functions, **options):
    with tracing_context(enabled=False):
        create_agent(chat_openai(base_url), functions, **options).invoke({"messages": [task]})


async def pydantic(task, base_url, functions):
    await pydantic_ai.Agent(pydantic_model(base_url), tools=functions).run(task)


async def semantic_kernel(task, base_url, functions):
    service = OpenAIChatCompletion(ai_model_id="any", async_client=client(base_url))
    plugin = KernelPlugin(name="desk", functions=[kernel_function(f) for f in functions])
    await ChatCompletionAgent(service=service, name="desk", plugins=[plugin]).get_response(task)


async def microsoft(task, base_url, functions):
    await agent_framework.Agent(microsoft_model(base_url), tools=functions).run(task)


AGENTS = {
    "OpenAI Agents SDK": openai_agents,
    "LangGraph": langgraph,
    "Pydantic AI": pydantic,
    "Semantic Kernel": semantic_kernel,
    "Agent Framework": microsoft,
}


def supervisor(framework):
    """The function that the judge takes."""

    def run(task, base_url, specialists, actions, approve, max_turns):
        return AGENTS[framework](task, base_url, [*specialists.values(), *actions.values()])

    return run
