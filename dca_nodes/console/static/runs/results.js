// The results of a game, a duel and a tournament.

import { el, svg } from "../dom.js";
import { clock, COLOURS, counted } from "../format.js";

const VERDICTS = { found: "found the CD" };
const CHART = { width: 300, height: 150, left: 26, right: 10, top: 8, bottom: 20 };

const quiet = (...children) => el("p", { class: "quiet" }, children);
const headline = (text) => el("p", { class: "headline" }, text);
const note = (text) => el("p", { class: "note" }, text);
const signed = (number, digits = 0) => `${number > 0 ? "+" : ""}${fixed(number, digits)}`;
const percent = (share) => `${fixed(100 * share)}%`;
const colourOf = (name, players) => COLOURS[players.findIndex((it) => it.name === name) % COLOURS.length];
const named = (name, players) => el("span", { class: "named", "--mark": colourOf(name, players) }, name);
const byScore = (rows) => rows.toSorted((one, other) => other.score - one.score);

/** An exact half goes to the even digit, as in the terminal and the report. */
function fixed(number, digits = 0) {
  const isHalf = Math.abs(number * 2 ** (digits + 1)) % 2 === 1;
  const step = 10 ** -digits;
  return (isHalf ? 2 * step * Math.round(number / step / 2) : number).toFixed(digits);
}

function table(caption, headings, rows) {
  return rows.length > 0 && el("div", { class: "wide" }, el("table", {}, el("caption", {}, caption),
    el("tr", {}, headings.map((heading) => el("th", {}, heading))),
    rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell ?? "–"))))));
}

function game({ map, seconds, kills, deaths, levels, players, sides, changed }) {
  const found = levels.filter(({ verdict }) => verdict === "found").length;
  const fights = `${counted(kills, "kill")}, ${counted(deaths, "death")}`;
  const teams = Object.entries(sides).map(([side, score]) => `${side} ${score}`).join(", ");
  return [
    headline(teams || (levels.length ? `Found the CD in ${found} of ${counted(levels.length, "level")}` : fights)),
    quiet(`${clock(seconds)} played, on ${map}`, (teams || levels.length > 0) && `; ${fights}`),
    changed && note("The bot was steered or taken over, so this is not its own result."),
    table("Levels", ["Level", "Outcome", "Seconds", "Health"],
      levels.map((level) => [level.title, VERDICTS[level.verdict] ?? level.verdict, fixed(level.seconds, 1), level.health])),
    table("The server's scoreboard", ["Player", "Kills", "Deaths", "Score"], byScore(players).map((it) => [it.name, it.kills, it.deaths, it.score])),
  ];
}

function chart(what, curves, players) {
  const { width, height, left, right, top, bottom } = CHART;
  const most = 2 * Math.ceil(Math.max(1, ...[curves.kills, curves.deaths].flatMap(Object.values).flat()) / 2);
  const x = (minute) => (left + (minute / curves.length) * (width - left - right)).toFixed(1);
  const y = (rate) => top + (1 - rate / most) * (height - top - bottom);
  return el("figure", {}, el("figcaption", {}, `${what} a minute`),
    svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${what} a minute` },
      [0, most / 2, most].map((rate) => [
        svg("line", { x1: x(0), x2: x(curves.length), y1: y(rate), y2: y(rate) }),
        svg("text", { x: left - 6, y: y(rate) + 4, "text-anchor": "end" }, rate),
      ]),
      ["start", "middle", "end"].map((anchor, half) =>
        svg("text", { x: x((half * curves.length) / 2), y: height - 4, "text-anchor": anchor }, clock(Math.round(30 * half * curves.length)))),
      Object.entries(curves[what.toLowerCase()]).map(([name, rates]) =>
        svg("polyline", { "--mark": colourOf(name, players), points: rates.map((rate, index) => `${x(curves.minutes[index])},${y(rate).toFixed(1)}`).join(" ") }))));
}

function duel({ map, minutes, seed, mode, players, teams, curves, visitors, changed }) {
  const hasSides = mode !== "deathmatch";
  const standing = (hasSides ? teams : byScore(players)).map(({ name, score }) => `${name} ${hasSides ? score : signed(score)}`).join(", ");
  return [
    headline(hasSides ? `${mode === "ctf" ? "Captures" : "Frags"}: ${standing}` : standing),
    quiet(`${clock(Math.round(60 * minutes))} of game time${map && ` on ${map}`}, seed ${seed}. A player's score is kills minus deaths.`),
    visitors.length > 0 && note(`Others played too, so these scores are not the bots' alone: ${visitors.join(", ")}.`),
    changed.length > 0 && note(`Changed during play, so these scores are not the bots' own: ${changed.join(", ")}.`),
    table("Scores", ["Player", ...(hasSides ? ["Side"] : []), "Kills", "Deaths", "Score", "Accuracy"], byScore(players).map((it) => [
      named(it.name, players), ...(hasSides ? [teams[it.team]?.name] : []), it.kills, it.deaths, signed(it.score), it.shots ? percent(it.hits / it.shots) : null,
    ])),
    el("div", { class: "charts" }, ["Kills", "Deaths"].map((what) => chart(what, curves, players))),
  ];
}

function tournament({ players, ratings, pairs, notes, games, size, rounds, has_report: hasReport }, run) {
  const [least, most] = [Math.min(...ratings.map(({ low }) => low)), Math.max(...ratings.map(({ high }) => high))];
  const at = (rating) => percent((rating - least) / (most - least || 1));
  const bar = ({ name, low, rating, high }) => el("span", { class: "interval", "--mark": colourOf(name, players), "--low": at(low), "--rating": at(rating), "--high": at(high) });
  const record = ({ wins, draws, losses }) => `${wins}–${draws}–${losses}`;
  return [
    quiet(`${games} of ${counted(size, "game")} played; ${counted(rounds, "round")} counted. `,
      hasReport && games === size && el("a", { href: `runs/${encodeURIComponent(run.name)}/report.html`, target: "_blank" }, "Open the full report")),
    table("Standings", ["Player", "Rating", "95% interval", "", "Won–drawn–lost"],
      ratings.map((it) => [named(it.name, players), fixed(it.rating), `${fixed(it.low)} to ${fixed(it.high)}`, bar(it), record(it)])),
    table("Pairings", ["Pair", "Margin", "95% interval", "Won–drawn–lost"], pairs.map((it) => [
      `${it.player} against ${it.opponent}`, signed(it.margin, 1), it.low === null ? null : `${signed(it.low, 1)} to ${signed(it.high, 1)}`, record(it),
    ])),
    notes.map(note),
  ];
}

export const RESULTS = { game, duel, tournament };
