// The teams: how each looks, and what every player is told of them and of the flags.

import { el, svg } from "../dom.js";
import { topics } from "../link.js";

// A shape as well as a colour, for those who cannot tell the colours apart. Each is an SVG path about its centre.
const LOOKS = [
  { colour: "#ff5548", shape: "M-5.5 -5.5H5.5V5.5H-5.5Z" },
  { colour: "#5b8cff", shape: "M0 -8L7.5 5.5H-7.5Z" },
  { colour: "#62d962", shape: "M0 -8L8 0L0 8L-8 0Z" },
  { colour: "#f0dc4a", shape: "M0 8L7.5 -5.5H-7.5Z" },
  { colour: "#c58cff", shape: "M-4 -6.5H4L7.5 0L4 6.5H-4L-7.5 0Z" },
  { colour: "#5fe0e8", shape: "M-2.5 -7H2.5V-2.5H7V2.5H2.5V7H-2.5V2.5H-7V-2.5H-2.5Z" },
];
const NAMED = ["red", "blue"];
const NO_SIDES = "co-op"; // The team of everyone in a game against monsters.
const others = [];

export const FLAG = "M0 0V-18L12 -14L0 -10";

/** Null for a player who is on no side. A side that is not named for a colour keeps the look that it first got. */
export function lookOf(team) {
  if (!team || team === NO_SIDES) return null;
  if (NAMED.includes(team)) return LOOKS[NAMED.indexOf(team)];
  if (!others.includes(team)) others.push(team);
  return LOOKS[others.indexOf(team) % LOOKS.length];
}

export const isNamedForColour = (word) => NAMED.includes(word);

/** The sides in play, in an order that is the same for every player. A trace tells only of its own. */
function sidesOf({ me, board }) {
  if (!lookOf(me.team)) return [];
  const teams = [...(board?.players ?? []), me].map(({ team }) => team).filter(Boolean).sort();
  const sides = [...new Set([...Object.keys(board?.scores ?? {}), ...teams])];
  sides.forEach(lookOf);
  return sides;
}

export const nameOf = (id, { board, figures }) =>
  board?.players.find((player) => player.id === id)?.name ?? figures.find((figure) => figure.id === id)?.label;

/** Such as "at home" or "carried by Ada". `me` is what to call the player whose frame it is. */
export function stateOf({ state, carrier }, frame, me = frame.me.name) {
  if (state !== "carried") return state === "home" ? "at home" : state;
  const name = carrier === null ? null : carrier === frame.me.id ? me : nameOf(carrier, frame);
  return name ? `carried by ${name}` : "carried";
}

/** One of the map's marks, small enough for a line of text. */
export const icon = ({ shape, colour, isHollow, isDashed, box = "-9 -9 18 18" }) =>
  svg("svg", { class: "mark", viewBox: box, "aria-hidden": "true" },
    svg("path", { d: shape, fill: isHollow ? "none" : colour, stroke: colour, "stroke-width": 1.6, "stroke-dasharray": isDashed && "3 2.5" }));

export const flagIcon = (colour, isHollow) => icon({ shape: FLAG, colour, isHollow, box: "-5 -19 20 20" });

/** Each side's score and flag. `me` is as for `stateOf`. */
export function standings(frame, me) {
  return sidesOf(frame).map((side) => {
    const flag = frame.flags.find(({ team }) => team === side);
    const score = frame.board?.scores[side] ?? topics.duel_scores?.[side];
    return { side, score, isOurs: side === frame.me.team, flag: flag && stateOf(flag, frame, me), state: flag?.state };
  });
}

export function standing({ side, score, isOurs, flag, state }) {
  const look = lookOf(side);
  return el("li", { "data-side": side, class: isOurs && "ours", "--side": look.colour },
    el("span", { class: "side" }, icon(look), el("span", {}, side), typeof score === "number" && el("b", {}, String(score))),
    flag && el("span", { class: `flag ${state}`, title: `The ${side} flag is ${flag}` }, flagIcon(look.colour, state !== "home"), el("span", {}, flag)));
}
