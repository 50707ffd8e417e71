// The organiser's way into a running society, and out again. A take-over lasts while its tab is heard.

import { attempt, byId, el, rebuild } from "../dom.js";
import { isLive, say, steer, topics, watch } from "../link.js";
import { copyButton } from "./invitation.js";
import { renewIn, tab } from "./lease.js";

function keepRenewing() {
  const { people, phase, source } = topics;
  if (!people && !phase && isLive()) return; // The room has yet to say.
  const mayHold = (people?.relieving && !topics.ended) || (["guest", "ladder"].includes(phase?.part) && phase.step === "playing");
  renewIn(mayHold ? source : null);
  if (mayHold) say({ do: "renew", tab }); // So that the console knows whose keys come over this socket.
}

function takeOver() {
  say({ do: "renew", tab, takes: true }); // First, since a reload would lose the answer.
  return steer({ do: "takeover" });
}

function requestButton(label, request) {
  const error = el("p", { class: "error", role: "alert" });
  const button = el("button", { class: "primary", onclick: () => attempt(button, error, request) }, label);
  return [button, error];
}

export const takeOverButton = () => requestButton("Take over", takeOver);

watch("people phase source ended", null, keepRenewing);
watch("people invitation ended lost gone watch_only", byId("seat"), () => {
  const { people, invitation } = topics;
  const isOffered = Boolean(isLive() && invitation && people && (people.reachable || !topics.watch_only));
  rebuild(byId("seat"), [people?.relieving, invitation, isOffered], () => isOffered && [
    people.relieving && requestButton("Hand back to the bot", () => steer({ do: "handback" })),
    el("span", { class: "quiet" }, "A guest's link plays this body from another browser. It cannot steer."),
    el("a", { href: invitation, target: "_blank" }, "Guest's page"),
    copyButton(invitation),
  ]);
});
