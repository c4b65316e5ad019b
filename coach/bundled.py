"""The modules that the coach imports from its own copy of the course.

They never run a learner's code.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # mypy can't follow the path that supervisor_kata sets up when it is imported.
    from harness import failure, manifest, scenarios
    from harness.text import escape, escape_lines, print_any_script
else:
    from supervisor_kata.harness import failure, manifest, scenarios
    from supervisor_kata.harness.text import escape, escape_lines, print_any_script

__all__ = ["escape", "escape_lines", "failure", "manifest", "print_any_script", "scenarios"]
