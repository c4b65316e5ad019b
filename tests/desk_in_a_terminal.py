"""Talks to the desk as a command."""

import re


def chat(course, *lines, options=(), flag="1"):
    typed = "\n".join(lines) + "\n"
    return course.python("-S", "-m", "desk", *options, stdin=typed, PRACTICE_SOLUTION=flag).stdout


def speakers(output):
    return re.findall(r"^(?!you)(\w+)> ", output, re.MULTILINE)
