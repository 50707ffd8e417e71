"""The double's match: bodies that keep their last orders, and weapons that each suit one range."""

import itertools
import math
import random
from dataclasses import dataclass, field

from tests.gamebots_double import arena
from tests.gamebots_double.arena import HALF_HEIGHT, RADIUS, STEP, trace
from tests.gamebots_double.wire import line

TICK = 0.05
TURN = 65536
SPEED, JUMP_SPEED, GRAVITY = 440, 340, 950
NEAR, FAR = 310, 940
FIRE_SECONDS, DRAW_SECONDS, ITEM_SECONDS = 0.4, 0.3, 10.0
DAMAGE = 20
GOOD_ODDS, POOR_ODDS = 0.9, 0.05

# By class: the damage type, the most ammunition, and the projectile's speed (0 strikes at once).
WEAPONS = {
    "ShieldGun": ("DamTypeShieldImpact", 100, 0),
    "AssaultRifle": ("DamTypeAssaultBullet", 200, 0),
    "LinkGun": ("DamTypeLinkPlasma", 220, 1000),
    "Minigun": ("DamTypeMinigunBullet", 300, 0),
    "FlakCannon": ("DamTypeFlakChunk", 35, 2500),
    "RocketLauncher": ("DamTypeRocket", 30, 1350),
    "SniperRifle": ("DamTypeSniperShot", 40, 0),
}
AMMO = {
    "FlakAmmoPickup": "FlakCannon",
    "SniperAmmoPickup": "SniperRifle",
    "AssaultAmmoPickup": "AssaultRifle",
}


def range_of(distance):
    return "near" if distance < NEAR else "middle" if distance < FAR else "far"


def bearing(start, end):
    return math.atan2(end[1] - start[1], end[0] - start[0]) * TURN / math.tau


def elevation(start, end):
    return math.atan2(end[2] - start[2], math.dist(start[:2], end[:2])) * TURN / math.tau


def signed(angle):
    return (angle + TURN / 2) % TURN - TURN / 2


@dataclass(eq=False)
class Pawn:
    id: str
    name: str
    tell: object = lambda text: None
    built_in: bool = False
    team: int = 255
    manual_spawn: bool = False
    rooted: bool = False  # for sparring at a set range
    alive: bool = False
    respawn_at: float = 0.0
    location: tuple = (0, 0, 0)
    velocity: tuple = (0, 0, 0)
    yaw: float = 0.0
    pitch: float = 0.0
    turn_rates: tuple = (3072, 60000)
    on_ground: bool = True
    crouched: bool = False
    health: int = 100
    armor: int = 0
    score: int = 0
    deaths: int = 0
    weapons: dict = field(default_factory=dict)  # inventory ids by class
    ammo: dict = field(default_factory=dict)
    weapon: str = ""
    ready_at: float = 0.0
    waypoints: list = field(default_factory=list)
    runs_on: bool = False
    focus: tuple | None = None
    shooting: bool = False
    second_jump_at: float = math.inf
    heard: list = field(default_factory=list)  # until the next batch
    heard_at: dict = field(default_factory=dict)  # by actor
    is_new: bool = False  # no batch has shown this life yet

    @property
    def eye(self):
        return self.location[0], self.location[1], self.location[2] + 38

    def face(self, pitch, yaw):
        pitch, yaw = (angle * math.tau / TURN for angle in (pitch, yaw))
        heading = math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), math.sin(pitch)
        self.focus = tuple(at + 1e6 * step for at, step in zip(self.eye, heading, strict=True))

    def sees(self, point, half_cone=TURN * 0.27):
        in_cone = abs(signed(bearing(self.location, point) - self.yaw)) < half_cone
        return in_cone and not trace(self.eye, point)


