// The chosen node: its figures, and the controls that steer it.

import { attempt, byId, el, rebuild } from "../dom.js";
import { milliseconds } from "../format.js";
import { isLive, publish, steer, topics, watch } from "../link.js";

const panel = byId("inspector");
const facts = el("dl", { class: "facts" });
const error = el("p", { class: "error", role: "alert" });
const controls = el("fieldset", {});
const switches = el("div", { class: "row" });
const wiring = el("fieldset", {});
const links = el("ul", {});

function order(request) {
  return attempt(controls, error, () => steer(request));
}

const button = (label, request, name) => el("button", { onclick: () => order(request), "aria-label": name }, label);
const select = (options, chosen) => el("select", {}, options.map((option) => el("option", { selected: option === chosen }, option)));

function form(label, field, verb, request) {
  function onsubmit(event) {
    event.preventDefault();
    order(request(field.value.trim()));
  }
  return el("form", { onsubmit }, el("label", {}, label, field), el("button", {}, verb));
}

function forms({ name: node, agent, priority, deadline, host }, hosts, others) {
  const number = (value, attributes) => el("input", { type: "number", value, ...attributes });
  return [
    form("Agent", el("input", { value: agent, list: "agents", spellcheck: "false" }), "Swap",
      (value) => ({ do: "swap", node, agent: value && value !== agent ? value : null })),
    form("Priority", number(priority, { required: true }), "Set", (value) => ({ do: "priority", node, priority: Number(value) })),
    form("Deadline, in ms", number(Number((1000 * deadline).toFixed(3)), { step: "any", placeholder: "the whole tick" }), "Set",
      (value) => ({ do: "deadline", node, seconds: value ? value / 1000 : null })),
    form("Host", select(hosts, host), "Move", (value) => ({ do: "move", node, host: value })),
    form("Send to", select(others), "Link", (receiver) => ({ do: "link", sender: node, receiver })),
  ];
}

function factsOf(node) {
  const { latency } = node;
  const rows = { Agent: node.agent, State: [node.state, node.status, node.error].filter(Boolean).join(": ") };
  if (latency) {
    rows.Process = `${node.pid ?? "none"}, ${Math.round(node.memory / 2 ** 20)} MB, ${Math.round(100 * node.cpu)}% CPU`;
    rows["p50, 95, 99"] = `${[latency.p50, latency.p95, latency.p99].map(milliseconds).join(", ")} ms`;
    rows.Messages = `${node.handled} handled, ${node.late} late, ${node.dropped} dropped`;
    rows.Restarts = String(node.restarts);
  }
  return Object.entries(rows).map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]);
}

function update() {
  const { status, chosen } = topics;
  const node = status?.nodes.find(({ name }) => name === chosen);
  panel.hidden = !node;
  const close = () => el("button", { onclick: () => publish({ chosen: null }) }, "Close");
  const isNew = rebuild(panel, node?.name, () => node && [el("h2", {}, el("span", {}, chosen), close()), facts, error, controls]);
  if (!node) return;
  const hosts = status.hosts.map(({ name }) => name);
  const others = status.nodes.map(({ name }) => name).filter((name) => name !== chosen);
  const own = status.links.filter(({ sender, receiver }) => [sender, receiver].includes(chosen));
  const toggle = node.state === "paused" ? ["Resume", "resume"] : ["Pause", "pause"];
  controls.hidden = !isLive();
  rebuild(facts, node, () => factsOf(node));
  rebuild(switches, [chosen, toggle], () => [toggle, ["Restart", "restart"]].map(([label, verb]) => button(label, { do: verb, node: chosen })));
  rebuild(wiring, [chosen, node.agent, node.priority, node.deadline, node.host, hosts, others], () => forms(node, hosts, others));
  rebuild(links, own, () => own.map(({ sender, receiver, types, idle }) =>
    el("li", { class: "row", title: types.join(", ") }, `${sender} → ${receiver}${idle ? " (idle)" : ""}`,
      button("Unlink", { do: "unlink", sender, receiver }, `Unlink ${sender} from ${receiver}`))));
  if (isNew) {
    error.textContent = "";
    panel.scrollIntoView({ block: "nearest" });
  }
}

controls.append(switches, wiring, links);
watch("status chosen ended", byId("side"), update);
