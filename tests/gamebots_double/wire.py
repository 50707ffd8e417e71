"""The wire format as the mod writes and reads it, quirks and all."""


def text(value):
    if isinstance(value, float):
        return f"{value:.2f}"
    if isinstance(value, tuple | list):
        return ",".join(f"{part:.2f}" for part in value)
    return str(value)


def line(kind, /, **attributes):
    return " ".join([kind, *(f"{{{name} {text(value)}}}" for name, value in attributes.items())])


def rotator(pitch, yaw):
    """Pitch is reported in steps of 257."""
    return f"{(round(pitch) % 65536 >> 8) * 257},{round(yaw) % 65536},0"


class Order:
    """A command. What cannot be read is absent, and nobody is told."""

    def __init__(self, raw):
        self.raw = raw
        kind, _, rest = raw.partition(" ")
        self.kind, self.pairs = kind.upper(), []
        while len(self.pairs) < 32 and "{" in rest:
            name, _, rest = rest.partition("{")[2].partition(" ")
            value, _, rest = rest.partition("}")
            self.pairs.append((name, value))

    def get(self, name):
        return next((value for key, value in self.pairs if key.lower() == name.lower()), "")

    def flag(self, name):
        return self.get(name).lower() == "true"

    def number(self, name):
        return to_number(self.get(name))

    def vector(self, name):
        value = self.get(name)
        if not value:
            return None
        parts = value.split(" " if " " in value else ",")
        return tuple(to_number(part) for part in [*parts, "", ""][:3])


def to_number(value):
    """Only plain decimals count; anything else is 0."""
    return float(value) if value.removeprefix("-").replace(".", "", 1).isdecimal() else 0.0
