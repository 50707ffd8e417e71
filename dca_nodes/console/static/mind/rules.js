// FALCON's rules, a page at a time and the newest first, and the one that is firing.

import { byId, el, isShown, rebuild, setText, setUsable } from "../dom.js";
import { counted, reason } from "../format.js";
import { ask, topics, watch } from "../link.js";
import { isAtWork, nodeNamed, stateInWords } from "./present.js";

const panels = new Map();

/** A rule is the same one when only its reward has changed. */
const gist = (text) => text.split(" WITH ")[0];

function panel(node) {
  const parts = { node, size: el("span", { class: "quiet" }), firing: el("div", { class: "firing", tabindex: 0 }), list: el("ol", { tabindex: 0 }) };
  function find(words) {
    [parts.words.value, parts.pages.selectedIndex] = [words, 0];
    fetchRules(parts);
  }
  parts.words = el("input", { type: "search", placeholder: "Search", title: "A rule's number, or phrases with commas between them", "aria-label": `Find rules of ${node}`, oninput: () => find(parts.words.value) });
  parts.pages = el("select", { "aria-label": `Page of the rules of ${node}`, onchange: () => fetchRules(parts) });
  parts.locate = el("button", { onclick: () => find(parts.gist) }, "Find the firing rule");
  panels.set(node, parts);
  return el("section", { class: "panel", "data-network": node }, el("h2", {}, node, parts.size), parts.firing,
    el("div", { class: "row" }, parts.words, parts.pages, parts.locate), parts.list);
}

function row({ number, text, reward, updates }) {
  return el("li", { "data-gist": gist(text) }, el("span", { class: "quiet number" }, number), reason(text),
    el("span", { class: "meter", "--share": `${100 * reward}%`, title: "Reward" }),
    el("span", { class: "quiet", title: "Times learned" }, `${updates}×`));
}

const questionOf = ({ node, words, pages }) => ({ source: topics.source, node, words: words.value, page: Math.max(pages.selectedIndex, 0) });
const wanted = (parts) => JSON.stringify([questionOf(parts), topics.networks?.[parts.node]]);

/** One request at a time. What was asked meanwhile is asked for when it ends. */
async function fetchRules(parts) {
  parts.words.disabled = parts.pages.disabled = Boolean(topics.lost);
  if (topics.lost && !parts.answered) rebuild(parts.list, null, () => el("p", { class: "quiet" }, "The rules cannot be read without the console."));
  if (parts.isAsking || topics.lost) return;
  parts.isAsking = true;
  while (parts.answered !== wanted(parts) && panels.get(parts.node) === parts && isShown(parts.list)) {
    const [asked, question] = [wanted(parts), JSON.stringify(questionOf(parts))];
    try {
      const answer = await ask("rules", questionOf(parts));
      if (question === JSON.stringify(questionOf(parts))) showPage(parts, answer);
      parts.answered = asked;
    } catch (error) {
      parts.answered = null;
      if (!topics.lost) rebuild(parts.list, error.message, () => el("p", { class: "error" }, error.message));
      break;
    }
  }
  parts.isAsking = false;
}

function showPage(parts, { size, found, page, pages, rules }) {
  const count = found < size ? `${found.toLocaleString("en")} of ${counted(size, "rule")}` : counted(size, "rule");
  setText(parts.size, count + (topics.timeline ? " when the recording began" : ", the newest first"));
  rebuild(parts.pages, pages, () => Array.from({ length: pages }, (_, index) => el("option", {}, `Page ${index + 1} of ${pages}`)));
  parts.pages.selectedIndex = page;
  rebuild(parts.list, [rules, size > 0], () => (rules.length || !size ? rules.map(row) : el("p", { class: "quiet" }, "No rule has that.")));
  const place = `${page} ${parts.words.value}`;
  if (parts.place !== place) [parts.place, parts.list.scrollTop] = [place, 0];
  showFiring();
}

function showRules() {
  const nodes = Object.keys(topics.networks ?? {});
  const none = topics.ended && !topics.networks
    ? "Rules are read only while a page shows the society, and none did."
    : "No FALCON node is here. The societies falcon and full have some, and their rules appear as they form.";
  rebuild(byId("networks"), [topics.source, nodes.length ? nodes : none], () => {
    panels.clear();
    return nodes.length ? nodes.map(panel) : el("p", { class: "panel quiet" }, none);
  });
  panels.forEach(fetchRules);
}

function firingOf(name) {
  const node = nodeNamed(name);
  if (node && !isAtWork(node)) return `nothing: ${stateInWords(node)}`;
  const proposals = topics.decision?.proposals ?? {};
  // A node that gives intents is heard through the one that carries them out.
  const said = proposals[name] ?? Object.values(proposals).find(({ intent }) => intent?.sender === name)?.intent;
  return said?.why || (topics.silence ? `not known: ${topics.silence}` : "nothing");
}

function showFiring() {
  for (const parts of panels.values()) {
    const why = firingOf(parts.node);
    parts.gist = gist(why);
    rebuild(parts.firing, why, () => [el("small", { class: "quiet" }, "Firing now"), reason(why)]);
    setUsable(parts.locate, why.startsWith("IF "));
    for (const item of parts.list.children) item.ariaCurrent = item.dataset.gist === parts.gist ? "true" : null;
  }
}

watch("networks ended lost", byId("networks"), showRules);
watch("networks decision", byId("networks"), showFiring);