class World:
    def __init__(self, level, seed):
        self.level, self.time, self.random = level, 0.0, random.Random(seed)
        self.best = {"near": "FlakCannon", "middle": "Minigun", "far": "SniperRifle"}
        """The weapon that mostly hits at each range. Any other mostly misses there."""
        self.issued = {"ShieldGun": 100, "AssaultRifle": 100}
        """What a player spawns with."""
        self.stock = list(arena.ITEMS)
        self.mutators, self.has_teams = ["DMMutator"], False
        self.verdicts = []
        """In the BotPrize, who has fired the link gun, and so called another player a bot."""
        self.pawns, self.projectiles, self.taken = [], [], {}
        self.lift_height, self._lift_left_at = 0.0, -math.inf
        self._serial = itertools.count(1)
        self._pawn_serial = itertools.count(1)  # So that no name depends on how many shots were fired.

    def name(self, thing):
        return f"{self.level}.{thing}"

    def add(self, name, team=255, **options):
        kind, number = "GBxBot" if options.get("built_in") else "ObservedRemoteBot", next(self._pawn_serial)
        if options.get("built_in"):  # the game's rules for a name, which a remote bot gets past
            name = name[:20].replace(" ", "_").replace("|", "I")
            if any(other.name.lower() == name.lower() for other in self.pawns):
                name = f"Spare{number}"
        if not self.has_teams:
            team = 255
        elif team not in (0, 1):
            team = min((0, 1), key=[other.team for other in self.pawns].count)
        pawn = Pawn(self.name(f"{kind}{number}"), name, team=team, **options)
        for other in self.pawns:
            other.tell(line("JOIN", Id=pawn.id, Name=name))
        self.pawns.append(pawn)
        return pawn

    def remove(self, pawn):
        self.pawns.remove(pawn)
        for other in self.pawns:
            other.tell(line("LEFT", Id=pawn.id, Name=pawn.name))

    def spawn(self, pawn, location=None):
        others = [other.location for other in self.pawns if other.alive and other is not pawn]
        free = [start for start in arena.STARTS if all(math.dist(start, at) > 100 for at in others)]
        pawn.location, pawn.velocity = location or self.random.choice(free or arena.STARTS), (0, 0, 0)
        pawn.yaw, pawn.pitch = bearing(pawn.location, (0, 0)), 0
        pawn.alive, pawn.health, pawn.armor, pawn.weapons, pawn.ammo = True, 100, 0, {}, {}
        pawn.is_new, pawn.heard = True, []
        pawn.tell("SPW")
        for weapon, amount in self.issued.items():
            self._give(
                pawn, self.name(f"{weapon}Pickup{next(self._serial)}"), f"XWeapons.{weapon}Pickup", amount
            )
        self.draw(pawn, "LinkGun" if "LinkGun" in self.issued else "AssaultRifle")

    def draw(self, pawn, weapon):
        pawn.weapon, pawn.shooting, pawn.ready_at = weapon, False, self.time + DRAW_SECONDS
        ammo = {"PrimaryAmmo": pawn.ammo[weapon], "SecondaryAmmo": 0}
        pawn.tell(line("CWP", Id=pawn.weapons[weapon], **ammo, Type=f"XWeapons.{weapon}"))

    def kill(self, pawn, killer=None, damage_type="Engine.Suicided"):
        pawn.alive = pawn.shooting = pawn.runs_on = pawn.crouched = False
        pawn.waypoints, pawn.focus = [], None
        # A remote bot is back in the next frame.
        pawn.respawn_at = self.time + (0.45 + self.random.random() if pawn.built_in else 0)
        pawn.deaths += 1
        (killer or pawn).score += 1 if killer else -1
        killer_id = killer.id if killer else None
        cause = {"DamageType": damage_type, "CausedByWorld": damage_type == "Engine.Fell"}
        pawn.tell(line("DIE", Killer=killer_id, **cause, DeathString="%o was killed by %k."))
        for other in self.pawns:
            if other is not pawn:
                seen = cause if other.alive and other.sees(pawn.location) else {}
                other.tell(line("KIL", Id=pawn.id, KilledPawn=self.name("xPawn"), Killer=killer_id, **seen))

    def jump(self, pawn, second_after=math.inf):
        if pawn.on_ground:
            pawn.velocity, pawn.on_ground = (*pawn.velocity[:2], JUMP_SPEED), False
            pawn.second_jump_at = self.time + second_after

    def items(self):
        return [item for item in self.stock if self.taken.get(item[0], 0) <= self.time]

    def solids(self):
        x0, y0, x1, y1 = arena.LIFT
        return [*arena.SOLIDS, arena.ABYSS, (x0, y0, -50, x1, y1, self.lift_height)]

    def tick(self):
        self.time += TICK
        self._move_lift()
        for pawn in self.pawns:
            if not pawn.alive:
                if not pawn.manual_spawn and self.time >= pawn.respawn_at:
                    self.spawn(pawn)
                continue
            if pawn.built_in:
                self._think(pawn)
            self._turn(pawn)
            if not pawn.rooted:
                self._run(pawn)
            self._pick_up(pawn)
            self._fire(pawn)
        for shot in [shot for shot in self.projectiles if shot["lands_at"] <= self.time]:
            self.projectiles.remove(shot)
            self._strike(shot)

    def _think(self, pawn):
        """The built-in opponent strolls from node to node, and now and then fires at whom it sees."""
        if not pawn.waypoints:
            here = min(arena.GRID, key=lambda name: math.dist(arena.GRID[name], pawn.location))
            onward = [
                b for a, b, flags in arena.EDGES if a == here and b in arena.GRID and flags == arena.WALK
            ]
            pawn.waypoints = [arena.GRID[here], arena.GRID[self.random.choice(onward)]]
        seen = [
            other for other in self.pawns if other is not pawn and other.alive and pawn.sees(other.location)
        ]
        pawn.focus, pawn.shooting = (seen[0].location if seen else None), bool(seen)
        pawn.ammo[pawn.weapon] = 100

    def _turn(self, pawn):
        if goal := pawn.focus or (pawn.waypoints and (*pawn.waypoints[0][:2], pawn.eye[2])):
            most_pitch, most_yaw = (rate * TICK for rate in pawn.turn_rates)
            pawn.yaw += max(-most_yaw, min(most_yaw, signed(bearing(pawn.eye, goal) - pawn.yaw)))
            pawn.pitch += max(-most_pitch, min(most_pitch, elevation(pawn.eye, goal) - pawn.pitch))

    def _run(self, pawn):
        x, y, z = pawn.location
        while pawn.waypoints and math.dist((x, y), pawn.waypoints[0][:2]) < RADIUS / 2:
            del pawn.waypoints[0]
        vx, vy, vz = pawn.velocity
        wanted = 0, 0
        if pawn.waypoints or pawn.runs_on:
            heading = (bearing((x, y), pawn.waypoints[0]) if pawn.waypoints else pawn.yaw) * math.tau / TURN
            speed = SPEED * (0.4 if pawn.crouched or pawn.built_in else 1)
            wanted = speed * math.cos(heading), speed * math.sin(heading)
        grip = 1 if pawn.on_ground else 0.15
        vx, vy = vx + grip * (wanted[0] - vx), vy + grip * (wanted[1] - vy)
        feet, solids = z - HALF_HEIGHT, self.solids()

        def touching(x, y):
            return [
                s for s in solids if s[0] - RADIUS < x < s[3] + RADIUS and s[1] - RADIUS < y < s[4] + RADIUS
            ]

        def is_free(x, y):
            return not any(s[5] > feet + STEP and s[2] < z + HALF_HEIGHT for s in touching(x, y))

        nx = x + vx * TICK if is_free(x + vx * TICK, y) else x
        ny = y + vy * TICK if is_free(nx, y + vy * TICK) else y
        floor = max(solid[5] for solid in touching(nx, ny) if solid[5] <= feet + STEP)
        if self.time >= pawn.second_jump_at:
            vz, pawn.second_jump_at = JUMP_SPEED, math.inf
        feet, vz = feet + (vz - GRAVITY * TICK / 2) * TICK, vz - GRAVITY * TICK
        was_on_ground, pawn.on_ground = pawn.on_ground, vz <= 0 and feet <= floor + 20 * pawn.on_ground
        if pawn.on_ground:
            feet, vz, pawn.second_jump_at = floor, 0, math.inf
            if not was_on_ground:
                pawn.tell(line("LAND", HitNormal=(0, 0, 1)))
        pawn.location = nx, ny, feet + HALF_HEIGHT
        pawn.velocity = (nx - x) / TICK, (ny - y) / TICK, vz

    def _move_lift(self):
        x0, y0, x1, y1 = arena.LIFT
        if any(p.alive and x0 < p.location[0] < x1 and y0 < p.location[1] < y1 for p in self.pawns):
            self._lift_left_at = self.time
        step = 12 if self.time - self._lift_left_at < 1 else -12
        self.lift_height = max(0, min(arena.GALLERY_HEIGHT, self.lift_height + step))

    def _pick_up(self, pawn):
        for name, kind, amount, location in self.items():
            wanted = not pawn.built_in and (kind != "XPickups.HealthPack" or pawn.health < 100)
            if wanted and math.dist(location, pawn.location) < 60:
                self.taken[name] = self.time + ITEM_SECONDS
                self._give(pawn, self.name(name), kind, amount)
                self.sound(name, "HRP", self.name(name), kind, location)

    def _give(self, pawn, pickup_id, kind, amount):
        bare = kind.partition(".")[2]
        weapon, inventory_id = AMMO.get(bare, bare.removesuffix("Pickup")), None
        if weapon in WEAPONS:
            pawn.ammo[weapon] = min(pawn.ammo.get(weapon, 0) + amount, WEAPONS[weapon][1])
            if bare not in AMMO and weapon not in pawn.weapons:
                inventory_id = pawn.weapons[weapon] = self.name(weapon)  # the same for every player's
                pawn.tell(line("AIN", Id=inventory_id, Type=f"XWeapons.{weapon}", PickupType=kind))
        elif bare == "HealthPack":
            pawn.health = min(pawn.health + amount, 100)
        else:
            pawn.armor = amount
        facts = {"InventoryId": inventory_id, "Location": pawn.location, "Amount": amount, "Dropped": False}
        pawn.tell(line("IPK", Id=pickup_id, **facts, Type=kind))

    def sound(self, actor, *sound):
        """Everyone hears it, its maker too, but each actor only once a second. It names no player."""
        for pawn in self.pawns:
            if pawn.alive and len(pawn.heard) < 10 and self.time >= pawn.heard_at.get(actor, -1) + 1:
                pawn.heard_at[actor] = self.time
                pawn.heard.append(sound)

    def _fire(self, pawn):
        if not pawn.shooting or self.time < pawn.ready_at or pawn.ammo[pawn.weapon] <= 0:
            return
        pawn.ready_at = self.time + FIRE_SECONDS - 1e-6
        pawn.ammo[pawn.weapon] -= pawn.weapon != "ShieldGun"
        gun = pawn.weapons[pawn.weapon]
        self.sound((pawn, gun), "HRN", gun, f"XWeapons.{pawn.weapon}", pawn.location)
        if pawn.weapon == "LinkGun" and "BotPrizeMutator" in self.mutators:
            self.verdicts.append(pawn)
            return
        for victim in self.pawns:
            distance = math.dist(pawn.location, victim.location)
            if victim is pawn or not victim.alive or (pawn.weapon == "ShieldGun" and distance > 100):
                continue
            cone = (math.atan2(2 * RADIUS, distance) + 0.05) * TURN / math.tau
            is_level = abs(elevation(pawn.eye, victim.location) - pawn.pitch) < 2 * cone
            if is_level and pawn.sees(victim.location, cone):
                is_best = self.best[range_of(distance)] == pawn.weapon
                odds = 0.25 if pawn.built_in else GOOD_ODDS if is_best else POOR_ODDS
                speed = WEAPONS[pawn.weapon][2]
                shot = {"by": pawn, "at": victim, "weapon": pawn.weapon, "hits": self.random.random() < odds}
                shot |= {
                    "id": self.name(f"RocketProj{next(self._serial)}"),
                    "start": pawn.eye,
                    "left_at": self.time,
                }
                self.projectiles.append(shot | {"lands_at": self.time + (distance / speed if speed else 0)})
                return

    def _strike(self, shot):
        attacker, victim = shot["by"], shot["at"]
        if shot["weapon"] == "FlakCannon":
            self.sound(shot["id"], "HRN", shot["id"], "XWeapons.FlakChunk", victim.location)
        if not (shot["hits"] and victim.alive):
            return
        absorbed = min(victim.armor, DAMAGE // 2)
        victim.armor, victim.health = victim.armor - absorbed, victim.health - DAMAGE + absorbed
        facts = {"Damage": DAMAGE - absorbed, "DamageType": f"XWeapons.{WEAPONS[shot['weapon']][0]}"}
        seen = {"Instigator": attacker.id} if victim.sees(attacker.location, TURN / 8) else {}
        victim.tell(line("DAM", **facts, Flaming=False, CausedByWorld=False, **seen))
        if victim.health > 0 or not victim.built_in:  # only the mod's own body reports a fatal blow
            attacker.tell(line("HIT", Id=victim.id, **facts, WeaponName="", DirectDamage=True))
        if victim.health <= 0:
            self.kill(victim, attacker, facts["DamageType"])
