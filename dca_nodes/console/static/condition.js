// What the user must know on every view: an end, a lost console, a refusal, a society's problems.

import { byId, el, rebuild, setChildren } from "./dom.js";
import { folded, totals } from "./format.js";
import { publish, topics, watch } from "./link.js";
import { nameOf, offers } from "./sources.js";

const REFUSAL_MS = 6000;
const banner = byId("banner");
let refusal = null;
let refusalTimer;

const withoutPrefix = (text, prefix) => (text.startsWith(prefix) ? text.slice(prefix.length) : text);

/** The launcher's own words, or else each player's totals. */
const resultOf = ({ ended, curve, source }) => withoutPrefix(ended.text, `${nameOf(source)}: `) || curve?.players.map((it) => `${it.name}: ${totals(it)}`).join("; ");

function condition() {
  const { ended, lost, closed, role, phase } = topics;
  if (refusal) return { title: refusal.text, isRefusal: true };
  if (ended && (closed || !(lost || topics.sourceless))) {
    const title = `${nameOf(topics.source)} has ${ended.problem ? "failed" : "ended"}.`;
    return { title, isCalm: !ended.problem, lines: [ended.problem, resultOf(topics), closed && "The console has stopped too."] };
  }
  if (closed && role !== "organiser" && phase?.step === "done") return null;
  if (closed) return { title: "The console has been stopped.", isCalm: true, lines: ["This page no longer changes."] };
  return lost ? { title: "The console does not answer.", lines: ["If it has been started again, open its new address."] } : null;
}

function show() {
  const now = condition();
  const links = topics.ended && !topics.lost && !refusal ? offers() : [];
  banner.hidden = !now;
  banner.classList.toggle("calm", Boolean(now?.isCalm));
  rebuild(banner, [now, links.map((link) => link.href)], () => now && [
    el(now.isRefusal ? "span" : "b", {}, now.title), " ",
    now.lines?.map((line) => line && [el("div", {}, folded(line)), " "]), links,
    now.isRefusal && el("button", { onclick: () => refuse(null) }, "Close"),
  ]);
}

function refuse(news) {
  clearTimeout(refusalTimer);
  refusal = news;
  if (news && !news.stays) refusalTimer = setTimeout(() => refuse(null), REFUSAL_MS);
  show();
}

/** Without the console, nobody knows whether a node still runs. */
function doubtNodes() {
  const { lost, ended, status, timeline } = topics;
  if (!lost || ended || timeline || !status) return;
  const nodes = status.nodes.map((node) => ({ ...node, state: "unknown", rate: 0 }));
  const hosts = status.hosts.map((host) => ({ ...host, state: "", round_trip: null }));
  const links = status.links.map((link) => ({ ...link, delay: null }));
  publish({ status: { ...status, nodes, hosts, links, ticks: { ...status.ticks, age: null, round_trip: null } }, mind: null });
}

watch("lost closed ended curve sources address view", null, show);
watch("lost", null, doubtNodes);
watch("source lost", null, () => refuse(null));
watch("refusal", null, () => topics.refusal && refuse(topics.refusal));
watch("problems", null, () => setChildren(byId("problems"), (topics.problems ?? []).map((line) => el("li", {}, folded(line)))));
