"""What a pixel can show."""

from enum import IntEnum


class Label(IntEnum):
    """The values in `View.labels`. They never change, since trained models depend on them."""

    NOTHING = 0  # the sky, or the void
    WALL = 1
    FLOOR = 2  # flat enough to stand on
    CEILING = 3
    MOVER = 4  # a door, lift, button or the like
    GLASS = 5  # or a grating
    WATER = 6
    HAZARD = 7  # lava or slime
    ENEMY = 8  # a player or a monster
    FRIEND = 9
    CORPSE = 10
    PROJECTILE = 11
    HEALTH = 12
    ARMOUR = 13
    WEAPON = 14
    AMMO = 15
    POWERUP = 16
    KEY = 17
    GOAL = 18
    OWN_FLAG = 19
    OTHER_FLAG = 20

    @property
    def colour(self) -> tuple[int, int, int]:
        """Red, green and blue in `View.picture`, in full light."""
        return _COLOURS[self]


_COLOURS = {
    Label.NOTHING: (120, 160, 215),
    Label.WALL: (205, 195, 178),
    Label.FLOOR: (132, 138, 136),
    Label.CEILING: (170, 172, 196),
    Label.MOVER: (196, 140, 84),
    Label.GLASS: (190, 230, 235),
    Label.WATER: (40, 110, 210),
    Label.HAZARD: (255, 100, 10),
    Label.ENEMY: (255, 30, 40),
    Label.FRIEND: (40, 100, 255),
    Label.CORPSE: (96, 48, 48),
    Label.PROJECTILE: (255, 255, 255),
    Label.HEALTH: (40, 235, 70),
    Label.ARMOUR: (30, 225, 235),
    Label.WEAPON: (255, 230, 20),
    Label.AMMO: (170, 150, 20),
    Label.POWERUP: (170, 60, 255),
    Label.KEY: (255, 160, 200),
    Label.GOAL: (190, 255, 130),
    Label.OWN_FLAG: (0, 170, 150),
    Label.OTHER_FLAG: (255, 30, 220),
}
