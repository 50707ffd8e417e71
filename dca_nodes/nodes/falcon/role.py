"""The role node: in capture the flag, TD-FALCON chooses whether to attack, defend, escort or return."""

import math
from typing import NamedTuple, get_args

import cams
from dca_nodes.learning.falcon import TDFalcon, Vocabulary
from dca_nodes.messages import Action, Died, Flagged, Intent, Killed, Situation
from dca_nodes.nodes.falcon import revised
from dca_nodes.nodes.falcon.learner import Learner, LearnerConfig, tuned
from dca_nodes.skills.roles import Flags, Role, is_nearest_home, usual_role

ROLES: tuple[Role, ...] = get_args(Role)
WEIGHT = 2.0
"""Above that of a tactic."""
STEP_SECONDS = 8.0
REWARDS = {"captured": 3.0, "taken": 0.5, "dropped": -0.25, "returned": -0.25}
"""In kills, for what happens to their flag. What happens to ours counts as much the other way."""
KILL_REWARD = 0.2


class Inputs(NamedTuple):
    our_flag_away: bool
    our_flag_placed: bool
    their_flag_held: bool
    in_our_half: bool
    nearest_home: bool


NAMES = tuple(name.replace("_", " ") for name in Inputs._fields)
VOCABULARY = Vocabulary(inputs=NAMES, actions=[*ROLES, revised.AS_USUAL], flags=NAMES)


class RoleSelector(Learner[TDFalcon]):
    """It is silent in any game without flags."""

    class Config(LearnerConfig):
        def __post_init__(self) -> None:
            _empty_network(self).insert("\n".join(self.rules))

    config: Config

    def empty_network(self, like: Vocabulary | None = None) -> TDFalcon:
        return _empty_network(self.config)

    def is_obeyed(self, action: Action) -> bool | None:
        step, ran = self._steps.step, action.intent
        if step is None or step.is_over or action.layer == "respawn":
            return None
        # A reflex that takes the legs for a moment changes nobody's role.
        return ran.sender == self.name if ran else not action.route and "move" in action.winners

    def start(self) -> None:
        super().start()
        self._begin(None)

    def _begin(self, episode: int | None) -> None:
        self._episode, self._team = episode, ""
        self._steps = revised.Credit[Inputs](self)
        self.status = "waiting for a game with flags"

    @cams.on(Flagged, Killed, Died)
    def note(self, event: Flagged | Killed | Died) -> None:
        if (step := self._steps.step) is None:
            return
        if isinstance(event, Flagged):
            step.reward += REWARDS[event.what] * (-1 if event.team == self._team else 1)
        else:
            step.reward += KILL_REWARD * (1 if isinstance(event, Killed) else -1)
        step.is_over |= not isinstance(event, Killed)

    @cams.on(Situation, needed=True)
    def decide(self, seen: Situation) -> Intent | None:
        now, flags = seen.now, Flags.of(seen)
        if now.episode != self._episode:
            self._begin(now.episode)
        if flags is None or not now.me.alive:
            return None
        if not self._team:
            self.status = ""
        self._team, last = now.me.team, self._steps.step
        allowed = [ROLES.index(role) for role in flags.open_roles]
        if last and not last.is_over and last.action in allowed and now.time < last.began_at + STEP_SECONDS:
            return None
        scripted = ROLES.index(usual_role(seen, flags))
        step = self._steps.begin(_read(seen, flags), allowed, now.time, scripted)
        return Intent(ROLES[step.action], weight=WEIGHT, lifetime=STEP_SECONDS + 1, why=step.why)


def _read(seen: Situation, flags: Flags) -> Inputs:
    ours, theirs, _ = flags
    here = seen.now.me.position
    return Inputs(
        our_flag_away=ours.state != "home",
        our_flag_placed=ours.state != "home" and ours.position is not None,
        their_flag_held=theirs.state == "carried",
        in_our_half=math.dist(here, ours.base) < math.dist(here, theirs.base),
        nearest_home=is_nearest_home(seen, flags),
    )


def _empty_network(config: LearnerConfig) -> TDFalcon:
    return TDFalcon(VOCABULARY, tuned(revised.SETTINGS, config.tuning), config.seed)
