import pytest

from dca_nodes.games.quake2 import catalogue as quake2
from dca_nodes.games.ut2004 import catalogue as ut2004


@pytest.mark.parametrize("catalogue", [quake2, ut2004])
def test_the_arsenal_names_each_slots_weapon_as_a_percept_does(catalogue):
    assert [it.name for it in catalogue.ARSENAL] == [it.name.lower() for it in catalogue.WEAPONS]
