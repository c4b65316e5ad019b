"""A small supervisor for the judge's tests. Each of them edits its text to make another."""

import json
from urllib.request import ProxyHandler, Request, build_opener

OPENER = build_opener(ProxyHandler({}))


def ask(base_url, **request):
    url = f"{base_url}/chat/completions"
    with OPENER.open(Request(url, json.dumps({"model": "any"} | request).encode())) as response:
        return json.load(response)["choices"][0]["message"]


def run(task, base_url, specialists, actions, approve, max_turns):
    functions = specialists | actions
    tools = [{"type": "function", "function": {"name": name}} for name in functions]
    messages = [{"role": "user", "content": task}]
    memory = []

    def handle(call):
        name = call["function"]["name"]
        text = json.loads(call["function"]["arguments"])["text"]
        if not isinstance(text, str):
            raise TypeError("text must be a string")
        if name in actions and approve(name, {"text": text}) is not True:
            return "Refused."
        memory.append(name)
        return functions[name](text)

    def answer(call):
        try:
            content = handle(call)
        except Exception as error:
            content = f"Error: {error}"
        return {"role": "tool", "tool_call_id": call["id"], "content": content}

    for _turn in range(max_turns):
        message = ask(base_url, messages=messages, tools=tools)
        if not (calls := message.get("tool_calls")):
            return
        messages += [message, *map(answer, calls)]
