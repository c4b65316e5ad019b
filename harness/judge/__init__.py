"""The judge: tests any supervisor from outside. docs/judge.md is its manual.

It is imported from an installed wheel, beside a user's own modules, so its imports are relative.
"""


class CannotJudge(ValueError):
    """The function, its tools, a request or a file is not in a form that the judge accepts."""
