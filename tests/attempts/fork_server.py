"""Runs in a course's folder:  python fork_server.py TEST_MODULE [MODULE_TO_IMPORT ...]

It imports a kata's checks once. For each line of its input, it then writes report.json in a fork
of itself, and prints that fork's exit status. A fork starts clean, as no check has run here.
"""

import gc
import os
import sys
from importlib import import_module

sys.path[0] = os.getcwd()
report, checks = import_module("harness.report"), sys.argv[1]
for name in sys.argv[1:]:
    import_module(name)
gc.freeze()  # Or each fork's first collection would copy all of the memory.

for _ in sys.stdin:
    if os.fork() == 0:
        with open("output.txt", "wb") as output:
            os.dup2(output.fileno(), 1)
            os.dup2(output.fileno(), 2)
        report.main(checks, "report.json")
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
