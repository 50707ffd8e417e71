// The learning curves: each player's kills and deaths a minute, over the game's time.

import { hrefTo } from "../address.js";
import { byId, el, rebuild, setChildren, setText, svg } from "../dom.js";
import { clock, COLOURS, totals } from "../format.js";
import { topics, watch } from "../link.js";

const MARGIN = { left: 30, right: 18, top: 8, bottom: 22 };
const WINDOW = 8; // Each point is the mean of this many steps, since kills are rare.
const TICK_SECONDS = [15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];
const EMPTY = { step: 15, seconds: 0, players: [], note: "" };
const chart = byId("curve");

const sum = (counts) => counts.reduce((total, count) => total + count, 0);
const colour = (index) => COLOURS[index % COLOURS.length];

function rates(counts, { start, end }, step) {
  const first = Math.min(Math.floor(start / step), counts.length - 1);
  const points = counts.slice(first, Math.max(Math.ceil(end / step), first + 1)).map((_, offset) => {
    const index = first + offset;
    const [from, until] = [Math.max(index + 1 - WINDOW, first), Math.min((index + 1) * step, end)];
    return [until, (60 * sum(counts.slice(from, index + 1))) / Math.max(until - Math.max(from * step, start), step)];
  });
  return [[start, points[0][1]], ...points];
}

function listPlayers() {
  const { players, note, seconds } = topics.curve ?? EMPTY;
  const own = players.find(({ source }) => source === topics.source) ?? players[0];
  setText(byId("totals"), own ? `${players.length > 1 ? `${own.name}: ` : ""}${totals({ ...own, is_partial: false })} in ${clock(own.end - own.start)}` : "");
  setText(byId("counted"), topics.curve ? note : "Nobody has played yet.");
  const rows = players.map((it) => [it.name, it !== own && it.source && hrefTo({ source: it.source }), totals(it)]);
  rebuild(byId("players"), rows, () => rows.map(([name, href, words], index) =>
    el("li", { "--mark": colour(index) }, href ? el("a", { href }, name) : el("b", {}, name), ` ${words}`)));
  chart.ariaLabel = `Kills and deaths a minute over ${clock(seconds)}`;
}

function draw() {
  const { players, step, seconds } = topics.curve ?? EMPTY;
  const { width, height } = chart.getBoundingClientRect();
  if (!width) return;
  // Kills go on top, since in a duel of two each player's lie on the other's deaths.
  const series = ["deaths", "kills"].flatMap((name) =>
    players.map((player, index) => ({ name, player, mark: colour(index), points: rates(player[name], player, step) })));
  const span = Math.max(seconds, 60);
  const top = 4 * Math.ceil(Math.max(1, ...series.flatMap(({ points }) => points.map(([, rate]) => rate))) / 4);
  const x = (time) => MARGIN.left + (time / span) * (width - MARGIN.left - MARGIN.right);
  const y = (rate) => MARGIN.top + (1 - rate / top) * (height - MARGIN.top - MARGIN.bottom);
  const tick = TICK_SECONDS.find((each) => span / each < width / 70) ?? span;
  const now = topics.timeline && x(topics.position * topics.timeline.period);
  setChildren(chart,
    [0, 1, 2, 3, 4].map((quarter) => (quarter * top) / 4).map((rate) => [
      svg("line", { x1: x(0), x2: x(span), y1: y(rate), y2: y(rate) }),
      svg("text", { x: x(0) - 8, y: y(rate) + 4, "text-anchor": "end" }, String(rate)),
    ]),
    Array.from({ length: Math.floor(span / tick) + 1 }, (_, index) =>
      svg("text", { x: x(index * tick), y: height - 4, "text-anchor": "middle" }, clock(index * tick))),
    now && svg("line", { class: "now", x1: now, x2: now, y1: y(0), y2: y(top) }),
    series.map(({ name, player, mark, points }) => svg("g", { class: name, "data-player": player.name, "--mark": mark },
      svg("title", {}, `${player.name}: ${name}`),
      svg("polyline", { points: points.map(([time, rate]) => `${x(time)},${y(rate)}`).join(" ") }),
      name === "kills" && svg("circle", { cx: x(points.at(-1)[0]), cy: y(points.at(-1)[1]), r: 4 }))));
}

watch("curve", chart, listPlayers);
watch("curve position", chart, draw);
new ResizeObserver(draw).observe(chart.parentElement);
