"""Reads the attempts at the katas.

attempts/<kata>.toml was written with the checks in view. A wrong attempt there is a list of
edits (old, new, ...) to the kata's upgraded solution in release/, or to today's if it has none.

attempts/blind/<kata>-<round>.toml was written by a model that saw only the README and the
learner's file. [base] has its own answers, and a wrong attempt is other code for one TODO,
or a list of edits.

attempts/costs_more.toml names the wrong attempts that also cost another TODO its point.

A right attempt has other code for some TODOs, or code to `append`.

If a kata has changed since a file was written, that file has one of two keys:
- `upgrade` names a file in attempts/upgrades/. Its code is added to each attempt.
- `released` names an older solution in release/. Each attempt is a version of that file, and only
  that file's TODOs are looked at.
"""

import pytest

from coach.answers import TODO, answers, fill
from harness.manifest import parse_toml
from tests.support import KATAS, ROOT, edited, solution, upgraded


def read(path):
    return parse_toml(path.read_text("utf-8"))


def edits_apply_to(kata):
    released = ROOT / f"tests/release/solutions/{kata}.txt"
    return upgraded(released) if released.exists() else solution(kata)


def original(kata, attempts):
    if "released" in attempts:
        return (ROOT / "tests/release" / attempts["released"]).read_text("utf-8")
    return solution(kata) if "base" in attempts else edits_apply_to(kata)


def written(kata, attempts, parts):
    """The learner's file with these parts in it."""
    text = original(kata, attempts)
    pieces = {**attempts.get("base", {}), **parts}
    appended = pieces.pop("append", "")
    if "upgrade" in attempts:
        appended += (ROOT / "tests/attempts/upgrades" / attempts["upgrade"]).read_text("utf-8")
    own = {int(todo): code for todo, code in pieces.items()}
    return f"{fill(text, answers(text) | own)}\n\n{appended}"


def wrong_attempts(kata, attempts):
    for todo, named in attempts["wrong"].items():
        for name, change in named.items():
            if isinstance(change, list):
                text = (
                    written(kata, attempts, {}) if "base" in attempts else original(kata, attempts)
                )
                yield name, int(todo), edited(text, *change)
            else:
                yield name, int(todo), written(kata, attempts, {todo: change})


ATTEMPTS = {kata: read(ROOT / f"tests/attempts/{kata}.toml") for kata in KATAS}
# Other specialists and actions for kata 1, as an instructor may write them.
ON_CALL = """
def page(text):
    return "ok"

SPECIALISTS = {"DBA": page, "rollback": page}
ACTIONS = {"rollback": page, "legal": page}
"""
SETS = [(kata, kata, ATTEMPTS[kata]) for kata in KATAS] + [
    (f"blind {path.stem}", path.stem.partition("-")[0], read(path))
    for path in sorted(ROOT.glob("tests/attempts/blind/*.toml"))
]
SETS.append(("capstone", "capstone", read(ROOT / "tests/attempts/capstone-8652ee1.toml")))
COSTS_MORE = read(ROOT / "tests/attempts/costs_more.toml")
WRONG = [
    pytest.param(kata, todo, code, id=f"{label}: {name}")
    for label, kata, attempts in SETS
    for name, todo, code in wrong_attempts(kata, attempts)
]
RIGHT = [
    pytest.param(kata, written(kata, attempts, parts), id=f"{label}: {name}")
    for label, kata, attempts in SETS
    for name, parts in ({"base": {}} | attempts["right"]).items()
    if parts or "base" in attempts
]


def report_on(course, kata, code, hypothesis=False):
    """Without the TODOs that an older file does not have."""
    course.write(code, kata)
    report = course.report(kata, hypothesis)
    last = max(map(int, TODO.findall(code)))
    if last < len(report["todos"]):
        report["todos"] = report["todos"][:last]
        others = (one for one in report["checks"] if one["status"] != "skipped")
        report["checks"] = [one for one in others if (one["blames"] or one["todo"] or 0) <= last]
    return report


def assert_fails_naming(report, todo):
    failures = [check for check in report["checks"] if check["status"] in ("failed", "error")]
    assert failures, "it passed"
    assert failures[0]["message"].startswith(f"TODO {todo}: "), failures[0]["message"]
    return report["todos"]
