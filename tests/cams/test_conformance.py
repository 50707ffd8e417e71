import numpy as np
import pytest

import cams
from tests.cams.agents import Action, Chooser, Counter, Frame, Knock, Proposal


class LacksAComma(cams.Agent):
    outputs = Proposal


SAMPLES = [Knock(1), Frame(1), Proposal(1)]


class Idle(cams.Agent): ...


class SavesOnly(Chooser):
    def save(self):
        return 1


class SavesObjects(Counter):
    def save(self):
        return np.array([None])


class Forgetful(Counter):
    def restore(self, state, version): ...


class RestoresTheWrongType(Counter):
    def restore(self, state, version):
        self.knocks = tuple(state["knocks"])


class SendsAFraction(Counter):
    def decide(self, frame) -> Proposal:
        return Proposal(0.5)


class Picture(cams.Message):
    pixels: complex


class Painter(cams.Agent):
    outputs = (Picture,)


@pytest.mark.parametrize(
    ("agent", "answer"), [(Counter, Proposal(1, "count")), (Chooser, Action(1, ("sample",)))]
)
def test_a_sound_agent_passes_and_what_it_sent_is_returned(agent, answer, cams_home, caplog):
    assert cams.check_agent(agent, SAMPLES)[-1] == answer
    assert not cams_home.exists()
    assert caplog.messages == []


@pytest.mark.parametrize("messages", [[], [Proposal(1)]])
def test_a_check_that_could_try_no_handler_says_so(messages, caplog):
    assert cams.check_agent(Counter, messages) == []
    assert "Counter was given no message that it takes" in caplog.text


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (Idle, "takes and gives nothing"),
        (SavesOnly, "only one of save and restore"),
        (SavesObjects, r"save\(\) must return plain values"),
        (Forgetful, "saves something else after restoring, under 'knocks'"),
        (RestoresTheWrongType, "failed after it was given its own saved state: AttributeError"),
        (SendsAFraction, "Expected `int`, got `float`"),
        (LacksAComma, r"write `outputs = \(Proposal,\)`"),
        (Painter, "Picture cannot travel"),
    ],
)
def test_a_broken_agent_is_told_the_likely_cause(agent, cause):
    with pytest.raises(cams.SocietyError, match=cause):
        cams.check_agent(agent, SAMPLES)
