"""Makes a starter, a partly finished file or one TODO's answer from a kata's solution.py.

An answer is the code between `# BEGIN SOLUTION` and `# END SOLUTION`. It belongs to the last
`# TODO n` comment above it. In the starter, `raise NotImplementedError("TODO n")` replaces the
answer. If the answer has `# starter:` lines, those lines replace the answer instead.
"""

import re
import textwrap
from collections.abc import Mapping

ANSWER = re.compile(r"^( *)# BEGIN SOLUTION\n(.*?)^ *# END SOLUTION\n", re.MULTILINE | re.DOTALL)
STARTER_LINE = re.compile(r"^ *# starter: ?(.*)\n", re.MULTILINE)
TODO = re.compile(r"# TODO (\d+)")


def _number(answer: re.Match[str]) -> int:
    return int(TODO.findall(answer.string, 0, answer.start())[-1])


def answers(solution: str) -> dict[int, str]:
    return {
        _number(found): textwrap.dedent(STARTER_LINE.sub("", found[2]))
        for found in ANSWER.finditer(solution)
    }


def fill(solution: str, done: Mapping[int, str]) -> str:
    """The learner's file. The TODOs in `done` get that code, and the others stay unwritten."""

    def replace(found: re.Match[str]) -> str:
        number = _number(found)
        lines = STARTER_LINE.findall(found[2]) or [f'raise NotImplementedError("TODO {number}")']
        code = done.get(number, "\n".join(lines)).strip("\n")
        return textwrap.indent(code + "\n", found[1]) if code else ""

    return ANSWER.sub(replace, solution)


def starter(solution: str) -> str:
    return fill(solution, {})
