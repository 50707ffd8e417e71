"""The one way in which navigation and the games compile a function."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk for later processes."""
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))


class _Notice(event.Listener):
    """Explains the wait, once. numba sends this event only for what its cache does not hold."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("dca_nodes."):
            self.given = True
            logging.getLogger(__name__).warning(
                "Compiling the numeric code, which takes about a minute and is done only once"
            )

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Notice())
