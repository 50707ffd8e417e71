"""Trips on the real server, through each kind of mechanism."""

import math
from random import Random

import pytest

from benchmarks.openarena_routes import Tourist, places_in, tour
from dca_nodes.games.openarena.game import OpenArena
from dca_nodes.messages import Stance
from dca_nodes.navigation.movement import Keys, advance
from tests.openarena_map_support import arch, island

HOME = (0.0, 0.0, 24.0)


def trips(plan, folder, *places, agent=Tourist):
    return list(tour(OpenArena("openarena").read_map(str(plan.pk3(folder))), places, agent))


def pad(plan, box, peak):
    name = f"peak{len(plan.entities)}"
    return plan.add("trigger_push", box, target=name).add("target_position", origin=peak, targetname=name)


def teleporter(plan, box, exit):
    plan.add("trigger_teleport", box, target="exit")
    return plan.add("misc_teleporter_dest", origin=exit, targetname="exit", angle=90)


def far_floor(plan, west, height=0):
    return plan.block(west, -128, height - 16, west + 256, 128, height), (west + 128.0, 0.0, height + 24.0)


def curved_bridge():
    return far_floor(island().patch(arch(128, 640, 80)), 640)


def gap():
    return far_floor(island(), 310)


def high_ledge():
    return far_floor(island(), 128, 58)


def jump_pad():
    return far_floor(pad(island(), (64, -32, 0, 128, 32, 8), (600, 0, 400)), 900, 100)


def upright_pad_under_a_ledge():
    return far_floor(pad(island(), (64, -32, 0, 128, 32, 8), (96, 0, 420)), 136, 300)


def pad_to_a_pad_in_the_air():
    plan = pad(island(), (64, -32, 0, 128, 32, 8), (500, 0, 300))
    return far_floor(pad(plan, (560, -64, 200, 660, 64, 300), (1100, 0, 600)), 1400, 300)


def pad_into_a_teleporter():
    plan = pad(island(), (64, -32, 0, 128, 32, 8), (500, 0, 300))
    return far_floor(teleporter(plan, (500, -64, 230, 504, 64, 360), (2100, -60, 40)), 2000)


def teleporter_under_the_edge():
    return far_floor(teleporter(island(), (128, -256, -200, 384, 256, -190), (2100, -60, 140)), 2000)


def lift():
    return far_floor(island().add("func_plat", (128, -64, 0, 256, 64, 200), height=196), 256, 200)


def door_with_a_floor_button():
    plan = island().block(128, -48, -16, 384, 48, 0)
    plan.add("func_door", (240, -64, 0, 256, 64, 128), angle=-1, targetname="door", wait=5)
    return far_floor(plan.add("func_button", (-96, 48, -4, -32, 112, 4), angle=-2, target="door"), 384)


def door_that_opens_by_itself():
    plan = island().block(128, -48, -16, 384, 48, 0)
    for south, angle in ((-64, 270), (0, 90)):
        plan.add("func_door", (240, south, 0, 256, south + 64, 128), angle=angle, team="pair", speed=60)
    return far_floor(plan, 384)


def pool_with_a_bank():
    plan = island().block(128, -128, -160, 512, 128, -144).block(512, -128, -160, 528, 128, 0)
    return far_floor(plan.block(128, -128, -144, 512, 128, -8, shader="water"), 512)


def low_tunnel():
    return far_floor(island().block(128, -48, -16, 256, 48, 0).block(128, -200, 44, 256, 200, 300), 256)


def train():
    plan = island().add("func_train", (128, -64, -16, 256, 64, 0), target="a", speed=200)
    plan.add("path_corner", origin=(0, 0, 0), targetname="a", target="b", wait=1)
    return far_floor(plan.add("path_corner", origin=(300, 0, 0), targetname="b", target="a", wait=1), 556)


def platform_that_bobs_up():
    return far_floor(
        island().add("func_bobbing", (128, -64, 84, 256, 64, 100), height=100, speed=6), 256, 200
    )


def platform_that_bobs_across():
    ferry = (378, -64, -16, 506, 64, 0)
    return far_floor(island().add("func_bobbing", ferry, height=250, speed=8, spawnflags=1), 756)


@pytest.mark.parametrize(
    "build",
    [
        curved_bridge,
        gap,
        high_ledge,
        jump_pad,
        upright_pad_under_a_ledge,
        pad_to_a_pad_in_the_air,
        pad_into_a_teleporter,
        teleporter_under_the_edge,
        lift,
        door_with_a_floor_button,
        door_that_opens_by_itself,
        pool_with_a_bank,
        low_tunnel,
        train,
        platform_that_bobs_up,
        platform_that_bobs_across,
    ],
)
def test_a_player_gets_across_the_void(build, tmp_path):
    plan, end = build()
    plan.add("info_player_deathmatch", origin=end, nohumans=1)  # so that the far side is no trap
    (trip,) = trips(plan, tmp_path, end)
    assert (trip.outcome, trip.failed_edges) == ("arrived", 0)
    assert math.dist(trip.path[0], HOME) < 48


def test_the_guard_keeps_a_reckless_runner_out_of_the_void(tmp_path):
    class Reckless(Tourist):
        def next_step(self):
            self.frames = getattr(self, "frames", 0) + 1
            step = self.navigator.run(Random(self.frames // 25).uniform(0, 360))
            return self.navigator.safe(step._replace(rise=self.frames % 11 == 0))

    (trip,) = trips(island(), tmp_path, (0.0, 0.0, 999.0), agent=Reckless)
    assert trip.outcome == "late"
    assert max(abs(x) for x, _, _ in trip.path) > 110


def test_moves_are_predicted_on_a_curve_and_in_the_air(tmp_path):
    errors = []

    class Foreseeing(Tourist):
        expected = None

        def next_step(self):
            me, step = self.navigator._me, super().next_step()
            if self.expected:
                errors.append(math.dist(self.expected.position, me.position))
            stance = Stance(me.position, me.velocity, on_ground=me.on_ground)
            body, geometry = self.navigator.graph.physique, self.navigator.geometry
            self.expected = step and advance(stance, Keys(step.yaw, 0, 320 * step.speed), geometry, body)
            return step

    plan, end = curved_bridge()
    trips(plan, tmp_path, end, HOME, agent=Foreseeing)
    assert len(errors) > 80
    assert max(errors[5:]) < 2


def test_a_shipped_map_of_jump_pads_is_toured():
    played = OpenArena("openarena").read_map("q3dm6ish")
    found = list(tour(played, Random(1).choices(places_in(played), k=5)))
    assert [it.outcome for it in found] == ["arrived"] * 5
