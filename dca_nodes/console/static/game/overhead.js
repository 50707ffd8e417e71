// The level from above: the player, what it sees and remembers, where it has been and where it is going.

import { ZONES, extentOf, floorAt, floorplan } from "./floorplan.js";
import { hasJumped } from "./interpolation.js";
import { drawLabels } from "./labels.js";
import { ACCENT, ROUTE, marksOf } from "./marks.js";
import { lookOf } from "./sides.js";
import { radians } from "./vectors.js";

const FEWEST_PIXELS_A_UNIT = 0.12; // A level too large for this scrolls with the player, unless it has bases to show.
const MARGIN = 10;
const STOREY = 32;
const HALF_VIEW = radians(53);
const STANDING = 24; // From the floor to the middle of a player.
const REACH = 9; // A click within this many pixels is on a thing.
const OUTLINE = "#0d1016";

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

  /** Returns the marks, and an entry for each other kind of thing that the legend should name. */
  draw(pose, mind, trail, size) {
    const pen = this.#pen;
    const pixels = size.map((length) => Math.round(length * devicePixelRatio));
    if (pen.canvas.width !== pixels[0] || pen.canvas.height !== pixels[1]) [pen.canvas.width, pen.canvas.height] = pixels;
    pen.resetTransform();
    pen.clearRect(0, 0, ...pixels);
    this.#drawn = pose && { pose, mind };
    if (!pose) return [];
    this.#frame(pose, size);
    pen.lineCap = pen.lineJoin = "round";
    if (this.#mesh) this.#drawLevel(pose);
    const [route, marks] = [mind?.action.route ?? [], marksOf(pose, mind)];
    this.#drawLine(trail, `${ACCENT}77`, 1.5);
    this.#drawLine([pose.eye, ...route], ROUTE, 2, true);
    const placed = this.#drawMarks(marks);
    this.#drawPlayer(pose);
    this.#inPixels(() => drawLabels(pen, placed, size));
    const zones = this.#mesh?.batches.filter(({ texture }) => ZONES[texture]).map(({ texture }) => ({ kind: texture, colour: ZONES[texture] }));
    return [...marks, ...(zones ?? []), trail.length > 1 && { kind: "trail" }, route.length && { kind: "route" }].filter(Boolean);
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

  /** Returns them with their `x` and `y` on the canvas. */
  #drawMarks(marks) {
    const pen = this.#pen;
    const toCanvas = pen.getTransform();
    const placed = marks.map((mark) => {
      const { x, y } = toCanvas.transformPoint({ x: mark.position[0], y: mark.position[1] });
      return { ...mark, x: x / devicePixelRatio, y: y / devicePixelRatio };
    });
    for (const { x, y, shape, colour, isHollow, isDashed } of placed) {
      this.#inPixels(() => {
        const path = new Path2D(shape);
        pen.translate(x, y);
        Object.assign(pen, { strokeStyle: OUTLINE, lineWidth: 3.25, fillStyle: colour, lineCap: "butt" });
        pen.stroke(path);
        if (!isHollow) pen.fill(path);
        pen.setLineDash(isDashed ? [3, 2.5] : []);
        Object.assign(pen, { strokeStyle: colour, lineWidth: 1.75 });
        pen.stroke(path);
      });
    }
    return placed;
  }

  #inPixels(draw) {
    this.#pen.save();
    this.#pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    draw();
    this.#pen.restore();
  }

  #frame({ eye, flags }, size) {
    const { low, high } = this.#extent ?? { low: eye.map((at) => at - 1200), high: eye.map((at) => at + 1200) };
    const room = size.map((length) => length - 2 * MARGIN);
    const scale = Math.max(Math.min(...room.map((length, axis) => length / (high[axis] - low[axis]))), flags.length ? 0 : FEWEST_PIXELS_A_UNIT);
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

  #drawPlayer({ eye, yaw, me }) {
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
    const arrow = new Path2D("M10 0L-7 7L-3 0L-7 -7Z");
    Object.assign(pen, { fillStyle: lookOf(me.team)?.colour ?? ACCENT, strokeStyle: ACCENT, lineWidth: 1.5 });
    pen.fill(arrow);
    pen.stroke(arrow);
    pen.restore();
  }

  #stroke(colour, width, path) {
    this.#pen.strokeStyle = colour;
    this.#pen.lineWidth = width * this.#pixel;
    this.#pen.stroke(path);
  }
}
