// The chosen node: the controls that steer it, and below them whatever can change in size.

import { attempt, byId, el, rebuild, setChildren, setText, setUsable } from "../dom.js";
import { folded, gistOf, milliseconds } from "../format.js";
import { isLive, publish, steer, topics, watch } from "../link.js";
import { fieldsOf } from "./fields.js";
import { nodeNamed } from "./present.js";
import { wiresOf } from "./wires.js";

const panel = byId("inspector");
let open = {};

function factsOf(node) {
  const { latency } = node;
  const rows = { Agent: node.agent };
  if (latency) {
    rows.Process = node.pid ? `${node.pid}, ${Math.round(node.memory / 2 ** 20)} MB, ${Math.round(100 * node.cpu)}% CPU` : "none";
    rows["p50, 95, 99"] = `${[latency.p50, latency.p95, latency.p99].map(milliseconds).join(", ")} ms`;
    rows.Messages = `${node.handled} handled, ${node.rate.toFixed(0)} a second, ${node.late} late, ${node.dropped} dropped`;
    rows.Restarts = String(node.restarts);
  }
  if (node.status) rows.Says = node.status;
  return Object.entries(rows).map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]);
}

function close() {
  const card = [...document.querySelectorAll("[data-node]")].find(({ dataset }) => dataset.node === topics.chosen);
  publish({ chosen: null });
  card?.focus({ preventScroll: true });
}

/** Builds the panel for one node of one source. Returns the function that brings it up to date. */
function build(name) {
  const error = el("p", { class: "error", role: "alert", tabindex: -1 });
  let refusal = ""; // The latest, if it is too long for its box.

  async function order(control, request) {
    let isDone = false;
    await attempt(control, error, async () => {
      await steer(request());
      isDone = true;
    });
    refusal = error.textContent.trimEnd().includes("\n") ? error.textContent : "";
    if (refusal) setText(error, `${gistOf(refusal)}\nThe whole message is below the links.`);
    update();
    return isDone;
  }

  const button = (label, request) => el("button", { onclick: (event) => order(event.currentTarget, request) }, label);
  // Pause and Resume are two buttons, so that a second click can never take back the first.
  const [pause, resume, restart] = ["Pause", "Resume", "Restart"].map((label) => button(label, () => ({ do: label.toLowerCase(), node: name })));
  const undo = button("Undo", () => ({ do: "undo", change: topics.history.at(-1).id }));
  const [state, latest, barred] = [el("span", { class: "chip" }), el("p", { role: "status" }), el("p", { class: "quiet barred" })];
  const [facts, fault] = [el("dl", { class: "facts" }), el("div", { class: "fault" })];
  const [fields, wires] = [fieldsOf(name, order), wiresOf(name, order)];
  // A refusal takes the place of the latest change, in a box of fixed size.
  const outcome = el("div", { class: "outcome" }, error, latest, barred);
  const controls = el("fieldset", {}, el("div", { class: "switches" }, pause, resume, restart, undo), outcome, fields.forms, wires.list);
  setChildren(panel, el("h2", {}, el("b", {}, name), state, el("button", { onclick: close }, "Close")), controls, fault, facts);

  return (node) => {
    const { status, watch_only, ended, lost, timeline } = topics;
    const history = topics.history ?? [];
    const reason = (ended && "This society has ended.") || (lost && "The console does not answer.") || watch_only || "";
    controls.hidden = Boolean(timeline);
    controls.disabled = !isLive() || Boolean(reason);
    state.dataset.state = node.state;
    setText(state, node.state);
    setText(barred, reason);
    setText(latest, history.length ? `${history.at(-1).words}.` : "No change has been made from the console.");
    setUsable(pause, node.state !== "paused");
    setUsable(resume, node.state !== "running");
    setUsable(undo, history.length);
    fields.show(node, status);
    wires.show(status, history);
    rebuild(fault, [refusal, node.error], () => [refusal, node.error].filter(Boolean).map(folded));
    rebuild(facts, node, () => factsOf(node));
  };
}

function update() {
  const { source, chosen } = topics;
  const node = nodeNamed(chosen);
  const isNew = node && (open.source !== source || open.chosen !== chosen);
  panel.hidden = !node;
  if (isNew) open = { source, chosen, show: build(chosen) };
  if (node) open.show(node);
  else open = {};
  if (isNew) panel.scrollIntoView({ block: "nearest" });
}

watch("status chosen history watch_only ended lost", byId("side"), update);
