// Beside the map: the sides, the team-mates, and a legend of what is marked.

import { byId, el, rebuild } from "../dom.js";
import { ACCENT, CROSS, INTENT, ROUTE, TARGET, circle, matesOf } from "./marks.js";
import { flagIcon, icon, standing, standings } from "./sides.js";

const PLAIN = "#e8ecf3";
const ring = (more) => icon({ shape: circle(5), colour: PLAIN, isHollow: true, ...more });
const line = (colour) => icon({ shape: "M-8 0H8", colour });
const goal = (shape) => icon({ shape, colour: INTENT, isHollow: true, box: "-14 -14 28 28" });
const patch = (colour) => icon({ shape: "M-7 -4H7V4H-7Z", colour });

/** For each kind of mark, its icon and its name. */
const ENTRIES = {
  seen: () => [ring({ isHollow: false }), "in sight"],
  remembered: () => [ring(), "remembered"],
  told: () => [ring({ isDashed: true }), "told"],
  route: () => [line(ROUTE), "route"],
  trail: () => [line(ACCENT), "trail"],
  intent: () => [goal(TARGET), "intent"],
  "keep away": () => [goal(CROSS), "keep away"],
  base: () => [ring({ shape: circle(8) }), "base"],
  flag: () => [flagIcon(PLAIN), "flag"],
  "last known": () => [flagIcon(PLAIN, true), "last known"],
  pad: (colour) => [patch(colour), "jump pad"],
  teleporter: (colour) => [patch(colour), "teleporter"],
};

/** An entry stays for the rest of the episode, or the legend and the map above it would never hold still. */
let listed = { episode: null, kinds: new Map() };

/** `marks` are all that the map has drawn. */
export function describeMap(pose, mind, marks) {
  if (listed.episode !== pose?.episode) listed = { episode: pose?.episode, kinds: new Map() };
  for (const { kind, colour } of marks) listed.kinds.set(kind, colour);
  const kinds = Object.keys(ENTRIES).filter((kind) => listed.kinds.has(kind));
  rebuild(byId("legend"), kinds, () => kinds.map((kind) => el("li", {}, ENTRIES[kind](listed.kinds.get(kind)))));

  const sides = pose ? standings(pose) : [];
  rebuild(byId("sides"), sides, () => sides.map(standing));
  const mates = (pose ? matesOf(pose, mind) : []).map(({ name, doing }) => [name, doing]);
  rebuild(byId("mates"), mates, () => mates.map(([name, doing]) => el("li", {}, el("b", {}, name), doing && ` ${doing}`)));
  byId("overhead").ariaLabel = ["The level from above", ...marks.map(({ label }) => label).filter(Boolean)].join(". ");
}

/** Another source may have the same episode number. */
export const forgetLegend = () => (listed = { episode: null, kinds: new Map() });
