// The learning curve: kills and deaths a minute, over game time.

import { byId, setChildren, setText, svg } from "../dom.js";
import { clock, counted } from "../format.js";
import { topics, watch } from "../link.js";

const MARGIN = { left: 30, right: 18, top: 8, bottom: 22 };
const WINDOW = 8; // Each point is the mean of this many steps, since kills are rare.
const TICK_SECONDS = [15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];
const chart = byId("curve");

const sum = (counts) => counts.reduce((total, count) => total + count, 0);

function rates(counts, { step, seconds }) {
  return counts.map((_, index) => {
    const [first, end] = [Math.max(index + 1 - WINDOW, 0), Math.min((index + 1) * step, seconds)];
    return [end, (60 * sum(counts.slice(first, index + 1))) / Math.max(end - first * step, step)];
  });
}

function draw() {
  const curve = topics.curve ?? { step: 15, seconds: 0, kills: [0], deaths: [0] };
  const { width, height } = chart.getBoundingClientRect();
  const series = ["deaths", "kills"].map((name) => [name, rates(curve[name], curve)]);
  const span = Math.max(curve.seconds, 60);
  const top = 4 * Math.ceil(Math.max(1, ...series.flatMap(([, points]) => points.map(([, rate]) => rate))) / 4);
  const x = (seconds) => MARGIN.left + (seconds / span) * (width - MARGIN.left - MARGIN.right);
  const y = (rate) => MARGIN.top + (1 - rate / top) * (height - MARGIN.top - MARGIN.bottom);
  const tick = TICK_SECONDS.find((seconds) => span / seconds < width / 70) ?? span;
  setText(byId("totals"), topics.curve ? `${counted(sum(curve.kills), "kill")}, ${counted(sum(curve.deaths), "death")} in ${clock(curve.seconds)}` : "");
  setChildren(chart,
    [0, 1, 2, 3, 4].map((quarter) => (quarter * top) / 4).map((rate) => [
      svg("line", { x1: x(0), x2: x(span), y1: y(rate), y2: y(rate) }),
      svg("text", { x: x(0) - 8, y: y(rate) + 4, "text-anchor": "end" }, String(rate)),
    ]),
    Array.from({ length: Math.floor(span / tick) + 1 }, (_, index) =>
      svg("text", { x: x(index * tick), y: height - 4, "text-anchor": "middle" }, clock(index * tick))),
    topics.curve && series.map(([name, points]) => svg("g", { class: name },
      svg("polyline", { points: points.map(([seconds, rate]) => `${x(seconds)},${y(rate)}`).join(" ") }),
      svg("circle", { cx: x(points.at(-1)[0]), cy: y(points.at(-1)[1]), r: 4 }))));
}

watch("curve", chart, draw);
new ResizeObserver(draw).observe(chart.parentElement);
