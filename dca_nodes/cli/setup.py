"""dca setup"""


def setup() -> None:
    """Get the Quake II server and compile the numeric code now. Otherwise the first game does both.

    Example: dca setup
    """
    from dca_nodes.games.quake2.install import find_server
    from dca_nodes.games.quake2.percept import Perception
    from dca_nodes.games.quake2.surveyor import Surveyor
    from dca_nodes.nodes.falcon.behaviour import BehaviourSelector
    from dca_nodes.nodes.planner import Planner

    print(f"The Quake II server is {find_server()}", flush=True)
    print("Compiling the numeric code, which takes up to a minute the first time", flush=True)
    for agent in Perception, Surveyor, Planner, BehaviourSelector:
        agent.prepare()
