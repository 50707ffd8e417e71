// A label with its delay on each link between two hosts.

import { byId, el, setChildren, setText } from "../dom.js";
import { milliseconds } from "../format.js";

const [WIDTH, HEIGHT, STEP] = [46, 16, 4];
let labels = [];

const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

function placesAlong(path) {
  const [count, rightmost] = [Math.ceil(path.getTotalLength() / STEP), byId("graph").clientWidth - WIDTH];
  return Array.from({ length: count }, (_, index) => path.getPointAtLength(index * STEP))
    .map(({ x, y }) => new DOMRect(Math.max(0, Math.min(x - WIDTH / 2, rightmost)), y - HEIGHT / 2, WIDTH, HEIGHT));
}

/**
 * Each crossing is a link, its path, and the height at which it leaves its sender's host. Its label goes on the
 * free place of its path that is nearest to that. `taken` are the rectangles that no label may cover.
 */
export function placeDelays(crossings, taken) {
  const used = [...taken];
  labels = crossings.flatMap(({ link: { sender, receiver }, path, border }) => {
    const distance = ({ y }) => Math.abs(y + HEIGHT / 2 - border);
    const place = placesAlong(path).sort((a, b) => distance(a) - distance(b)).find((box) => !used.some((other) => overlap(box, other)));
    if (!place) return []; // The inspector still has its delay.
    used.push(place);
    const name = `${sender} → ${receiver}`;
    const [x, y] = [place.x + WIDTH / 2, place.y + HEIGHT / 2];
    return { sender, receiver, label: el("li", { "data-delay": name, title: name, "--x": `${x}px`, "--y": `${y}px` }) };
  });
  setChildren(byId("delays"), labels.map(({ label }) => label));
}

export function showDelays(links, chosen) {
  for (const { sender, receiver, label } of labels) {
    const delay = links.find((link) => link.sender === sender && link.receiver === receiver)?.delay;
    setText(label, delay == null ? "" : `${milliseconds(delay)} ms`);
    label.className = !chosen ? "" : [sender, receiver].includes(chosen) ? "chosen" : "other";
  }
}
