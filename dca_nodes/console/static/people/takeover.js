// The organiser's way into a running society, and out again. A take-over lasts while its tab is heard.

import { attempt, byId, el, rebuild } from "../dom.js";
import { isLive, say, steer, topics, watch } from "../link.js";
import { copyButton } from "./invitation.js";

const tab = nameOfTab();
let pulse = null;

/** It outlasts a reload, unless the browser keeps nothing for this site. */
function nameOfTab() {
  const fresh = crypto.getRandomValues(new Uint32Array(2)).join("-");
  try {
    return (sessionStorage.tab ??= fresh);
  } catch {
    return fresh;
  }
}

const renew = (takes = false) => say({ do: "renew", tab, takes });

function keepRenewing() {
  const { people, phase } = topics;
  const mayHold = people?.relieving || (["guest", "ladder"].includes(phase?.part) && phase.step === "playing");
  if (mayHold) {
    renew();
    pulse ??= Object.assign(new Worker("people/pulse.js"), { onmessage: () => renew() });
  } else {
    pulse?.terminate();
    pulse = null;
  }
}

function requestButton(label, request) {
  const error = el("p", { class: "error", role: "alert" });
  const button = el("button", { class: "primary", onclick: () => attempt(button, error, request) }, label);
  return [button, error];
}

export const takeOverButton = () => requestButton("Take over", () => steer({ do: "takeover" }).then(() => renew(true)));

watch("people phase", null, keepRenewing);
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
