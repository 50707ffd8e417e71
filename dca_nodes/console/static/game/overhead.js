// The level from above: the player, what it sees and remembers, where it has been and where it is going.

import { pursuit, thingOf } from "../mind/intents.js";
import { extentOf, floorAt, floorplan } from "./floorplan.js";
import { colourOfSide, colourOfThing } from "./models.js";
import { hasJumped } from "./interpolation.js";
import { radians } from "./vectors.js";

const FEWEST_PIXELS_A_UNIT = 0.12; // A level too large for this scrolls with the player.
const MARGIN = 10;
const STOREY = 32;
const HALF_VIEW = radians(53);
const STANDING = 24; // From the floor to the middle of a player.
const REACH = 9; // A click within this many pixels is on a thing.
const [ACCENT, ROUTE, INTENT] = ["#ffb547", "#5fd4c4", "#ff8ad8"];

export class Overhead {
  #pen;
  #mesh = null;
  #extent = null;
  #plans = new Map();
  #height = 0;
  #pixel = 1;
  #drawn = null;

  constructor(canvas) {
    this.#pen = canvas.getContext("2d");
  }

  setMesh(mesh) {
    this.#mesh = mesh;
    this.#extent = mesh && extentOf(mesh);
    this.#plans.clear();
  }

  draw(pose, mind, trail, size) {
    const pen = this.#pen;
    const pixels = size.map((length) => Math.round(length * devicePixelRatio));
    if (pen.canvas.width !== pixels[0] || pen.canvas.height !== pixels[1]) [pen.canvas.width, pen.canvas.height] = pixels;
    pen.resetTransform();
    pen.clearRect(0, 0, ...pixels);
    this.#drawn = pose && { pose, mind };
    if (!pose) return;
    this.#frame(pose.eye, size);
    pen.lineCap = pen.lineJoin = "round";
    if (this.#mesh) this.#drawLevel(pose);
    this.#drawLine(trail, `${ACCENT}77`, 1.5);
    this.#drawLine([pose.eye, ...(mind?.action.route ?? [])], ROUTE, 2, true);
    for (const { thing } of mind?.remembered ?? []) this.#drawThing(thing, false);
    for (const { thing } of mind?.told ?? []) this.#drawTold(thing);
    for (const { position, health } of mind?.mates ?? []) if (health > 0) this.#drawTold({ kind: "player", position, team: pose.me.team });
    this.#drawPlayer(pose);
    for (const figure of pose.figures) if (figure.seen) this.#drawThing(figure, true);
    for (const { flag } of mind?.flags ?? []) if (flag.position) this.#drawMark(flag.position, "M0 0V18L12 14L0 10", colourOfSide(flag.team) ?? ACCENT);
    this.#drawIntent(pose, mind);
  }

  /** What is drawn at a point of the canvas: the place where a player would stand, and any item or enemy. */
  at(left, top) {
    if (!this.#drawn) return null;
    const { pose, mind } = this.#drawn;
    const { x, y } = this.#pen.getTransform().inverse().transformPoint({ x: left * devicePixelRatio, y: top * devicePixelRatio });
    const away = ({ position }) => Math.hypot(position[0] - x, position[1] - y) / this.#pixel;
    const [thing] = [...pose.figures.filter(({ seen }) => seen), ...(mind?.remembered ?? []).map(({ thing }) => thing)]
      .filter((each) => away(each) < REACH && !["projectile", "corpse"].includes(each.kind))
      .sort((a, b) => away(a) - away(b));
    const floor = this.#mesh ? floorAt(this.#mesh, pose.movers, [x, y], this.#height) : pose.me.position[2] - STANDING;
    return { thing, place: floor === null ? null : [x, y, floor + STANDING].map(Math.round) };
  }

  /** A ring, or for a place to keep away from a cross. An intent that names no place leaves it to the route. */
  #drawIntent(pose, mind) {
    const intent = pursuit(mind)?.proposal.intent;
    const place = intent && (thingOf(intent, pose, mind)?.position ?? intent.place);
    if (!place) return;
    const shape = intent.kind === "keep away" ? "M-8 -8L8 8M-8 8L8 -8" : "M10 0A10 10 0 0 0 -10 0A10 10 0 0 0 10 0M7 0H14M-7 0H-14M0 7V14M0 -7V-14";
    this.#drawMark(place, shape, INTENT);
  }

  #drawTold(thing) {
    this.#drawMark(thing.position, "M7 0L0 7L-7 0L0 -7Z", colourOfThing(thing));
  }

