"""`breakpoint()` in a node with no terminal. A debugger there would read the end of its input, and quit."""

import logging
import os
import pdb
import sys

_log = logging.getLogger("cams")
passed: set[str] = set()
"""The places at which this process has met one."""


def pass_over_breakpoints(node: str) -> None:
    """A user who sets PYTHONBREAKPOINT has a debugger that needs no terminal, and keeps it."""

    def pass_over(*_: object, **__: object) -> None:
        caller = sys._getframe(1)
        if (place := f"{caller.f_code.co_filename}:{caller.f_lineno}") not in passed:
            passed.add(place)
            advice = f"to stop there, run `cams debug {node}` in a terminal"
            _log.warning("passed the breakpoint at %s, as this process has no terminal; %s", place, advice)

    pdb.set_trace = pass_over
    if not os.environ.get("PYTHONBREAKPOINT"):
        sys.breakpointhook = pass_over
