// Each module attaches itself to its part of the page and to the topics that it shows.

import "./shell.js";
import "./sources.js";
import "./condition.js";
import "./scrolling.js";
import "./timeline.js";
import "./game/scene.js";
import "./game/hud.js";
import "./game/sound.js";
import "./game/joining.js";
import "./game/visit.js";
import "./mind/graph.js";
import "./mind/inspector.js";
import "./mind/decision.js";
import "./mind/chain.js";
import "./mind/rules.js";
import "./mind/curve.js";
import "./mind/logs.js";
import "./people/overlay.js";
import "./people/takeover.js";
import "./people/orders.js";
import "./people/studies.js";
import "./runs/form.js";
import "./runs/runs.js";
import "./people/outdated.js";
import { followAddress } from "./address.js";

followAddress();
