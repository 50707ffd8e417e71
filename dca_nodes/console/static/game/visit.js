// The page of a person who joins a match: their name and side, and the way out.

import { byId, rebuild, setChildren, setText } from "../dom.js";
import { say, topics, watch } from "../link.js";
import { engage, release } from "../people/controls.js";
import { keys } from "../people/overlay.js";
import { joinButtons, rememberName, rememberedName, sentence } from "./entry.js";
import { lookOf } from "./sides.js";

const form = byId("visit-form");
const fields = form.elements;
// The organiser's Join button puts their wish in the address.
let wish = new URLSearchParams(location.hash.slice(1));
let lastStep = null;

function join(side) {
  if (!form.reportValidity()) return;
  rememberName(fields.name.value);
  say({ do: "join", name: fields.name.value, side, password: fields.password.value });
}

function greet() {
  setChildren(byId("visit-keys"), keys());
  fields.name.value = wish.get("name") || topics.visit.name || rememberedName();
  if (wish.has("side")) {
    history.replaceState(null, "", location.pathname);
    join(wish.get("side"));
  }
  wish = null;
}

function headingOf({ step, name }, side) {
  return {
    outside: "Join the match",
    joining: "Entering the game…",
    playing: side ? `${name}, you play for ${side}` : `${name}, you are in the game`,
    over: topics.visit.step === "over" ? "The match is over" : "The line to the match is cut",
  }[step];
}

function update() {
  const { visit, engaged, lost, frame } = topics;
  const step = visit && (lost ? "over" : visit.step);
  if (visit && step !== "playing" && step !== "joining") release();
  byId("visit").hidden = !visit || Boolean(engaged && frame);
  if (!visit) return;
  const side = step === "playing" ? (lookOf(frame?.me.team) ? frame.me.team : visit.side) : "";
  byId("visit").dataset.step = step;
  setText(byId("visit-heading"), headingOf({ ...visit, step }, side));
  setText(byId("visit-note"), visit.step === "over" ? "Its game has ended, or its console was stopped." : visit.note && sentence(visit.note));
  if (/password/i.test(visit.note)) byId("visit-password").hidden = false;
  const sides = visit.sides.filter((each) => each !== side);
  rebuild(byId("visit-sides"), [sides, step], () => (step === "outside" || (step === "playing" && sides.length > 0)) && joinButtons(sides, join));
  if (wish) greet();
  if (step !== lastStep && !engaged) (step === "playing" ? byId("visit-play") : fields.name).focus();
  lastStep = step;
}

form.addEventListener("submit", (event) => event.preventDefault());
byId("visit-play").addEventListener("click", engage);
byId("visit-leave").addEventListener("click", () => say({ do: "leave" }));
watch("visit frame engaged lost", null, update);
watch("engaged", null, () => topics.visit?.step === "playing" && !topics.engaged && byId("visit-play").focus());
