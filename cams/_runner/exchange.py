"""What bridges say to each other, between Runners."""

from collections.abc import Iterable
from functools import partial

from cams._errors import MALFORMED, explained
from cams._ids import id_of
from cams._messages import Event, lineage
from cams._runner.runner import Runner
from cams._wire.packets import to_item


def exchange(runners: Iterable[Runner]) -> None:
    """Let each bridge of these societies hear what the others of its group have said, and run what follows.

    What they say in answer waits for the next call.
    """
    bridges = [(runner, *each) for runner in runners for each in runner._bridges]
    if not bridges:
        return
    said = [(bridge, event) for _, _, bridge, _ in bridges for event in bridge._unsent]
    for _, _, bridge, _ in bridges:
        bridge._unsent.clear()
    for speaker, event in said:
        name, data = to_item(event)
        for runner, member, bridge, decoders in bridges:
            is_near = bridge is not speaker and bridge.config.group == speaker.config.group
            if is_near and not member.is_paused and {*map(id_of, bridge.outputs)} & {*lineage(type(event))}:
                with explained(f"{member.name} cannot read the {name} that {speaker.name} said", *MALFORMED):
                    heard = decoders[name](data)
                assert isinstance(heard, Event)
                member.core.call(partial(bridge.hear, heard))
                runner._settle()
