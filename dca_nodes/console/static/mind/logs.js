// The newest lines of the society's log.

import { byId, el, rebuild } from "../dom.js";
import { colourOf } from "../format.js";
import { topics, watch } from "../link.js";

const MAX_LINES = 2000;
const list = byId("lines");

function row(line) {
  const [, time, source, text] = /^(\S+) ([^:]*): (.*)$/s.exec(line) ?? [line, "", "", line];
  return el("li", { "--colour": colourOf(source) }, el("span", { class: "quiet" }, time), el("b", {}, source), el("span", {}, text));
}

function update() {
  const wanted = byId("filter").value.toLowerCase();
  const lines = (topics.logs ?? []).filter((line) => line.toLowerCase().includes(wanted)).slice(-MAX_LINES);
  const follows = list.scrollTop + list.clientHeight >= list.scrollHeight - 20;
  rebuild(list, lines, () => (lines.length ? lines.map(row) : el("p", { class: "quiet" }, "No lines.")));
  if (follows) list.scrollTop = list.scrollHeight;
}

watch("logs", list, update);
byId("filter").addEventListener("input", update);
