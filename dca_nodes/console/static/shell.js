// The frame around the views: which one is on show.

import { hrefTo, viewOf } from "./address.js";
import { byId, el, setText } from "./dom.js";
import { counted } from "./format.js";
import { publish, topics, watch } from "./link.js";

const tabs = new Map([...document.querySelectorAll("nav a")].map((tab) => [viewOf(tab.hash), tab]));
let shown;

function showView() {
  if (!topics.role) return;
  const isOrganiser = topics.role === "organiser";
  const asked = viewOf(location.hash);
  const view = isOrganiser ? (tabs.has(asked) ? asked : "watch") : "play";
  const sourceless = "sourceless" in tabs.get(view).dataset;
  for (const [name, tab] of tabs) {
    tab.href = hrefTo({ view: name });
    tab.ariaCurrent = name === view ? "page" : null;
  }
  const facts = JSON.stringify([view, topics.role, topics.source, topics.gone]);
  if (facts === shown) return;
  shown = facts;
  const isEmpty = isOrganiser && !sourceless && Boolean(!topics.source || topics.gone);
  document.body.dataset.view = view;
  document.body.classList.toggle("sourceless", sourceless);
  byId("bar").hidden = !isOrganiser;
  byId("nothing").hidden = !isEmpty || Boolean(topics.gone);
  byId("gone").hidden = !isEmpty || !topics.gone;
  for (const part of document.querySelectorAll("[data-views]")) {
    part.hidden = isEmpty || !part.dataset.views.split(" ").includes(view);
  }
  byId("seat").hidden ||= !isOrganiser;
  publish({ view, sourceless });
}

watch("role address gone", null, showView);
watch("choices", null, () => {
  if (!topics.choices) return;
  for (const list of ["agents", "arenas"]) {
    byId(list).replaceChildren(...topics.choices[list].map((value) => el("option", { value })));
  }
  setText(byId("bots"), topics.choices.bots.join(", "));
});
watch("status timeline", null, () => {
  const ticks = topics.status?.ticks;
  setText(byId("ticks"), ticks ? `${counted(ticks.total, "tick")}, ${ticks.missed} missed` : (topics.timeline?.about ?? ""));
});
