// The organiser's way into a running society, and out again.

import { attempt, byId, el, rebuild } from "../dom.js";
import { isLive, steer, topics, watch } from "../link.js";
import { copyButton } from "./invitation.js";

function orderButton(label, order) {
  const error = el("p", { class: "error", role: "alert" });
  const button = el("button", { class: "primary", onclick: () => attempt(button, error, () => steer({ do: order })) }, label);
  return [button, error];
}

export const takeOverButton = () => orderButton("Take over", "takeover");

watch("people invitation ended", byId("seat"), () => {
  const { people, invitation } = topics;
  rebuild(byId("seat"), [people?.relieving, invitation, isLive()], () => isLive() && invitation && [
    people?.relieving && orderButton("Hand back to the bot", "handback"),
    el("span", { class: "quiet" }, "A guest's link plays this body from another browser. It cannot steer."),
    el("a", { href: invitation, target: "_blank" }, "Guest's page"),
    copyButton(invitation),
  ]);
});
