// Choosing a society or a file. Once one is chosen, only the user changes it.

import { go, hasSource, hrefTo } from "./address.js";
import { attempt, byId, el, rebuild } from "./dom.js";
import { ask, publish, topics, watch } from "./link.js";

const menu = byId("source");

const inState = (state) => (topics.sources ?? []).filter((each) => each.state === state);

export const nameOf = (source) => (source.startsWith("live/") ? source.split("/")[1] : source.replace(/^file\//, ""));

/** Links to the societies that are running, other than the one on show. */
export function offers() {
  const others = inState("running").filter(({ source }) => source !== topics.source);
  return others.map(({ source, name }) =>
    el("a", { href: hrefTo({ source }) }, `Go to ${name === nameOf(topics.source) ? "the new " : ""}${name}`));
}

function label({ name, state, ended_at }) {
  if (state === "ended") return `○ ${name}, ended ${new Date(1000 * ended_at).toTimeString().slice(0, 8)}`;
  return { running: `● ${name}`, gone: `${name} (gone)` }[state] ?? name;
}

function offerSources() {
  const { sources, source } = topics;
  if (!sources) return;
  const listed = [...inState("running"), ...inState("file"), ...inState("ended").reverse()];
  if (source && !listed.some((each) => each.source === source)) listed.unshift({ source, name: nameOf(source), state: "gone" });
  rebuild(menu, listed, () => listed.map((each) => el("option", { value: each.source }, label(each))));
  menu.value = source;
  menu.hidden = !listed.length;
  // Files are named on purpose, so they come first.
  const first = inState("file")[0] ?? listed[0];
  if (first && !hasSource()) go({ source: first.source }, { replace: true });
}

function showGone() {
  if (!topics.gone) return;
  const why = topics.source.startsWith("live/")
    ? "That run has ended, and this console does not hold it. It keeps only the latest societies that ended while it ran."
    : "This console has no such file open. Open it again with “Open a file…”.";
  rebuild(byId("gone"), [topics.source, topics.sources, topics.view], () =>
    [el("h2", {}, `${nameOf(topics.source)} is gone`), el("p", {}, why), offers()]);
}

async function openFile(file) {
  const error = el("p", {});
  await attempt(byId("open"), error, async () => {
    const source = await ask(`files?name=${encodeURIComponent(file.name)}`, file);
    go(source === "studies" ? { view: source } : { source, ...(topics.sourceless && { view: "watch" }) });
  });
  if (error.textContent) publish({ refusal: { text: error.textContent, stays: true } });
  byId("file").value = "";
}

menu.addEventListener("change", () => go({ source: menu.value }));
byId("open").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", ({ target }) => target.files[0] && openFile(target.files[0]));

watch("sources source", null, offerSources);
watch("sources gone view", null, showGone);
watch("lost", null, () => (menu.disabled = byId("open").disabled = topics.lost));
