"""How much the nodes log, and where that goes in a program that has not set up `logging` itself."""

import logging
import os
import sys

from cams._errors import SocietyError, unknown

VARIABLE = "CAMS_LOG"
LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "warning": logging.WARNING, "error": logging.ERROR}


def checked_level(name: str) -> str:
    if (level := name.strip().lower()) not in LEVELS:
        raise SocietyError(unknown("log level", name, LEVELS))
    return level


def parse_levels(text: str) -> dict[str, str]:
    """The level of each node in a text such as `warning,planner=debug`. The name "" stands for the others."""
    parts = [part.rpartition("=") for part in text.split(",") if part.strip()]
    return {node.strip(): checked_level(level) for node, _, level in parts}


def chosen_levels() -> dict[str, str]:
    try:
        return parse_levels(os.environ.get(VARIABLE, ""))
    except SocietyError as error:
        raise SocietyError(f"{VARIABLE}: {error}") from None


def level_of(node: str, levels: dict[str, str]) -> str:
    """Empty if none is chosen."""
    return levels.get(node) or levels.get("", "")


def choose_log_levels(text: str | None) -> None:
    """Do as `--log` says, for the societies of this process and of those that it starts."""
    if text is not None:
        parse_levels(text)
        os.environ[VARIABLE] = text


def node_logger(node: str) -> logging.Logger:
    return logging.getLogger(f"cams.{node}")


def set_level(node: str, level: str) -> None:
    node_logger(node).setLevel(LEVELS.get(level, logging.NOTSET))


def local_logger(society: str, node: str) -> logging.Logger:
    """The logger of a node in the caller's process. Its set-up of `logging` holds, but for `CAMS_LOG`."""
    above = node_logger(node)
    has_level = above.level or logging.getLogger("cams").level or logging.root.level != logging.WARNING
    default = logging.NOTSET if has_level or above.hasHandlers() else logging.INFO
    logger = above.getChild(society)
    logger.setLevel(LEVELS.get(level_of(node, chosen_levels()), default))
    if not any(isinstance(each, _Fallback) for each in logger.handlers):
        logger.addHandler(_Fallback(society, node))
    return logger


class _Fallback(logging.Handler):
    """Writes to standard error, as it is at that moment, unless another handler will take the record."""

    def __init__(self, society: str, node: str) -> None:
        super().__init__()
        self._label, self._above = f"{society}/{node}", node_logger(node)

    def emit(self, record: logging.LogRecord) -> None:
        if not self._above.hasHandlers():
            try:
                sys.stderr.write(f"{self._label}: {self.format(record)}\n")
            except Exception:
                self.handleError(record)
