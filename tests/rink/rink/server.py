"""The game itself: a flat square, one gun, twenty frames a second, and JSON over UDP."""

import json
import math
import socket
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass

RATE, SPEED, HALF_WIDTH = 20, 200.0, 300.0
STARTS = ((-200, -200, 45), (200, 200, -135), (-200, 200, -45), (200, -200, 135))
DAMAGE, RELOAD_FRAMES, RESPAWN_FRAMES = 50, 10, 10


@dataclass
class Skater:
    id: int
    name: str
    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0
    vx: float = 0.0
    vy: float = 0.0
    health: int = 0
    kills: int = 0
    has_goal: bool = False
    idle_until: int = 0


def received(udp):
    with suppress(BlockingIOError, ConnectionRefusedError):
        while True:
            data, peer = udp.recvfrom(65536)
            yield json.loads(data), peer


class Server:
    def __init__(self, bind, port, lockstep):
        self._udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._udp.bind((bind, port))
        self._udp.setblocking(False)
        self.address = "{}:{}".format(*self._udp.getsockname())
        self.skaters, self._layout, self._episode, self._frame = {}, None, 0, 0
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._clock = threading.Thread(target=self._keep_time if not lockstep else None)
        self._clock.start()

    def close(self):
        self._closed.set()
        self._clock.join()
        self._udp.close()

    def load(self, layout):
        with self._lock:
            self._layout, self._episode, self._frame = layout, self._episode + 1, 0
            self.skaters = {peer: Skater(it.id, it.name) for peer, it in self.skaters.items()}

    def step(self):
        with self._lock:
            keys = {}
            for said, peer in received(self._udp):
                if "name" not in said:
                    keys[peer] = said
                elif peer not in self.skaters:
                    self.skaters[peer] = Skater(len(self.skaters), said["name"])
            for peer, skater in self.skaters.items():
                self._advance(skater, keys.get(peer))
            skaters = [asdict(it) for it in self.skaters.values()]
            frame = {"episode": self._episode, "time": self._frame / RATE, "layout": self._layout}
            for peer, skater in self.skaters.items():
                self._udp.sendto(json.dumps(frame | {"me": skater.id, "skaters": skaters}).encode(), peer)
            self._frame += bool(self.skaters)

    def _keep_time(self):
        while not self._closed.wait(1 / RATE):
            if self._layout:
                self.step()

    def _advance(self, me, keys):
        me.vx = me.vy = 0.0
        is_ready = self._frame >= me.idle_until
        if me.health <= 0:
            if is_ready:
                (me.x, me.y, me.yaw), me.health = STARTS[(me.id + self._frame) % len(STARTS)], 100
        elif keys:
            heading, speed = math.radians(keys["heading"]), SPEED * min(keys["speed"], 1)
            me.yaw, me.vx, me.vy = keys["yaw"], speed * math.cos(heading), speed * math.sin(heading)
            me.x = max(-HALF_WIDTH, min(me.x + me.vx / RATE, HALF_WIDTH))
            me.y = max(-HALF_WIDTH, min(me.y + me.vy / RATE, HALF_WIDTH))
            goal = self._layout["goal"]
            me.has_goal |= bool(goal) and math.dist((me.x, me.y), goal) < 32
            if keys["fire"] and is_ready:
                self._shoot(me)

    def _shoot(self, me):
        me.idle_until = self._frame + RELOAD_FRAMES
        for other in self.skaters.values():
            bearing = math.degrees(math.atan2(other.y - me.y, other.x - me.x)) - me.yaw
            if other is not me and other.health > 0 and abs(math.remainder(bearing, 360)) < 8:
                other.health -= DAMAGE
                if other.health <= 0:
                    me.kills, other.idle_until = me.kills + 1, self._frame + RESPAWN_FRAMES