  /** `shape` is an SVG path, in pixels from the place. */
  #drawMark(place, shape, colour) {
    const path = new Path2D();
    path.addPath(new Path2D(shape), new DOMMatrix().translate(place[0], place[1]).scale(this.#pixel));
    this.#stroke(colour, 2, path);
  }

  #frame(eye, size) {
    const { low, high } = this.#extent ?? { low: eye.map((at) => at - 1200), high: eye.map((at) => at + 1200) };
    const room = size.map((length) => length - 2 * MARGIN);
    const scale = Math.max(Math.min(...room.map((length, axis) => length / (high[axis] - low[axis]))), FEWEST_PIXELS_A_UNIT);
    const [x, y] = room.map((length, axis) => {
      const half = Math.min(length / scale, high[axis] - low[axis]) / 2;
      return Math.min(Math.max(eye[axis], low[axis] + half), high[axis] - half);
    });
    this.#pixel = 1 / scale;
    this.#pen.scale(devicePixelRatio, devicePixelRatio);
    this.#pen.transform(scale, 0, 0, -scale, size[0] / 2 - x * scale, size[1] / 2 + y * scale);
  }

  #drawLevel({ me, movers }) {
    const pen = this.#pen;
    if (me.on_ground || Math.abs(me.position[2] - this.#height) > 3 * STOREY) {
      this.#height = Math.floor(me.position[2] / STOREY) * STOREY + STOREY - 1;
    }
    if (!this.#plans.has(this.#height)) this.#plans.set(this.#height, floorplan(this.#mesh, this.#height));
    const plan = this.#plans.get(this.#height);
    for (const { colour, path } of plan.floors) {
      pen.fillStyle = colour;
      pen.fill(path);
    }
    for (const { model, offset, angles } of movers) {
      if (!plan.movers.has(model)) continue;
      pen.save();
      pen.translate(offset[0], offset[1]);
      pen.rotate(radians(angles[1]));
      pen.globalAlpha = offset.some(Boolean) ? 0.35 : 1;
      pen.fillStyle = plan.movers.get(model).colour;
      pen.fill(plan.movers.get(model).path);
      pen.restore();
    }
    this.#stroke("#8794ab", 1.5, plan.walls);
  }

  #drawLine(points, colour, width, unbroken = false) {
    const path = new Path2D();
    points.forEach((point, index) => {
      const joined = index > 0 && (unbroken || !hasJumped(points[index - 1], point));
      path[joined ? "lineTo" : "moveTo"](point[0], point[1]);
    });
    this.#stroke(colour, width, path);
  }

  #drawThing(thing, inSight) {
    const isLarge = ["player", "monster", "goal"].includes(thing.kind);
    const path = new Path2D();
    path.arc(thing.position[0], thing.position[1], (isLarge ? 6 : 3.5) * this.#pixel, 0, 2 * Math.PI);
    this.#pen.fillStyle = colourOfThing(thing);
    if (inSight) this.#pen.fill(path);
    this.#stroke(inSight ? "#0d1016" : colourOfThing(thing), 1.25, path);
  }

  #drawPlayer({ eye, yaw }) {
    const pen = this.#pen;
    pen.save();
    pen.translate(eye[0], eye[1]);
    pen.rotate(radians(yaw));
    pen.scale(this.#pixel, this.#pixel);
    const light = (pen.fillStyle = pen.createRadialGradient(0, 0, 0, 0, 0, 90));
    light.addColorStop(0, `${ACCENT}66`);
    light.addColorStop(1, `${ACCENT}00`);
    const view = new Path2D("M0 0");
    view.arc(0, 0, 90, -HALF_VIEW, HALF_VIEW);
    pen.fill(view);
    pen.fillStyle = ACCENT;
    pen.fill(new Path2D("M10 0L-7 7L-3 0L-7 -7Z"));
    pen.restore();
  }

  #stroke(colour, width, path) {
    this.#pen.strokeStyle = colour;
    this.#pen.lineWidth = width * this.#pixel;
    this.#pen.stroke(path);
  }
}
