"""The intents among which a learner of tactics chooses. Stored networks depend on their order."""

from dca_nodes.messages import Intent, Kind

TACTICS = {
    "leave it to the planner": Intent("explore", weight=0.0),
    "fight": Intent("fight"),
    "fight from close by": Intent("fight", distance=120.0),
    "fight from afar": Intent("fight", distance=600.0),
    "fetch a weapon": Intent("fetch", item=Kind.WEAPON),
    "fetch armour": Intent("fetch", item=Kind.ARMOUR),
    "fetch health": Intent("fetch", item=Kind.HEALTH),
    "keep away": Intent("keep away"),
    "stock up": Intent("fetch"),
}
