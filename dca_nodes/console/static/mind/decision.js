// Who won each part of the body on this tick, and what every decider said.

import { byId, el, rebuild, setText } from "../dom.js";
import { colourOf, reason } from "../format.js";
import { topics, watch } from "../link.js";
import { arbiter, nodeNamed, proposesTo } from "./present.js";

const degrees = (angle) => `${(Math.round(angle) + 720) % 360}°`;

const PARTS = {
  move: ({ speed, yaw, rise }) => [speed ? `run to ${degrees(yaw)}` : "stand", { 1: "jump", "-1": "crouch" }[rise]].filter(Boolean).join(", "),
  look: (look) => (look ? `face ${degrees(look.yaw)}` : "keep"),
  trigger: (pulled) => (pulled ? "fire" : "hold"),
  weapon: (slot) => (slot === null ? "keep" : (topics.frame?.weapons[slot] ?? `slot ${slot}`)),
};

function part(name, action) {
  const winner = action?.winners[name];
  return el("div", { "--colour": winner && colourOf(winner), "data-part": name },
    el("dt", {}, name),
    el("dd", { class: "winner" }, winner ?? "nobody"),
    el("dd", { class: "value" }, action?.move ? PARTS[name](action[name]) : "–"));
}

/** A trace keeps only the proposal that led. */
function saidBy(mind) {
  const leader = Object.values(mind?.action.winners ?? {})[0];
  const proposals = { ...(leader && { [leader]: mind.action }), ...mind?.proposals };
  return Object.keys(proposals).sort().map((node) => [node, proposals[node].layer, proposals[node].why, isUnheard(node)]);
}

const isUnheard = (node) => Boolean(arbiter() && nodeNamed(node) && !proposesTo(node, arbiter()));

watch("decision", byId("decision"), () => {
  const { decision: mind, silence } = topics;
  setText(byId("silence"), silence ? `Nobody has the body: ${silence}.` : "");
  const proposals = saidBy(mind);
  const hasRules = (node) => Boolean(topics.networks?.[node]);
  rebuild(byId("parts"), mind?.action, () => Object.keys(PARTS).map((name) => part(name, mind?.action)));
  rebuild(byId("proposals"), proposals, () => proposals.map(([node, layer, why, unheard]) =>
    el("li", { "--colour": colourOf(node), class: hasRules(node) && "tall" },
      el("div", { class: "row" }, el("b", {}, node), el("span", { class: "chip" }, unheard ? `${layer}, but unlinked` : layer)), reason(why))));
});
