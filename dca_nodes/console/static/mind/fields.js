// The inspector's forms. Each shows what is stored until something else is typed, and then keeps that.

import { el, rebuild, setText } from "../dom.js";

const PRIORITY_LIMIT = 1000;
const LONGEST_DEADLINE_MS = 86_400_000;

const exactMs = (seconds) => String(Number((1000 * seconds).toPrecision(12)));
const numberIn = (text) => (/^[+-]?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : NaN);

function priorityIn(text) {
  const priority = numberIn(text);
  if (Number.isInteger(priority) && Math.abs(priority) <= PRIORITY_LIMIT) return priority;
  throw new Error(`“${text}” will not do as a priority; give a whole number from -${PRIORITY_LIMIT} to ${PRIORITY_LIMIT}.`);
}

function secondsIn(text) {
  if (!text) return null;
  const ms = numberIn(text.replace(/\s*ms$/, ""));
  if (ms > 0 && ms <= LONGEST_DEADLINE_MS) return ms / 1000;
  const advice = ms > 0 ? `at most ${LONGEST_DEADLINE_MS.toLocaleString("en")} ms, which is a day` : "a number of ms above 0";
  throw new Error(`“${text}” will not do as a deadline; give ${advice}, or leave it empty for the whole tick.`);
}

/** `order(button, request)` sends what `request()` returns, and gives true if that was done. */
function field(order, label, input, verb, request) {
  let stored = null;
  let isTyped = false;
  const button = el("button", {}, verb);
  input.addEventListener("input", () => (isTyped = input.value !== stored));
  input.addEventListener("keydown", ({ key }) => {
    if (key === "Escape" && stored !== null) [input.value, isTyped] = [stored, false];
  });
  async function onsubmit(event) {
    event.preventDefault();
    const sent = input.value;
    if ((await order(button, () => request(sent.trim()))) && input.value === sent) isTyped = false;
  }
  function show(value, options) {
    const typed = input.value;
    if (options && rebuild(input, options, () => options.map((option) => el("option", {}, option)))) {
      if (options.includes(typed)) input.value = typed;
      else isTyped = false;
    }
    if (value === undefined) return;
    if (!isTyped && input.value !== value) input.value = value;
    stored = value;
  }
  return { form: el("form", { onsubmit }, el("label", {}, label, input), button), show };
}

/** The forms of one node, and the function that shows its newest status in them. */
export function fieldsOf(node, order) {
  let agentNow;
  const text = (attributes) => el("input", { autocomplete: "off", spellcheck: "false", ...attributes });
  const held = el("p", { class: "quiet held" });
  const agent = field(order, "Agent", text({ list: "agents" }), "Swap",
    (value) => ({ do: "swap", node, agent: value && value !== agentNow ? value : null }));
  const priority = field(order, "Priority", text(), "Set", (value) => ({ do: "priority", node, priority: priorityIn(value) }));
  const deadline = field(order, "Deadline, in ms", text({ placeholder: "whole tick" }), "Set",
    (value) => ({ do: "deadline", node, seconds: secondsIn(value) }));
  const host = field(order, "Host", el("select", {}), "Move", (value) => ({ do: "move", node, host: value }));
  const receiver = field(order, "Send to", el("select", {}), "Link", (value) => ({ do: "link", sender: node, receiver: value }));

  function show({ agent: name, priority: rank, given_deadline: given, host: where }, { budget, hosts, nodes }) {
    agent.show((agentNow = name));
    priority.show(String(rank));
    deadline.show(given ? exactMs(given) : "");
    host.show(where, hosts.map((each) => each.name));
    receiver.show(undefined, nodes.map((each) => each.name).filter((other) => other !== node));
    held.classList.toggle("binds", given > budget);
    setText(held, given > budget ? `Held to ${exactMs(budget)} ms by the tick's budget.` : `The tick's budget is ${exactMs(budget)} ms.`);
  }
  const pair = (...parts) => el("div", { class: "pair" }, parts);
  return { forms: [agent.form, pair(priority.form, deadline.form, held), host.form, receiver.form], show };
}
