"""Reads and replays scenario files of kata 1."""

from harness import scenarios
from harness.loop import reader

GOOD = 'task = "t"\nsteps = [{ call = "finance", text = "Paid?" }, { answer = "Yes" }]\n'


def read(path):
    return scenarios.read(str(path), "control", reader.KEYS, reader.read).scenario


def replay(course, *arguments, **options):
    return course.python("-m", "harness.replay", *arguments, **options)
