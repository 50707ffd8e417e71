"""From an exception in a node to what its user is shown."""

import traceback

from cams._errors import CamsError, Fatal, SocietyError
from cams._society.loading import CodeMissing, library_advice
from cams._wire.control import Fault


def fault_from(error: BaseException) -> Fault:
    is_missing = _is_file_missing(error)
    if isinstance(error, Fatal):
        return Fault(str(error), "fatal")
    if isinstance(error, CamsError):
        return Fault(str(error), "input" if isinstance(error, SocietyError) else "failure", is_missing)
    frames = error.__traceback__
    while frames and frames.tb_next and frames.tb_frame.f_globals.get("__name__", "").startswith("cams._"):
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
    return Fault(f"{text}; {advice}" if (advice := library_advice(error)) else text, "failure", is_missing)


def _is_file_missing(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, CodeMissing | FileNotFoundError):
        error = error.__context__
    return error is not None
