// The delays of the links between hosts. Those that run side by side from one node to one host share a label.

import { byId, el, setChildren, setText } from "../dom.js";
import { milliseconds } from "../format.js";

const [WIDTH, SHARED_WIDTH, HEIGHT, STEP] = [54, 76, 18, 4];
let labels = [];

const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

function placesAlong(path, width) {
  const [count, rightmost] = [Math.ceil(path.getTotalLength() / STEP), byId("graph").clientWidth - width];
  return Array.from({ length: count }, (_, index) => path.getPointAtLength(index * STEP))
    .map(({ x, y }) => new DOMRect(Math.max(0, Math.min(x - width / 2, rightmost)), y - HEIGHT / 2, width, HEIGHT));
}

function bundlesOf(crossings) {
  const bundles = new Map();
  for (const crossing of crossings) {
    const key = `${crossing.link.sender} ${crossing.host} ${crossing.path.classList.contains("back")}`;
    bundles.set(key, [...(bundles.get(key) ?? []), crossing]);
  }
  return [...bundles.values()];
}

/**
 * Each crossing is a link, its path, its receiver's host, and the height at which it leaves its sender's. A label goes
 * on the free place of its paths that is nearest to that height. `taken` are the rectangles that no label may cover.
 */
export function placeDelays(crossings, taken) {
  const used = [...taken];
  labels = bundlesOf(crossings).flatMap((bundle) => {
    const [{ link: { sender }, border }] = bundle;
    const distance = ({ y }) => Math.abs(y + HEIGHT / 2 - border);
    const place = bundle.flatMap(({ path }) => placesAlong(path, bundle.length > 1 ? SHARED_WIDTH : WIDTH))
      .sort((a, b) => distance(a) - distance(b)).find((box) => !used.some((other) => overlap(box, other)));
    if (!place) return []; // The inspector still has its delay.
    used.push(place);
    const receivers = bundle.map(({ link }) => link.receiver);
    const [x, y] = [place.x + place.width / 2, place.y + HEIGHT / 2];
    const label = el("li", { "data-delay": `${sender} → ${receivers.join(", ")}`, "--x": `${x}px`, "--y": `${y}px` });
    return { sender, receivers, label };
  });
  setChildren(byId("delays"), labels.map(({ label }) => label));
}

export function showDelays(links, chosen) {
  for (const { sender, receivers, label } of labels) {
    const shown = receivers.includes(chosen) ? [chosen] : receivers;
    const timed = links.filter((link) => link.sender === sender && shown.includes(link.receiver) && link.delay != null);
    const delays = timed.map(({ delay }) => delay);
    const ends = new Set([Math.min(...delays), Math.max(...delays)].map(milliseconds));
    setText(label, timed.length ? `${[...ends].join("–")} ms` : "");
    label.title = timed.map(({ receiver, delay }) => `${sender} → ${receiver}: ${milliseconds(delay)} ms`).join("\n");
    label.className = !chosen ? "" : [sender, ...receivers].includes(chosen) ? "chosen" : "other";
  }
}
