"""Talks to the desk as a command."""

import re


def chat(course, *lines, options=(), flag="1"):
    typed = "\n".join(lines) + "\n"
    return course.python("-S", "-m", "desk", *options, stdin=typed, PRACTICE_SOLUTION=flag).stdout


def speakers(output):
    return re.findall(r"^(?!you)(\w+)> ", output, re.MULTILINE)


def lines_with(output, *facts):
    return [line for line in output.splitlines() if all(fact in line for fact in facts)]


def outcomes(output):
    """What the desk said of each email that was answered: "sent" or "not sent"."""
    return re.findall(r"  \[.*?\b((?:not )?sent)\b", output)
