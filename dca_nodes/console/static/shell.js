// The frame around the views: which one is on show, of which source, and what has gone wrong.

import { attempt, byId, el, rebuild, setChildren, setText } from "./dom.js";
import { counted } from "./format.js";
import { ask, connect, publish, topics, watch } from "./link.js";

const VIEWS = ["watch", "learning", "logs", "play", "studies"];
const REFUSAL_MS = 6000;
const banner = byId("banner");
let bannerTimer;

function showView() {
  if (!topics.role) return;
  const isOrganiser = topics.role === "organiser";
  const view = isOrganiser ? (VIEWS.find((name) => `#${name}` === location.hash) ?? "watch") : "play";
  const isEmpty = isOrganiser && view !== "studies" && !topics.source;
  document.body.dataset.view = view;
  byId("bar").hidden = !isOrganiser;
  byId("nothing").hidden = !isEmpty;
  for (const part of document.querySelectorAll("[data-views]")) {
    part.hidden = isEmpty || !part.dataset.views.split(" ").includes(view);
  }
  byId("seat").hidden ||= !isOrganiser;
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${view}` ? "page" : null;
  publish({ view });
}

function showBanner(text) {
  clearTimeout(bannerTimer);
  banner.textContent = text;
  banner.hidden = !text;
}

function showCondition() {
  if (topics.lost) showBanner("The console does not answer. If it has been started again, open its new address.");
  else showBanner(topics.ended && topics.view !== "studies" ? "This society has ended." : "");
}

function showRefusal(text) {
  showBanner(text);
  bannerTimer = setTimeout(showCondition, REFUSAL_MS);
}

function offerSources() {
  const { sources, source, ended } = topics;
  if (!sources) return;
  const listed = source && !sources.includes(source) ? [source, ...sources] : sources;
  const label = (each) => each.replace(/^live\//, sources.includes(each) ? "● " : "○ ").replace(/^file\//, "");
  rebuild(byId("source"), [listed, sources], () => listed.map((each) => el("option", { value: each }, label(each))));
  byId("source").value = source;
  byId("source").hidden = !listed.length;
  // An ended society stays on show until another runs. Files are named on purpose, so they come first.
  const running = sources.find((each) => each.startsWith("live/"));
  const next = source ? ended && running : (sources.find((each) => each.startsWith("file/")) ?? running);
  if (next) {
    Object.assign(topics, { source: next, ended: null });
    connect(next);
  }
}

async function openFile(file) {
  const error = el("p", {});
  await attempt(byId("open"), error, async () => connect(await ask(`files?name=${encodeURIComponent(file.name)}`, file)));
  if (error.textContent) showRefusal(error.textContent);
  byId("file").value = "";
}

addEventListener("hashchange", showView);
byId("source").addEventListener("change", (event) => connect(event.target.value));
byId("open").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", ({ target }) => target.files[0] && openFile(target.files[0]));

watch("role source", null, showView);
watch("sources source", null, offerSources);
watch("lost ended view", null, showCondition);
watch("refusal", null, () => topics.refusal && showRefusal(topics.refusal.text));
watch("choices", null, () => {
  for (const list of ["agents", "arenas"]) {
    byId(list).replaceChildren(...topics.choices[list].map((value) => el("option", { value })));
  }
  setText(byId("bots"), topics.choices.bots.join(", "));
});
watch("problems", null, () => setChildren(byId("problems"), (topics.problems ?? []).map((line) => el("li", {}, line))));
watch("status timeline", null, () => {
  const ticks = topics.status?.ticks;
  setText(byId("ticks"), ticks ? `${counted(ticks.total, "tick")}, ${ticks.missed} missed` : (topics.timeline?.about ?? ""));
});
