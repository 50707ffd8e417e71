// The society as a graph, grouped by host.

import { byId, el, isShown, rebuild, setChildren, setText, svg } from "../dom.js";
import { colourOf, counted, milliseconds } from "../format.js";
import { publish, topics, watch } from "../link.js";
import { placeDelays, showDelays } from "./delays.js";
import { ranksOf, routes } from "./layout.js";

const BODY_PARTS = ["move", "look", "trigger", "weapon"];
const upright = matchMedia("(max-width: 760px)");
const cards = new Map();
const hostTitles = new Map();
const sizes = new ResizeObserver(drawLinks); // Of each card too, since one that grows moves those below it.
let paths = [];
let drawn;
let seen = {};

/** Without the delays, which change all the time and redraw nothing. */
const wiringOf = (status) => JSON.stringify(status?.links.map(({ delay, ...link }) => link));

const linksOf = (status) => status.links.filter(({ sender, receiver }) => cards.has(sender) && cards.has(receiver));

function card({ name }) {
  const parts = Object.fromEntries(["agent", "won", "rate", "time", "priority", "trouble"].map((part) => [part, el("span", { class: part })]));
  parts.agent.classList.add("quiet");
  parts.priority.title = "Priority";
  parts.meter = el("span", { class: "meter" });
  const choose = () => publish({ chosen: topics.chosen === name ? null : name });
  parts.button = el("button", { class: "node", "data-node": name, onclick: choose },
    el("b", {}, name), parts.priority, parts.agent, parts.won,
    el("span", { class: "split" }, parts.rate, parts.time), parts.meter, parts.trouble);
  cards.set(name, parts);
  sizes.observe(parts.button);
  return parts.button;
}

/** Every link that this source has shown. Cards are placed by these, so that cutting one moves no card. */
function linksSoFar({ links }) {
  if (!seen.links || seen.source !== topics.source) seen = { source: topics.source, links: new Map() };
  for (const link of links) seen.links.set(`${link.sender} ${link.receiver}`, link);
  return [...seen.links.values()];
}

function whyNoSociety() {
  if (topics.timeline) return "A trace holds the play, and not the society that made it.";
  return topics.ended ? "It ended before the console had seen its nodes." : "Asking attention…";
}

function hostsOf(status, ranks) {
  for (const { button } of cards.values()) sizes.unobserve(button);
  cards.clear();
  hostTitles.clear();
  if (!status) return el("p", { class: "quiet" }, whyNoSociety());
  const depth = Math.max(...ranks.values()) + 1;
  byId("graph").style.setProperty("--depth", depth);
  return status.hosts.map((host) => {
    const nodes = status.nodes.filter((node) => node.host === host.name);
    const rank = (_, index) => el("div", { class: "rank" }, nodes.filter((node) => ranks.get(node.name) === index).map(card));
    hostTitles.set(host.name, el("h3", {}));
    return el("section", { class: "host", "data-host": host.name }, hostTitles.get(host.name), Array.from({ length: depth }, rank));
  });
}

/** Words for a time that may not have been measured. */
const timed = (seconds, words) => seconds != null && words(`${milliseconds(seconds)} ms`);

function showRoundTrips({ hosts = [], ticks = {} }) {
  for (const { name, address, state, round_trip } of hosts) {
    const parts = [`host ${name}`, address, state, timed(round_trip, (time) => `round trip ${time}`)];
    setText(hostTitles.get(name), parts.filter(Boolean).join(" · "));
  }
  setText(byId("delay"), [
    timed(ticks.age, (time) => `An action is ${time} old when it is applied.`),
    timed(ticks.round_trip, (time) => `The round trip to the game server takes ${time}.`),
  ].filter(Boolean).join(" "));
}

