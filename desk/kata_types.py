"""The names that the desk uses from each kata. Only the type checker imports this module.

The desk loads each kata at run time, from the learner's file or from the solution. These classes
describe the loaded modules. They take their types from the learner's files, so that no signature
is written twice.
"""

import supervisor
from katas.approvals import approvals
from katas.context import context
from katas.endpoint import endpoint
from katas.evaluation import evaluation
from katas.failures import failures
from katas.routing import routing
from katas.sessions import sessions
from katas.teamwork import teamwork


class Control:
    Step: type[supervisor.Step]
    run_supervisor = staticmethod(supervisor.run_supervisor)


class Routing:
    ROUTES = routing.ROUTES
    RULES = routing.RULES
    Route: type[routing.Route]
    decide = staticmethod(routing.decide)
    route_by_model = staticmethod(routing.route_by_model)


class Evaluation:
    delegation_metrics = staticmethod(evaluation.delegation_metrics)


class Sessions:
    HUMAN: str
    Chats: type[sessions.Chats]
    HandOff: type[sessions.HandOff]
    Reply: type[sessions.Reply]
    ChatError: type[sessions.ChatError]
    EndedChat: type[sessions.ChatError]
    UnknownChat: type[sessions.ChatError]


class Context:
    Policy: type[context.Policy]
    State: type[context.State]
    brief = staticmethod(context.brief)
    render = staticmethod(context.render)
    scrub = staticmethod(context.scrub)
    update = staticmethod(context.update)


class Failures:
    Breaker: type[failures.Breaker]
    validated = staticmethod(failures.validated)
    with_fallback = staticmethod(failures.with_fallback)
    with_retry = staticmethod(failures.with_retry)
    with_timeout = staticmethod(failures.with_timeout)


class Teamwork:
    in_parallel = staticmethod(teamwork.in_parallel)
    turn_budget = staticmethod(teamwork.turn_budget)


class Approvals:
    Supervisor: type[approvals.Supervisor]


class Endpoint:
    Endpoint: type[endpoint.Endpoint]
    forward = staticmethod(endpoint.forward)
    handle_task = staticmethod(endpoint.handle_task)
