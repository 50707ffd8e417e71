"""The runtime with no game: CartPole as a society of five processes.

Two sensors send one type, and the controller tells them apart by `self.sender()`. A link carries one type
only, the world's rate is a setting, and the sensors' noise comes from the society's seed.
"""

import statistics

import gymnasium as gym

import cams


class State(cams.Message):
    values: list[float]


class Reading(cams.Message):
    position: float
    speed: float


class Push(cams.Message):
    right: bool


class Ended(cams.Event):
    steps: int
    has_fallen: bool


class World(cams.Agent):
    class Config(cams.Config):
        hertz: float = 50
        steps: int = 500

    outputs = (State,)
    opens_ticks = True

    def start(self):
        self.env, self.steps = gym.make("CartPole-v1"), 0
        self.values, _ = self.env.reset(seed=self.random.getrandbits(32))

    @cams.every(rate="hertz")
    def show(self) -> None:
        if self.steps < self.config.steps:
            self.open_tick(State(self.values.tolist()))

    @cams.on(Push)
    def push(self, push: Push) -> Ended | None:
        self.values, _, has_fallen, _, _ = self.env.step(int(push.right))
        self.steps += 1
        return Ended(self.steps, has_fallen) if has_fallen or self.steps == self.config.steps else None


class Sensor(cams.Agent):
    class Config(cams.Config):
        first: int

    @cams.on(State)
    def measure(self, state: State) -> Reading:
        position, speed = state.values[self.config.first :][:2]
        return Reading(position + self.random.gauss(0, 0.001), speed)


class Controller(cams.Agent):
    def __init__(self):
        self.readings, self.ages = {}, []

    @cams.on(Reading)
    def control(self, reading: Reading) -> Push | None:
        self.readings[self.sender()] = reading
        self.ages.append(self.now() - self.sent_at())
        if len(self.readings) < 2:
            return None
        cart, pole = self.readings.pop("cart"), self.readings.pop("pole")
        return Push(0.05 * cart.position + 0.1 * cart.speed + 2 * pole.position + 0.5 * pole.speed > 0)

    def stop(self):
        self.log.info("a reading was %.2f ms old, at the median", 1000 * statistics.median(self.ages))


class Printer(cams.Agent):
    @cams.on(State, Ended)
    def show(self, message) -> None:
        self.log.info("%s", message)
        if isinstance(message, Ended):
            self.finish()


if __name__ == "__main__":
    sensor = f"{__file__}:Sensor"
    society = cams.Society.of(
        {
            "world": World,
            "cart": cams.Node(sensor, {"first": 0}),
            "pole": cams.Node(sensor, {"first": 2}),
            "controller": Controller,
            "printer": Printer,
        },
        ["world -> cart, pole -> controller -> world", "world -[Ended]-> printer"],
        name="cartpole",
        seed=7,
    ).configure("world", hertz=100, steps=200)
    with cams.launch(society) as live:
        live.wait()
    print(*live.client.logs(), sep="\n")
