// Numbers, names and rules as people read them.

import { el } from "./dom.js";

export const COLOURS = ["#ffb547", "#8ab4ff", "#e59cff", "#9be37f", "#ff9c8a", "#6fdcf0"];
const colours = new Map();

export function colourOf(name) {
  if (!colours.has(name)) colours.set(name, COLOURS[colours.size % COLOURS.length]);
  return colours.get(name);
}

export function clock(seconds) {
  const whole = Math.floor(seconds + 1e-6); // A sum of frames may fall just short of its second.
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export const milliseconds = (seconds) => String(Number((seconds * 1000).toFixed(seconds < 0.001 ? 2 : seconds < 0.01 ? 1 : 0)));

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Of one player of the topic `curve`. */
export function totals({ kills, deaths, start, is_partial }) {
  const [killed, died] = [kills, deaths].map((counts) => counts.reduce((total, count) => total + count, 0));
  return `${counted(killed, "kill")}, ${counted(died, "death")}${is_partial ? ` (counted from ${clock(start)}, when the console found it)` : ""}`;
}

/** Text of several lines, folded under the one that says most: a traceback's last, or else the first. */
export function folded(text) {
  const lines = text.trimEnd().split("\n");
  return lines.length > 1 ? el("details", { class: "folded" }, el("summary", {}, gistOf(text)), el("pre", { tabindex: 0 }, text)) : text;
}

export const gistOf = (text) => text.trimEnd().split("\n").at(/^\s*(Traceback |File ")/m.test(text) ? -1 : 0);

/** A decider's reason. A FALCON rule gets its parts set off. */
export function reason(text) {
  const [, conditions, action, reward] = /^IF (.*) THEN (.*) WITH (.*)$/.exec(text) ?? [];
  if (!action) return el("p", {}, text);
  const keyword = (word) => el("i", {}, word);
  return el("p", { class: "rule" }, keyword("IF "), conditions, keyword(" THEN "), el("strong", {}, action), keyword(` WITH ${reward}`));
}
