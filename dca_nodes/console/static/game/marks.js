// What is marked on the map, worked out from one frame and one decision. The canvas and its legend both follow this.

import { topics } from "../link.js";
import { inWords, pursuit, thingOf } from "../mind/intents.js";
import { colourOfThing } from "./models.js";
import { FLAG, lookOf, nameOf, stateOf } from "./sides.js";

export const [ACCENT, ROUTE, INTENT] = ["#ffb547", "#5fd4c4", "#ff8ad8"];
export const circle = (radius) => `M${radius} 0A${radius} ${radius} 0 0 0 ${-radius} 0A${radius} ${radius} 0 0 0 ${radius} 0`;
export const TARGET = `${circle(10)}M7 0H14M-7 0H-14M0 7V14M0 -7V-14`;
export const CROSS = "M-8 -8L8 8M-8 8L8 -8";
const LARGE = ["player", "monster", "goal"];

/**
 * In the order of drawing. A mark has a `kind`, a `position`, a `colour` and a `shape`, which is an SVG path in
 * pixels. It may be hollow or dashed, large enough for labels to avoid, and have a `label`.
 */
export function marksOf(pose, mind) {
  const mates = matesOf(pose, mind);
  const isOther = ({ id }) => !mates.some((mate) => mate.id === id);
  const things = [
    ...(mind?.remembered ?? []).map(({ thing }) => thing).filter(isOther).map((thing) => markOf(thing, "remembered")),
    ...(mind?.told ?? []).map(({ thing }) => markOf(thing, "told")),
    ...pose.figures.filter((figure) => figure.seen && isOther(figure)).map((figure) => markOf(figure, "seen")),
  ];
  return [
    ...pose.flags.map(({ team, base }) => ({ kind: "base", position: base, shape: circle(13), colour: lookOf(team).colour, isHollow: true })),
    ...things.sort((a, b) => a.isLarge - b.isLarge),
    ...mates.filter(({ position }) => position).map((mate) => ({
      ...markOf({ ...mate, kind: "player", team: pose.me.team }, mate.known),
      label: [mate.name, mate.doing].filter(Boolean).join(": "),
    })),
    ...flagMarks(pose, mind),
    ...intentMarks(pose, mind),
  ];
}

/** `kind` is how the player knows of the thing. */
function markOf(thing, kind) {
  const isLarge = LARGE.includes(thing.kind);
  const shape = lookOf(thing.team)?.shape ?? circle(isLarge ? 6 : 3);
  return { kind, position: thing.position, shape, isLarge, colour: colourOfThing(thing), isHollow: kind !== "seen", isDashed: kind === "told" };
}

/**
 * Every team-mate, with its place if the player knows that, and `known` to say how. `doing` is what it has told,
 * or else what the console sees it do.
 */
export function matesOf({ me, board, figures }, mind) {
  const mates = new Map();
  const note = (id, facts) => id !== me.id && mates.set(id, { id, ...mates.get(id), ...facts });
  const isOurs = ({ team }) => team && team === me.team;
  for (const { id, name } of board?.players.filter(isOurs) ?? []) note(id, { name });
  for (const { id, name, position, health, intent } of mind?.mates ?? []) {
    note(id ?? name, health > 0 ? { name, position, doing: intent?.kind, known: "told" } : { name, doing: "dead" });
  }
  for (const { id, name, doing } of topics.mates ?? []) note(id ?? name, { name, doing: mates.get(id ?? name)?.doing ?? doing });
  for (const { id, label, position } of figures.filter((figure) => figure.seen && isOurs(figure))) {
    note(id, { name: label, position, known: "seen" });
  }
  return [...mates.values()];
}

/** Where memory has a flag, or else where the frame shows it. One that was only seen there earlier is hollow. */
function flagMarks(pose, mind) {
  return pose.flags.flatMap((flag) => {
    const position = flag.position ?? mind?.flags.find((known) => known.flag.team === flag.team)?.flag.position;
    if (!position) return [];
    const label = flag.state !== "home" && `${flag.team} flag, ${stateOf(flag, pose)}`;
    return [{ kind: flag.position ? "flag" : "last known", position, shape: FLAG, colour: lookOf(flag.team).colour, isHollow: !flag.position, label }];
  });
}

/** A ring, or for a place to keep away from a cross. An intent that names no place is only written, by the player. */
function intentMarks(pose, mind) {
  const intent = pursuit(mind)?.proposal.intent;
  if (!intent) return lookOf(pose.me.team) && mind ? [{ kind: "own goal", position: pose.eye, shape: "", colour: ROUTE, label: mind.action.layer }] : [];
  const place = thingOf(intent, pose, mind)?.position ?? intent.place;
  const mark = { colour: INTENT, isHollow: true, label: intentInWords(intent, pose, mind) };
  if (!place) return [{ ...mark, kind: "placeless", position: pose.eye, shape: "" }];
  return [intent.kind === "keep away" ? { ...mark, kind: "keep away", position: place, shape: CROSS } : { ...mark, kind: "intent", position: place, shape: TARGET }];
}

/** A role says what it is for. The map shows a place, so the words leave it out. */
export function intentInWords(intent, frame, mind) {
  const theirs = frame.flags.find(({ team }) => team !== frame.me.team);
  const roles = theirs && {
    attack: theirs.carrier === frame.me.id ? "bring their flag home" : "get their flag",
    defend: "guard our base",
    escort: `stay with ${nameOf(theirs.carrier, frame) ?? "the carrier"}`,
    return: "get our flag back",
  };
  if (roles?.[intent.kind]) return `${intent.kind}: ${roles[intent.kind]}`;
  const words = inWords(intent, thingOf(intent, frame, mind) ?? { label: nameOf(intent.thing, frame) });
  return words.replace(/( to| at| from)? \(-?\d+, -?\d+, -?\d+\)/, " here");
}
