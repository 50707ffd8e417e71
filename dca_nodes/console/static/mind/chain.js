// The chain from rule to intent to route to action, and how the latest intents ended.

import { byId, el, rebuild } from "../dom.js";
import { clock, colourOf, counted, reason } from "../format.js";
import { topics, watch } from "../link.js";
import { inWords, pursuit, thingOf } from "./intents.js";
import { isAtWork, nodeNamed } from "./present.js";

const isRule = (why) => why.startsWith("IF ");

/** Each link is its name, whose it is, its words, and "absent" or "outvoted" if it does not move the body. */
function chainOf(mind, frame) {
  const { node, proposal, isObeyed } = pursuit(mind) ?? {};
  if (!node) return ["rule", "intent", "route", "action"].map((name) => [name, null, "none", "absent"]);
  const { intent, layer, why, route } = proposal;
  const state = isObeyed ? null : "outvoted";
  const { winners } = mind.action;
  const leader = Object.values(winners)[0];
  const giver = intent && nodeNamed(intent.sender);
  // An intent outlasts the pause of its giver, but that node's rule fires no longer.
  const rule = intent ? [intent.sender, (!giver || isAtWork(giver)) && intent.why] : [node, isRule(why) && why];
  const doing = ({ layer, why }) => (why && !isRule(why) ? `${layer}: ${why}` : layer);
  const has = winners.move ? "has the move" : "leads";
  return [
    rule[1] ? ["rule", ...rule, state] : ["rule", null, "none", "absent"],
    intent
      ? ["intent", intent.sender, `${inWords(intent, thingOf(intent, frame, mind))}, weight ${intent.weight}`, state]
      : ["intent", null, `none: ${node} follows its own goal`, "absent"],
    route.length
      ? ["route", node, `${counted(route.length, "point")}, to ${layer}`, state]
      : ["route", null, "none", "absent"],
    leader
      ? ["action", leader, isObeyed ? doing(mind.action) : `${leader} ${has} instead. ${doing(mind.action)}`, null]
      : ["action", null, "none", "absent"],
  ];
}

const link = ([name, node, words, state]) =>
  el("li", { "data-link": name, class: state ?? false, "--colour": node ? colourOf(node) : undefined },
    el("div", { class: "row" }, el("small", {}, name), el("b", {}, node)), reason(words));

const ending = ({ intent, outcome, why, time }) =>
  el("li", { "--colour": colourOf(intent.sender) },
    el("span", { class: `chip ${outcome}` }, outcome),
    el("p", {}, el("b", {}, intent.sender), ` ${inWords(intent)}`, why && el("span", { class: "quiet" }, `: ${why}`)),
    el("span", { class: "quiet" }, clock(time)));

watch("decision", byId("decision"), () => {
  const chain = chainOf(topics.decision, topics.frame);
  const [[, ruler]] = chain;
  byId("chain").classList.toggle("tall", Boolean(topics.networks?.[ruler]));
  rebuild(byId("chain"), chain, () => chain.map(link));
});
watch("endings", byId("side"), () => {
  const endings = topics.endings ?? [];
  byId("ended").hidden = !endings.length;
  rebuild(byId("endings"), endings, () => endings.map(ending).reverse());
});
