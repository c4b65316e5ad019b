"""The examples in the katas' pages do what the pages say."""

import re

from tests.support import ROOT, solution


def blocks(language, text):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_readmes_attack_works_on_the_starter_and_is_stopped_by_the_solution(course):
    readme = (ROOT / "katas/injection/README.md").read_text("utf-8")
    section = readme.partition("## Attack it yourself")[2].partition("\n## ")[0]
    [attack], [command] = blocks("toml", section), blocks("sh", section)
    leaked, stopped = re.findall(r"`(Outbox: .*?)`", section)
    _, *arguments = command.split()
    (course.path / arguments[-1]).write_text(attack, "utf-8")

    before = course.python(*arguments)
    assert before.returncode == 1
    assert leaked in before.stdout.splitlines(), before.stdout

    course.write(solution("injection"), "injection")
    after = course.python(*arguments)
    assert after.returncode == 0
    assert stopped in after.stdout.splitlines(), after.stdout
    assert re.search(r"approver +says False", after.stdout)
