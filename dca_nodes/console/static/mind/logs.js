// The newest lines of a society's log. Those of a file follow its slider.

import { byId, el, rebuild } from "../dom.js";
import { colourOf } from "../format.js";
import { topics, watch } from "../link.js";
import { seek } from "../timeline.js";

const PAGE_LINES = 1000;
const list = byId("lines");

function row({ line, frame }) {
  const [, time, source, text] = /^(\S+) ([^:]*): (.*)$/s.exec(line) ?? [line, "", "", line];
  const stamp = frame === undefined ? el("span", { class: "quiet" }, time) : el("button", { title: "Go to this time", onclick: () => seek(frame) }, time);
  return el("li", { "--colour": colourOf(source) }, stamp, el("b", {}, source), el("span", {}, text));
}

function update() {
  const { logs, timeline, position } = topics;
  const wanted = byId("filter").value.toLowerCase();
  const found = (logs ?? []).map((line, index) => ({ line, frame: timeline?.lines[index] }))
    .filter(({ line }) => line.toLowerCase().includes(wanted));
  const past = timeline ? found.findLastIndex(({ frame }) => frame <= position) + 1 : found.length;
  const first = Math.max(Math.round(past / PAGE_LINES) - 1, 0) * PAGE_LINES;
  const lines = found.slice(first, first + 2 * PAGE_LINES);
  const follows = list.scrollTop + list.clientHeight >= list.scrollHeight - 20;
  rebuild(list, lines, () => (lines.length ? lines.map(row) : el("p", { class: "quiet" }, "No lines.")));
  if (timeline) markPresent(past - first - 1);
  else if (follows) list.scrollTop = list.scrollHeight;
}

function markPresent(present) {
  const rows = [...list.querySelectorAll("li")];
  const hasMoved = !rows[present]?.ariaCurrent;
  rows.forEach((each, index) => {
    each.classList.toggle("later", index > present);
    each.ariaCurrent = index === present ? "time" : null;
  });
  if (hasMoved) rows[Math.max(present, 0)]?.scrollIntoView({ block: "nearest" });
}

watch("logs position", list, update);
byId("filter").addEventListener("input", update);