function showStatus() {
  const { status } = topics;
  const ranks = status && ranksOf(status.nodes, linksSoFar(status));
  const shape = [status?.hosts.map((host) => host.name), status?.nodes.map(({ name, host }) => [name, host, ranks.get(name)]), !status && whyNoSociety()];
  const changed = rebuild(byId("hosts"), shape, () => hostsOf(status, ranks)) || drawn !== wiringOf(status);
  showRoundTrips(status ?? {});
  for (const node of status?.nodes ?? []) {
    const parts = cards.get(node.name);
    if (!parts) continue;
    const isTimed = node.latency && node.rate > 0;
    const share = isTimed ? node.latency.p95 / node.deadline : 0;
    parts.button.dataset.state = node.state;
    setText(parts.agent, node.agent.split("/").at(-1).replace(/^\w+(\.\w+){2,}:/, ""));
    setText(parts.priority, node.priority ? `▲${node.priority}` : "");
    setText(parts.rate, `${node.rate.toFixed(0)}/s`);
    setText(parts.time, node.latency ? `${isTimed ? milliseconds(node.latency.p95) : "–"} / ${milliseconds(node.deadline)} ms` : "");
    const troubles = [node.restarts && counted(node.restarts, "restart"), node.late && `${node.late} late`, node.dropped && `${node.dropped} dropped`];
    setText(parts.trouble, troubles.filter(Boolean).join(", "));
    parts.meter.hidden = !node.latency;
    parts.meter.style.setProperty("--share", `${100 * share}%`);
    parts.meter.style.setProperty("--fill", `var(--${share > 1 ? "bad" : share > 0.5 ? "accent" : "good"})`);
  }
  if (changed) drawLinks();
  else showWinners();
}

function drawLinks() {
  if (!isShown(byId("graph"))) return;
  const origin = byId("graph").getBoundingClientRect();
  function boxOf(element) {
    const { x, y, width, height } = element.getBoundingClientRect();
    return new DOMRect(x - origin.x, y - origin.y, width, height);
  }
  const hostOf = (name) => cards.get(name).button.closest(".host");
  const boxes = new Map([...cards].map(([name, { button }]) => [name, Object.assign(boxOf(button), { host: hostOf(name) })]));
  const links = topics.status ? linksOf(topics.status) : [];
  drawn = wiringOf(topics.status);
  paths = routes(links, boxes, upright.matches)
    .map(({ d, isBack }, index) => ({ link: links[index], path: svg("path", { d, class: isBack && "back" }) }));
  setChildren(byId("links"), paths.map(({ path }) => path));
  const crossings = paths.filter(({ link }) => hostOf(link.sender) !== hostOf(link.receiver)).map(({ link, path }) => {
    const [from, to] = [link.sender, link.receiver].map((name) => boxOf(hostOf(name)));
    return { link, path, host: hostOf(link.receiver).dataset.host, border: from.top < to.top ? from.bottom : from.top };
  });
  placeDelays(crossings, [...boxes.values(), ...[...hostTitles.values()].map(boxOf)]);
  showWinners();
}

/** Short enough for one line of a card. */
function partsInWords(parts) {
  const others = BODY_PARTS.filter((part) => !parts.includes(part));
  return ["whole body", `all but ${others[0]}`][others.length] ?? parts.join(" · ");
}

function showWinners() {
  const winners = Object.entries(topics.decision?.action.winners ?? {});
  const wonBy = (name) => winners.filter(([, node]) => node === name).map(([part]) => part);
  for (const [name, { button, won }] of cards) {
    const parts = wonBy(name);
    setText(won, parts.length ? partsInWords(parts) : button.dataset.state);
    button.ariaPressed = String(name === topics.chosen);
    button.classList.toggle("winning", parts.length > 0);
    if (parts.length) button.style.setProperty("--colour", colourOf(name));
  }
  const arbiters = paths.filter(({ link }) => link.types.includes("Action")).map(({ link }) => link.sender);
  const isPaused = (name) => cards.get(name)?.button.dataset.state === "paused";
  for (const { link, path } of paths) {
    path.classList.toggle("resting", isPaused(link.sender) || isPaused(link.receiver));
    const isWinning = link.types.includes("Proposal") && arbiters.includes(link.receiver) && wonBy(link.sender).length > 0;
    path.classList.toggle("down", !link.up);
    path.classList.toggle("idle", Boolean(link.up && link.idle));
    path.classList.toggle("chosen", [link.sender, link.receiver].includes(topics.chosen));
    path.classList.toggle("winning", isWinning);
    if (isWinning) path.style.setProperty("--colour", colourOf(link.sender));
  }
  showDelays(topics.status?.links ?? [], topics.chosen);
}

watch("status timeline ended", byId("graph"), showStatus);
watch("decision chosen", byId("graph"), showWinners);
sizes.observe(byId("hosts"));
