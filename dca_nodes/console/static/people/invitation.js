// A participant's link, ready to pass on.

import { el } from "../dom.js";

const STEP_COLOURS = { away: "var(--quiet)", playing: "var(--accent)" };

export function copyButton(link, what = "link") {
  async function copy({ target }) {
    try {
      await navigator.clipboard.writeText(link);
      target.textContent = "Copied";
    } catch {
      prompt(`Copy this ${what}:`, link); // Over plain HTTP, only a page on loopback may use the clipboard.
    }
  }
  return el("button", { onclick: copy }, `Copy ${what}`);
}

export function invitation({ name, role, step, link }) {
  return el("div", { class: "row invitation" },
    el("span", {}, el("b", {}, name), role && el("span", { class: "quiet" }, ` ${role}`)),
    el("span", { class: "chip", "--colour": STEP_COLOURS[step] ?? "var(--good)" }, step),
    el("a", { href: link, target: "_blank", "aria-label": `Open the page of ${name}` }, "Open"),
    copyButton(link));
}
