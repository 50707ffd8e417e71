// The organiser's way into a match as a player of their own, and the links for guests.

import { attempt, byId, el, rebuild, setText } from "../dom.js";
import { ask, isLive, societyPath, topics, watch } from "../link.js";
import { invitation } from "../people/invitation.js";
import { joinButtons, rememberedName, sentence } from "./entry.js";

const form = byId("join");

/** The person plays in a page of their own, which is sent nothing of any mind. */
function openOwnPage(side) {
  if (!form.reportValidity()) return;
  const wish = new URLSearchParams({ name: form.elements.name.value, side });
  open(`${new URL(topics.own_link).pathname}#${wish}`, "_blank", "noopener");
}

function guest({ link, visit: { step, name, side } }, index) {
  const isOut = step === "outside";
  return invitation({ name: isOut ? `Guest ${index + 1}` : name, role: !isOut && side, step: isOut ? "away" : step, link });
}

function update() {
  const { joining } = topics;
  const isOffered = Boolean(joining) && isLive();
  byId("joining").classList.toggle("empty", !isOffered);
  if (!isOffered) return;
  const { refusal, own, guests } = joining;
  form.hidden = Boolean(refusal);
  setText(byId("join-refusal"), refusal && sentence(`Nobody can join: ${refusal}`));
  setText(byId("join-state"), own.step === "playing" ? `You play as ${own.name}, in another tab.` : "Play beside the bots, in a tab of your own.");
  rebuild(byId("join-sides"), own.sides, () => joinButtons(own.sides, openOwnPage));
  rebuild(byId("join-guests"), guests, () => guests.map(guest));
}

form.elements.name.value = rememberedName();
form.addEventListener("submit", (event) => event.preventDefault());
byId("invite").addEventListener("click", ({ target }) => attempt(target, byId("join-error"), () => ask(societyPath("/guests"), {})));
watch("source", null, () => setText(byId("join-error"), ""));
watch("joining ended lost", byId("joining"), update);
