"""The effector for UT2004: turns a neutral action into orders.

Each tick restates every order, since a death or the body's dead-man stop may have cancelled the last ones.
Shots go to a point along the mind's own look, never to a player's id, which would make the server aim.
"""

import math

import cams
from dca_nodes.angles import ahead_of, flat_distance, wrap, yaw_to
from dca_nodes.games.effector import MAX_PITCH, AimingEffector, endangers_a_friend
from dca_nodes.games.ut2004.catalogue import REDRAW_SECONDS
from dca_nodes.games.ut2004.messages import Orders
from dca_nodes.games.ut2004.protocol.commands import Command, command
from dca_nodes.games.ut2004.protocol.records import Triple
from dca_nodes.games.ut2004.units import RUN_SPEED, SCALE, to_location, to_rotation
from dca_nodes.messages import Action, Look, Medium, Percept

RUN_AHEAD_PERIODS = 4
"""The bot halts where a MOVE ends, so a run aims beyond where the next order will find it."""
SHORTEST_STRIDE = 20.0
"""The server counts any nearer point as reached."""
FAR, AIM_CONE = 1024.0, 15.0
SINGLE_JUMP_HEIGHT, SINGLE_JUMP_LENGTH = 56.0, 200.0


class Effector(AimingEffector):
    redraw_seconds = REDRAW_SECONDS

    @cams.on(Action)
    def perform(self, action: Action) -> Orders | None:
        now = self._now
        if now is None:
            return None
        if (look := self._look(action, now.me)) is None:
            return Orders((command("STOP"), command("STOPSHOOT")))
        if not now.me.alive:
            return Orders(())  # The server respawns the bot, and RESPAWN would kill it if it already has.
        look = Look(look.yaw, min(max(look.pitch, -MAX_PITCH), MAX_PITCH))
        aim = _aim(now, look)
        fires = action.trigger and not endangers_a_friend(now, look)
        trigger = command("SHOOT", Location=aim) if fires else command("STOPSHOOT")
        commands = (*_movement(now, action, look, aim), *_posture(now, action), trigger)
        return Orders(commands, self._slot_to_draw(action.weapon, now))


def _aim(now: Percept, look: Look) -> Triple:
    """The point looked at. The server lobs some shots to it, so it is as far as an enemy in the sights."""
    eye = now.me.eye
    distances = (
        math.dist(eye, thing.position)
        for thing in now.enemies
        if abs(wrap(yaw_to(eye, thing.position) - look.yaw)) < AIM_CONE
    )
    return to_location(ahead_of(eye, max(next(distances, FAR), 4 * SHORTEST_STRIDE), look.yaw, look.pitch))


def _movement(now: Percept, action: Action, look: Look, aim: Triple) -> list[Command]:
    """MOVE knows only full speed, so a slower move is a shorter one."""
    move, me = action.move, now.me
    stride = RUN_SPEED * SCALE * now.period
    climb = move.rise if me.medium is Medium.WATER else 0
    distance = stride * (RUN_AHEAD_PERIODS if move.speed > 0.9 else move.speed)
    if distance < SHORTEST_STRIDE / 4 and not climb:
        return [command("STOP"), command("TURNTO", Rotation=to_rotation(look.yaw, look.pitch))]
    pitch = climb * (45 if move.speed > 0 else 90)
    target = to_location(ahead_of(me.position, max(distance, SHORTEST_STRIDE), move.yaw, pitch))
    return [command("MOVE", FirstLocation=target, FocusLocation=aim)]


def _posture(now: Percept, action: Action) -> list[Command]:
    me, rise = now.me, action.move.rise
    commands = []
    if (crouch := rise < 0 and me.medium is not Medium.WATER) != me.crouched:
        commands.append(command("SETCROUCH", Crouch=crouch))
    if rise > 0 and me.on_ground:
        landing = action.move.landing or me.position
        is_high = landing[2] - me.position[2] > SINGLE_JUMP_HEIGHT
        is_long = flat_distance(landing, me.position) > SINGLE_JUMP_LENGTH
        commands.append(command("JUMP", DoubleJump=is_high or is_long, Delay=0.35))
    return commands
