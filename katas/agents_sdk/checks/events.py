"""Who takes part in a run on the SDK, and the kinds of event that are recorded."""

CODE, SDK, MODEL, APPROVER = "your code", "SDK", "model", "approver"

STARTS, RESUMES, PAUSES = "starts", "resumes", "pauses at"  # Between the code and the SDK.
FAILS = "stops with"  # The SDK's runner raised.
GOES_ONLINE = "looks for a real model"
SHOWS = "shows"  # The model is asked for a turn. The event has the lines that are new to it.
FORGETS = "is no longer shown"
REQUESTS = "requests"
ASKS, ANSWERS = "asks about", "answers"
WORKS, REPLIES = "works on", "replies"  # An action's work is of the harness's kind ACTS.
CHANGES = "changes its argument"
IS_STOPPED = "is stopped"  # It would not have ended.


class Shown:
    """How the timeline shows a step, or any value that the learner's code passed as a step."""

    def __init__(self, step: object) -> None:
        self.kind, self.name, self.text = (
            getattr(step, part, None) for part in ("kind", "name", "text")
        )
        self.other = "" if self.kind else f"<{type(step).__name__}>"

    def __repr__(self) -> str:
        return self.other or " ".join(
            map(str, filter(None, (self.kind, self.name, repr(self.text))))
        )
