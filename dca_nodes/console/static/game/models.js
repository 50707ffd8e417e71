// What things look like. The game's own models are not ours to ship, so each is a few coloured boxes.

import { isNamedForColour, lookOf } from "./sides.js";

const STEEL = "#59626f";
const DARK = "#262b33";
const WEAPON_COLOURS = ["#ffd24a", "#c98f55", "#e0703a", "#9fb0c4", "#7f93ff", "#6fbf5a", "#ff5d4d", "#5fd4e8", "#b98aff", "#7dff7a"];
const WEAPON_NAMES = ["blaster", "shotgun", "super shotgun", "machinegun", "chaingun", "grenade launcher", "rocket launcher", "hyperblaster", "railgun", "bfg10k"];
// OpenArena's, each with the one that it is used most like.
const ALIKE = { "machine gun": "blaster", nailgun: "super shotgun", "lightning gun": "machinegun", "plasma gun": "hyperblaster" };
const KIND_COLOURS = {
  goal: "#fff3b0", key: "#ffd24a", health: "#6fe08a", armour: "#6fb4ff", weapon: "#d9a0ff", ammo: "#c9a36a",
  powerup: "#7f93ff", monster: "#ff6b5e", player: "#ff6b5e", projectile: "#ffe27a", corpse: "#7a4440",
};

export function colourOfThing({ kind, name, team }) {
  const side = ["key", "goal"].includes(kind) ? name.split(" ").find(isNamedForColour) : kind === "player" && team;
  return lookOf(side)?.colour ?? KIND_COLOURS[kind] ?? "#ffffff";
}

/** A box by its centre and its size. x is forward, y left and z up. */
const box = (colour, centre, size, roll = 0) => ({ colour, centre, size, roll });
const pair = (colour, [x, y, z], size) => [box(colour, [x, y, z], size), box(colour, [x, -y, z], size)];

function gun(name) {
  const index = Math.max(WEAPON_NAMES.indexOf(ALIKE[name] ?? name), 0);
  const [colour, bore] = [WEAPON_COLOURS[index], 1.8 + 0.22 * index];
  return [
    box(STEEL, [-2, 0, 0], [16, 4.4, 4.6]),
    box(DARK, [11, 0, 0.4], [14, bore, bore]),
    box(colour, [0, 0, 2.4], [11, 1.4, 0.8]),
    box(colour, [6.5, 0, 0.2], [1.4, 4.9, 5.1]),
    box(STEEL, [17, 0, 0.4], [2, bore + 0.8, bore + 0.8]),
    box(DARK, [-7, 0, -4.5], [3.5, 3, 6]),
  ];
}

function soldier(colour, visor) {
  return [
    ...pair(DARK, [0, 5, -17], [8, 7, 22]),
    ...pair(STEEL, [1.5, 5, -26], [12, 8, 4]),
    box(colour, [0, 0, 5], [13, 19, 22]),
    box(DARK, [0, 0, -5], [14, 20, 3]),
    ...pair(STEEL, [0, 12, 13], [10, 7, 7]),
    ...pair(colour, [4, 12, 5], [14, 5, 6]),
    box(STEEL, [0, 0, 22], [11, 11, 11]),
    box(visor, [5, 0, 23], [2, 9, 3.5]),
    box(DARK, [16, -7, 6], [24, 4, 5]),
  ];
}

const flag = (colour) => [box(STEEL, [0, 0, 16], [2, 2, 64]), box(colour, [0, 15, 36], [1, 28, 20])];

const SHAPES = {
  player: (_, __, team) => soldier(lookOf(team)?.colour ?? "#d9583f", "#8ff0ff"),
  monster: () => soldier("#7d8a4a", "#ff4438"),
  corpse: (colour) => [box(colour, [0, 0, -21], [26, 18, 6]), box(DARK, [-22, 0, -22], [20, 14, 4]), box(STEEL, [18, 0, -20], [9, 9, 8])],
  goal: (colour) => [0, 22.5, 45, 67.5, 90, 112.5, 135, 157.5]
    .map((roll, index) => box(index % 4 ? colour : "#a8ecff", [0, 0, 6], [1 + index / 20, 30, 6], roll))
    .concat(box(DARK, [0, 0, 6], [2, 5, 5]), box(DARK, [0, 0, 6], [2, 5, 5], 45)),
  key: (colour) => [box(colour, [0, 0, 10], [3, 14, 12]), box(colour, [0, 0, -3], [3, 4, 16]), box(colour, [0, 4, -8], [3, 6, 4])],
  health: () => [box("#e8ecf3", [0, 0, -8], [20, 20, 14]), box("#35b859", [0, 0, -8], [21, 4, 15]), box("#35b859", [0, 0, -8], [4, 21, 15])],
  armour: (colour) => [box(colour, [0, 0, 0], [9, 18, 20]), ...pair(STEEL, [0, 11, 8], [11, 7, 6])],
  ammo: (colour) => [box("#55603c", [0, 0, -9], [18, 14, 12]), box(colour, [0, 0, -7], [19, 15, 3])],
  weapon: (_, name) => gun(name),
  projectile: (colour) => [box(colour, [0, 0, 0], [12, 3, 3]), box("#ff8a3a", [-6, 0, 0], [8, 2, 2], 45)],
  powerup: (colour) => [box(colour, [0, 0, 0], [14, 14, 14], 45)],
  blood: () => [box("#d0201a", [0, 0, 0], [6, 6, 6], 45)],
  sparks: () => [box("#ffe9a8", [0, 0, 0], [3, 3, 3], 45)],
  shot: () => [0, 45].map((roll) => box("#ffe27a", [0, 0, 0], [7, 7, 7], roll)),
  explosion: () => [0, 30, 60].map((roll) => box(roll ? "#ff8a2a" : "#ffd24a", [0, 0, 0], [44 - roll / 4, 44, 44], roll)),
  beam: () => [box("#8ab4ff", [0.5, 0, 0], [1, 2, 2], 45)],
};

/** Triangles for a thing or a flash. Each vertex is a position, a normal and a colour. */
export function modelOf(thing) {
  const shape = thing.kind === "goal" && thing.name.endsWith(" flag") ? flag : (SHAPES[thing.kind] ?? SHAPES.powerup);
  const boxes = shape(colourOfThing(thing), thing.name, thing.team);
  return new Float32Array(boxes.flatMap(triangles));
}

function triangles({ colour, centre, size, roll }) {
  const rgb = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16) / 255);
  const [cos, sin] = [Math.cos((roll * Math.PI) / 180), Math.sin((roll * Math.PI) / 180)];
  const rolled = ([x, y, z]) => [x, y * cos - z * sin, y * sin + z * cos];
  const vertices = [];
  for (const axis of [0, 1, 2]) {
    const onFace = (out, u, v) => [0, 1, 2].map((each) => [out, u, v][(each - axis + 3) % 3]);
    for (const side of [-1, 1]) {
      for (const [u, v] of [[-1, -1], [1, -1], [1, 1], [-1, -1], [1, 1], [-1, 1]]) {
        const corner = rolled(onFace(side, u, v).map((sign, each) => (sign * size[each]) / 2));
        vertices.push(...corner.map((value, each) => value + centre[each]), ...rolled(onFace(side, 0, 0)), ...rgb);
      }
    }
  }
  return vertices;
}
