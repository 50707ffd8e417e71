// A click on the map becomes an intent for the bot.

import { byId, setText } from "../dom.js";
import { pointedAt } from "../game/scene.js";
import { isLive, steer, topics, watch } from "../link.js";
import { inWords } from "../mind/intents.js";

const ENEMIES = ["player", "monster"];
const [map, controls, cancel, outcome] = ["overhead", "orders", "cancel", "outcome"].map(byId);
let note = null; // The page's own word on the last click, which comes before the node's.
let sending = Promise.resolve();
let unanswered = 0;

const takesOrders = () => isLive() && !topics.watch_only;

/** What a click here would ask for; null where there is no floor. */
function orderAt({ offsetX, offsetY }) {
  const { place, thing } = pointedAt(offsetX, offsetY) ?? {};
  const kind = controls.querySelector(":checked").value;
  const isEnemy = ENEMIES.includes(thing?.kind);
  if (thing && kind === "go") return { kind: isEnemy ? "fight" : "fetch", place: thing.position, thing };
  if (isEnemy && kind === "keep away") return { kind, place: null, thing };
  return place ? { kind, place } : null;
}

const wordsFor = (order) => inWords({ ...order, thing: order.thing?.id ?? null }, order.thing);

/** One at a time, so that the last click is the one that stands. */
function send(request, words) {
  unanswered++;
  tell({ text: `${words}…` });
  sending = sending.then(() => steer(request)).then(() => null, (error) => ({ text: error.message, isError: true }))
    .then((refusal) => --unanswered || tell(refusal));
}

function tell(words) {
  note = words;
  show();
}

function show() {
  const guide = topics.status?.nodes.find(({ name }) => name === topics.guide);
  controls.hidden = !isLive();
  controls.firstElementChild.hidden = Boolean(topics.watch_only);
  cancel.disabled = !guide?.status.endsWith("under way");
  outcome.classList.toggle("error", Boolean(note?.isError));
  setText(outcome, topics.watch_only ?? note?.text ?? (guide?.status || "Click the floor, an item or an enemy."));
}

map.addEventListener("click", (event) => {
  if (!takesOrders() || !topics.frame) return;
  const order = orderAt(event);
  if (!order) return tell({ text: "There is no floor there; click inside the level.", isError: true });
  send({ do: "order", ...order, thing: order.thing?.id, episode: topics.frame.episode }, wordsFor(order));
});
map.addEventListener("pointermove", (event) => {
  const order = takesOrders() && orderAt(event);
  map.style.cursor = order ? (order.thing ? "pointer" : "crosshair") : "";
  map.title = order ? wordsFor(order) : "";
});
cancel.addEventListener("click", () => send({ do: "cancel" }, "cancel"));

watch("source", null, () => tell(null));
watch("status guide ended lost gone watch_only", byId("above"), show);
