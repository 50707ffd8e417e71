"""Draws what a player sees in the arena `foundry`: a picture, the depth and the labels, side by side.

The percept is made by hand, so no server is needed. The images go to camera.png.
"""

import numpy as np
from PIL import Image

from dca_nodes.games.quake2.levels import arena
from dca_nodes.games.quake2.maps import read_bsp
from dca_nodes.messages import Kind, Percept, Player, Thing
from dca_nodes.vision import Camera, Label

solids = read_bsp(arena("foundry").bsp()).solids()  # In a society, this is `Terrain.solids`.
me = Player(position=(560.0, 180.0, 24.0), yaw=200.0)
things = (
    Thing(1, Kind.PLAYER, "player", (420.0, 170.0, 28.0), yaw=-30.0),
    Thing(2, Kind.HEALTH, "health", (450.0, 70.0, 16.0)),
    Thing(3, Kind.WEAPON, "shotgun", (330.0, 90.0, 16.0), yaw=90.0),
)
view = Camera(solids, size=(320, 180)).see(Percept("foundry", 0, 0.0, me, things=things))

for label in map(Label, np.unique(view.labels)):
    depths = view.depth[view.labels == label]
    print(
        f"{label.name.lower()}: {depths.size} pixels, the nearest {(depths.min() / 4) ** 2:.0f} units ahead"
    )

colours = np.array([label.colour for label in Label], np.uint8)
images = view.picture, np.dstack([view.depth] * 3), colours[view.labels]
Image.fromarray(np.hstack(images)).save("camera.png")
