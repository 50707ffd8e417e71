"""Small Quake III maps that the real server loads. It shares no layout with the reader."""

import itertools
import struct

from tests.map_support import zip_of

# Each shader's flags and contents.
SHADERS = {
    "stone": (0, 1),
    "glass": (0, 0x20000001),
    "banner": (0, 0x20000001),
    "clip": (0x4080, 0x20010000),
    "lava": (0, 0x20000008),
    "water": (0x4000, 0x20000020),
    "curtain": (0x4000, 0),
    "flame": (0x4000, 0x20000000),
    "trigger": (0x80, 0x40000000),
}


class Plan:
    """A box is six numbers: its low corner and then its high one."""

    def __init__(self, start=(0, 0, 32)):
        self.entities = [{"classname": "worldspawn"}]
        self._brushes, self._models, self._surfaces = [], [], []
        self.add("info_player_deathmatch", origin=start)

    def block(self, *box, shader="stone"):
        self._brushes.append((box, shader, ()))
        return self

    def add(self, classname, box=None, cuts=(), **fields):
        if box:
            self._models.append((box, "trigger" if classname.startswith("trigger") else "stone", cuts))
            fields["model"] = f"*{len(self._models)}"
        text = {key: " ".join(map(str, it)) if isinstance(it, tuple) else it for key, it in fields.items()}
        self.entities.append({"classname": classname, **text})
        return self

    def patch(self, points, shader="stone"):
        """Three rows of three control points."""
        self._surfaces.append((2, points, (), shader))
        return self

    def face(self, points, shader):
        self._surfaces.append((1, points, (0, 1, 2, 0, 2, 3), shader))
        return self

    def lumps(self):
        planes, sides, brushes, vertices, corners, surfaces = [], [], [], [], [], []
        for (x0, y0, z0, x1, y1, z1), shader, cuts in self._brushes + self._models:
            own = [(-1, 0, 0, -x0), (1, 0, 0, x1), (0, -1, 0, -y0), (0, 1, 0, y1)]
            own += [(0, 0, -1, -z0), (0, 0, 1, z1), *cuts]
            brushes.append((len(sides), len(own), list(SHADERS).index(shader)))
            sides += [(len(planes) + nth, brushes[-1][2]) for nth in range(len(own))]
            planes += own
        for kind, points, listed, shader in self._surfaces:
            lists = len(vertices), len(points), len(corners), len(listed)
            surfaces.append((list(SHADERS).index(shader), -1, kind, *lists, 3, 3))
            vertices += points
            corners += [(it,) for it in listed]
        world, room = len(self._brushes), (-4096,) * 3 + (4096,) * 3
        models = [(*room, 0, len(surfaces), 0, world)]
        models += [(*it[0], len(surfaces), 0, world + nth, 1) for nth, it in enumerate(self._models)]
        blocks = ("".join(f'"{key}" "{value}"\n' for key, value in it.items()) for it in self.entities)
        return [
            "".join(f"{{\n{block}}}\n" for block in blocks).encode() + b"\0",
            _rows("64s2I", [(f"textures/{name}".encode(), *bits) for name, bits in SHADERS.items()]),
            _rows("4f", planes),
            _rows("9i", [(0, -1, -1, *room)]),
            _rows("12i", [(0, 0, *room, 0, len(surfaces), 0, world)]),
            _rows("i", zip(range(len(surfaces)))),
            _rows("i", zip(range(world))),
            _rows("6f4i", models),
            _rows("3i", brushes),
            _rows("2i", sides),
            _rows("3f32x", vertices),
            _rows("i", corners),
            b"",
            _rows("7i68x2i", surfaces),
            bytes(128 * 128 * 3),
            b"",
            b"",
        ]

    def bsp(self):
        return map_of(self.lumps())

    def pk3(self, folder, name="trial", archive="trial.pk3"):
        (folder / archive).write_bytes(zip_of({f"maps/{name}.bsp": self.bsp()}))
        return folder / archive


def map_of(lumps):
    lumps = [it + bytes(-len(it) % 4) for it in lumps]
    starts = itertools.accumulate(map(len, lumps), initial=144)
    return b"IBSP.\0\0\0" + _rows("2i", zip(starts, map(len, lumps), strict=False)) + b"".join(lumps)


def island(start=(0, 0, 32)):
    """A floor 256 across, over the void."""
    plan = Plan(start).block(-128, -128, -16, 128, 128, 0)
    return plan.add("trigger_hurt", (-4000, -4000, -900, 4000, 4000, -800))


def arch(west, east, height):
    """The control points of a bridge that curves up between two floors."""
    middle = (west + east) / 2
    return [(x, y, z) for y in (-48, 0, 48) for x, z in ((west, 0), (middle, 2 * height), (east, 0))]


def with_everything():
    plan = island().block(640, -128, -16, 896, 128, 0).patch(arch(128, 640, 80))
    plan.face([(60, 90, 0), (60, 90, 90), (120, 90, 90), (120, 90, 0)], "curtain")
    plan.add("trigger_push", (-120, -32, 0, -64, 32, 8), target="top")
    plan.add("target_position", origin=(400, 0, 500), targetname="top")
    plan.add("trigger_teleport", (880, -32, 0, 888, 32, 96), target="home")
    plan.add("misc_teleporter_dest", origin=(0, 64, 32), targetname="home", angle=270)
    plan.add("func_plat", (-64, -256, 120, 64, -128, 128), height=128)
    plan.add("func_bobbing", (-64, 128, 56, 64, 256, 64), height=64)
    plan.add("func_door", (700, -128, 0, 716, 128, 128), angle=-1, targetname="door")
    plan.add("func_button", (648, 100, 0, 680, 128, 40), angle=90, target="door")
    return plan.add("team_CTF_redflag", origin=(64, 64, 60)).add("team_CTF_blueflag", origin=(800, 64, 60))


def _rows(layout, rows):
    return b"".join(struct.pack("<" + layout, *row) for row in rows)
