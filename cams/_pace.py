"""How often a timer fires."""

import math
from typing import Any, NamedTuple

from cams._errors import SocietyError, unknown


class Pace(NamedTuple):
    value: float | str
    """A number, or the name of the setting that holds it."""
    is_rate: bool
    """Whether it is in calls a second, and not in seconds."""

    def period(self, config: Any) -> float:
        """Raises `SocietyError`, beginning with the setting's name, if that will not do."""
        number: Any = self.value
        if isinstance(name := self.value, str):
            if not hasattr(config, name):
                problem = unknown("setting", name, config.__struct_fields__)
                raise SocietyError(f"{name}: a timer names the {problem}")
            number = getattr(config, name)
            if isinstance(number, bool) or not (isinstance(number, int | float) and 0 < number < math.inf):
                unit = "calls a second" if self.is_rate else "seconds"
                raise SocietyError(f"{name}: {number!r:.80} will not do for a timer; give {unit} above zero")
        return float(1 / number if self.is_rate else number)


def pace_of(seconds: object, rate: object) -> Pace:
    """Check the arguments of `every`."""
    if seconds is not None and rate is not None:
        raise ValueError("cams.every takes a period or a rate, and not both")
    value = seconds if rate is None else rate
    if isinstance(value, str) and value.isidentifier():
        return Pace(value, rate is not None)
    if isinstance(value, int | float) and value > 0 and (rate is None or value < math.inf):
        return Pace(value, rate is not None)
    usage = 'as in @cams.every(0.1), or the name of a setting, as in @cams.every(rate="hertz")'
    raise ValueError(f"cams.every takes a period above zero, {usage}, not {value!r}")
