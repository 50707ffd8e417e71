"""Between Unreal's space and the neutral one.

Unreal's axes are left-handed, so y and yaw change sign, and it has 65536 steps to a turn. Its body has a
radius of 25 and is 88 tall; at our scale that is 16 and 56, like the neutral body. Heights are shifted so
that the centre of that body is 24 above its feet.
"""

from dca_nodes.angles import wrap
from dca_nodes.games.ut2004.protocol.records import Triple
from dca_nodes.messages import Physique, Vector

SCALE = 0.64
RADIUS, HALF_HEIGHT, CROUCHED_HALF_HEIGHT = 25.0, 44.0, 29.0
RUN_SPEED, JUMP_SPEED, GRAVITY = 440.0, 340.0, 950.0
EYE_HEIGHT = 38 * SCALE
"""In neutral units, unlike the figures above."""

PHYSIQUE = Physique(
    eyes=EYE_HEIGHT,
    step=35 * SCALE,
    speed=RUN_SPEED * SCALE,
    jump_speed=JUMP_SPEED * SCALE,
    gravity=GRAVITY * SCALE,
    coasting=0.0,  # the server does the braking
)

_SHIFT = 24 - HALF_HEIGHT * SCALE
_STEPS_PER_DEGREE = 65536 / 360


def to_vector(unreal: Triple) -> Vector:
    x, y, z = unreal
    return x * SCALE, 0.0 - y * SCALE, z * SCALE


def to_position(location: Triple) -> Vector:
    x, y, z = to_vector(location)
    return x, y, z + _SHIFT


def to_location(position: Vector) -> Triple:
    x, y, z = position
    return x / SCALE, 0.0 - y / SCALE, (z - _SHIFT) / SCALE


def to_angles(rotation: Triple) -> tuple[float, float]:
    """The yaw and the pitch."""
    return wrap(-rotation[1] / _STEPS_PER_DEGREE), wrap(rotation[0] / _STEPS_PER_DEGREE)


def to_rotation(yaw: float, pitch: float = 0.0) -> tuple[int, int, int]:
    return round(pitch * _STEPS_PER_DEGREE) % 65536, round(-yaw * _STEPS_PER_DEGREE) % 65536, 0
