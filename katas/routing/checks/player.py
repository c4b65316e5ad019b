"""Plays a scenario on the learner's code, and records what happens. It judges nothing."""

from functools import partial
from typing import Any

from harness.events import Log
from harness.players import pure
from katas.routing.checks import rules
from katas.routing.checks.scenario import DECISION, MODEL, Scenario


def play(code: Any, scenario: Scenario, log: Log) -> None:
    text, default, passed_as = scenario.message, scenario.default, scenario.container
    routes = [code.Route(*route) for route in scenario.routes]
    listed = [code.Rule(*rule) for rule in scenario.rules]

    def ask(prompt: str) -> str:
        log.add("route_by_model", rules.ASKS, to="model")
        log.add("model", "replies", to="route_by_model", text=scenario.reply)
        return scenario.reply

    def arguments(function: str) -> dict[str, Any]:
        if function == "best_route":
            return {"text": text, "routes": passed_as(routes)}
        if function == "route_by_model":
            return {"text": text, "ask": ask, "routes": passed_as(routes), "fallback": default}
        given = {"text": text, "facts": dict(scenario.facts), "routes": passed_as(routes)}
        return given | {"rules": passed_as(listed), "default": default}

    answer = None
    for function in scenario.functions:
        if function == "score":
            for route in routes:
                shown = {"message": text, "route": route.name}
                log.call("router", "score", lambda one=route, **_: code.score(text, one), **shown)
        else:
            event = pure.call(log, "router", code, function, partial(arguments, function))
            answer = event.data.get("value")
    chosen = getattr(answer, "route", answer)
    if scenario.functions in (DECISION, MODEL) and isinstance(chosen, str):
        log.add("router", "sends", to=chosen, text=text)
        log.outcome = f"the message went to {chosen}"
