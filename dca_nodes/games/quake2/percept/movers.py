"""Which doors, lifts and trains a player could hear."""

from dca_nodes.games.quake2.percept.entities import EntityReader
from dca_nodes.games.quake2.percept.hearing import EARSHOT
from dca_nodes.games.quake2.protocol import Frame

MOTOR_ATTENUATION = 3.0
"""The game's mixer fades the hum of anything that moves as it does a sound of this attenuation."""


def earshots(frame: Frame, reader: EntityReader) -> dict[int, float]:
    """By model, how far the sound of each mover carries."""
    started = {sound.entity: sound.attenuation for sound in frame.sounds if sound.attenuation}
    return {
        model: EARSHOT / started.get(it.number, MOTOR_ATTENUATION)
        for it in frame.entities
        if (it.sound or it.number in started) and (model := reader.brush_models.get(it.model))
    }
