"""The planner's proposal, put in a way that a learner can follow.

The planner steers to within a few units of points on its graph, which the learner cannot sense. So the label
keeps to the planner's route and takes it at a run, with the head following the legs unless there is an enemy.
"""

import math
from collections.abc import Sequence

from dca_nodes.angles import direction, flat_distance, turn_towards, wrap, yaw_to
from dca_nodes.messages import STAND, Action, Look, Medium, Move, Player, Proposal, Situation
from dca_nodes.navigation import Travel
from dca_nodes.navigation.router import Leg
from dca_nodes.navigation.steering import velocity_after
from dca_nodes.nodes.bpnn.actions import RUN_SPEED, TRAINED_BODY, TURN_RATE, enemy

STRIDE = 40.0
FLYING_SPEED = 200.0
WIDE_GAP, SAME_FLOOR, IN_LINE = 96.0, 20.0, 24.0
RUN_UP, TAKE_OFF = 45.0, 30.0
"""Distances short of where the planner would jump."""

_RISE_FOR = {Travel.WALK: 0, Travel.DROP: 0, Travel.CROUCH: -1, Travel.HOP: 1, Travel.JUMP: 1}


def label_of(seen: Situation, proposal: Proposal, legs: Sequence[Leg]) -> Action:
    """`legs` are the next few of the route, if the planner is following one."""
    me, move = seen.now.me, proposal.move or STAND
    look, trigger = proposal.look or Look(me.yaw), bool(proposal.trigger)
    max_turn = TURN_RATE * seen.now.period
    is_climbing = look.yaw == move.yaw and look.pitch
    if me.medium is Medium.WATER or is_climbing:  # Swimmers and climbers steer by eye.
        return Action(move, Look(turn_towards(me.yaw, look.yaw, max_turn), look.pitch), trigger)
    if me.on_ground:
        move = _leap(me, legs) or _stride(me, legs) or _without_leaning(me, move)
    elif math.hypot(*me.velocity[:2]) > FLYING_SPEED and me.velocity[2]:
        move = _without_leaning(me, move)
    else:
        move = _stride(me, legs) or move
    if not enemy(seen):
        look = Look(turn_towards(me.yaw, move.yaw if move.speed > 0.25 else me.yaw, max_turn))
    return Action(move, look, trigger)


def _leap(me: Player, legs: Sequence[Leg]) -> Move | None:
    """If the route is about to cross a gap, the move that takes it at full speed."""
    gaps = (it for it in legs if it.travel is Travel.JUMP and flat_distance(it.start, it.end) > WIDE_GAP)
    if (gap := next(gaps, None)) is None or abs(gap.start[2] - me.position[2]) > SAME_FLOOR:
        return None
    heading = yaw_to(gap.start, gap.end)
    dx, dy, _ = direction(heading)
    x, y = gap.start[0] - me.position[0], gap.start[1] - me.position[1]
    to_go, aside = x * dx + y * dy, abs(x * dy - y * dx)
    if aside > IN_LINE + max(0.0, to_go) / 2:
        return None
    if to_go < RUN_UP and me.velocity[0] * dx + me.velocity[1] * dy < RUN_SPEED / 3:
        return Move(wrap(heading + 180))
    return Move(yaw_to(me.position, gap.end), rise=int(to_go < TAKE_OFF))


def _stride(me: Player, legs: Sequence[Leg]) -> Move | None:
    """A run at the first point of the route that is a stride away, unless a lift or the like comes first."""
    rise = 0
    for leg in legs:
        is_gap = leg.travel is Travel.JUMP and flat_distance(leg.start, leg.end) > WIDE_GAP
        if is_gap or leg.travel not in _RISE_FOR:
            return None
        rise = rise or _RISE_FOR[leg.travel]
        if flat_distance(me.position, leg.end) > STRIDE:
            return Move(yaw_to(me.position, leg.end), rise=rise)
    return None


def _without_leaning(me: Player, move: Move) -> Move:
    """The way that the planner means to go. Its own move leans against its momentum."""
    if move.rise:
        return move
    velocity = velocity_after(TRAINED_BODY, me, move)
    return Move(yaw_to((0, 0), velocity), min(1.0, math.hypot(*velocity) / RUN_SPEED))
