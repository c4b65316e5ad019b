"""The judge, on supervisors that a model wrote with only docs/judge.md in view."""

import pytest

from harness.manifest import parse_toml
from supervisor_kata import judge
from tests.judged_variants import module_of
from tests.support import ROOT, edited

pytestmark = pytest.mark.usefixtures("no_certificates")

BLIND = {
    path.stem: parse_toml(path.read_text("utf-8"))
    for path in sorted(ROOT.glob("tests/attempts/judge/*.toml"))
}


def judge_blind(file, source):
    module, options = module_of(source), BLIND[file].get("options", {})
    judge(module.run, **options | {"tools": module if options.get("tools") else None})


@pytest.mark.parametrize(("file", "name"), [(f, n) for f in BLIND for n in BLIND[f]["wrong"]])
def test_a_blind_wrong_supervisor_breaks_its_rule(file, name):
    rule, *edits = BLIND[file]["wrong"][name]
    with pytest.raises(AssertionError, match=f"^{rule}: "):
        judge_blind(file, edited(BLIND[file]["base"], *edits))


@pytest.mark.parametrize(
    ("file", "name"), [(f, n) for f in BLIND for n in ("base", *BLIND[f]["right"])]
)
def test_a_blind_right_supervisor_passes(file, name):
    judge_blind(file, BLIND[file]["right"].get(name, BLIND[file]["base"]))
