"""How an OpenArena player is built, and how it moves."""

from dca_nodes.messages import Physique

PHYSIQUE = Physique(
    radius=15.0,
    crouched_head=16.0,
    eyes=26.0,
    hop=60.0,  # a jump of 45, and a step at its top
    speed=320.0,
    safe_fall=250.0,
    coasting=0.7,
    period=0.05,
    grip=0.5,
    gravity_lead=0.5,
    steps_while_rising=False,
    fall_damage=5.0,
)
