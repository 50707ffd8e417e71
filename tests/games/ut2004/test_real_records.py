"""Scraps logged from real games: the only evidence here that does not come from reading the mod's source."""

import math
import re

import pytest

from dca_nodes.games.ut2004 import units
from dca_nodes.games.ut2004.catalogue import WEAPONS, appearance_of, slot_of
from dca_nodes.games.ut2004.events import neutral_id
from dca_nodes.games.ut2004.protocol import records
from dca_nodes.games.ut2004.protocol.decoder import Decoder
from dca_nodes.games.ut2004.units import PHYSIQUE
from dca_nodes.messages import Kind

TYPES = {
    "ItemMessage": "INV",
    "PlayerMessage": "PLR",
    "NavPointMessage": "NAV",
    "NavPointNeighbourLink": "INGP",
}


@pytest.fixture
def logged(public_data):
    """Pogamut's printouts, put back into wire form and read by the client: (printout, record) pairs."""
    pairs, decoder = [], Decoder()
    for text in (public_data / "gamebots/decoded_ctf_citadel.txt").read_text().splitlines():
        kind, body = re.fullmatch(r"InfoMessage\[(\w+)\]\[(.*) \| \]", text).groups()
        if kind in TYPES:
            body = re.sub(r"WorldObjectId\[(.*?)\]|ItemType\[name = (.*?),.*?\]", r"\1\2", body)
            body = re.sub(r"\[(.*?); (.*?); (.*?)\]", r"\1,\2,\3", body).replace("= null", "= None")
            line = TYPES[kind] + "".join(" {" + pair.replace(" = ", " ") + "}" for pair in body.split(" | "))
            pairs += [(text, record) for record in decoder.read(f"{line}\r\n".encode())]
    assert (len(pairs), decoder.malformed) == (77 + 34 + 2 + 1, 0)
    return pairs


def test_the_one_real_wire_line(public_data):
    (link,) = Decoder().read((public_data / "gamebots/wire_ingp_line.txt").read_bytes())
    assert link == records.Link("DM-Compressed.JumpSpot22", 256, 72, 100, (313.82, 308.41, 563.48), False)


def test_every_item_class_is_known_as_pogamut_knows_it(logged):
    kinds = {"WEAPON": Kind.WEAPON, "AMMO": Kind.AMMO, "HEALTH": Kind.HEALTH, "ARMOR": Kind.ARMOUR}
    for text, item in ((text, it) for text, it in logged if isinstance(it, records.Item)):
        category, group = re.search(r"category = (\w+), group = (\w+)", text).groups()
        look = appearance_of(item.type)
        assert look.kind is kinds.get(category, Kind.POWERUP)
        if category in ("WEAPON", "AMMO"):
            assert WEAPONS[look.weapon].name == group.lower().replace("_", " ")


def test_ids_stay_apart_and_weapons_in_hand_have_slots(logged):
    ids = {record.id for _, record in logged}
    assert len({neutral_id(each) for each in ids}) == len(ids) > 50
    held = {record.weapon for _, record in logged if isinstance(record, records.Player)} - {""}
    assert {WEAPONS[slot_of(weapon)].name for weapon in held} == {
        *("assault rifle", "minigun", "rocket launcher", "shock rifle", "lightning gun")
    }


def test_real_players_run_and_look_as_the_units_say(logged):
    players = [record for _, record in logged if isinstance(record, records.Player)]
    speeds = [math.hypot(*units.to_vector(it.velocity)) for it in players if it.velocity[2] == 0]
    assert max(speeds) == pytest.approx(PHYSIQUE.speed, rel=0.005)
    pitches = [units.to_angles(player.rotation)[1] for player in players]
    assert -90 < min(pitches) < -80  # from a tower
    assert max(pitches) < 90
    # These ran or jumped straight ahead, so yaw and the y axis must be mirrored together.
    for player in (player for player in players if player.rotation[1] in (38522, 40345, 40480)):
        x, y, _ = units.to_vector(player.velocity)
        assert units.to_angles(player.rotation)[0] == pytest.approx(math.degrees(math.atan2(y, x)), abs=30)
