// Smooth motion between the game's frames.

import { between, distance, wrap } from "./vectors.js";

const TELEPORT_DISTANCE = 250;
const SLACK = 1.15; // Arriving a little late hides the jitter of frames.

export const hasJumped = (a, b) => distance(a, b) > TELEPORT_DISTANCE;

/** Glides from wherever things are drawn now to where the newest frame has them. */
export class Interpolation {
  #from = null;
  #to = null;
  #began = 0;
  #duration = 0;

  aim(frame, now, smooth) {
    const to = frame && poseOf(frame);
    const follows = smooth && to && this.#to?.episode === to.episode && Math.abs(to.time - this.#to.time) < 1;
    this.#from = follows && !hasJumped(this.#to.eye, to.eye) ? this.at(now) : null;
    this.#to = to;
    this.#began = now;
    this.#duration = frame ? 1000 * frame.period * SLACK : 0;
  }

  isMoving(now) {
    return this.#from !== null && now < this.#began + this.#duration;
  }

  at(now) {
    const [from, to] = [this.#from, this.#to];
    if (!this.isMoving(now)) return to;
    const share = Math.max(now - this.#began, 0) / this.#duration;
    const turn = (a, b) => a + wrap(b - a) * share;
    const figures = new Map(from.figures.map((figure) => [figure.id, figure]));
    const movers = new Map(from.movers.map((mover) => [mover.model, mover]));
    return {
      ...to,
      time: from.time + (to.time - from.time) * share,
      eye: between(from.eye, to.eye, share),
      yaw: turn(from.yaw, to.yaw),
      pitch: turn(from.pitch, to.pitch),
      figures: to.figures.map((figure) => {
        const before = figures.get(figure.id);
        if (before?.kind !== figure.kind || hasJumped(before.position, figure.position)) return figure;
        return { ...figure, position: between(before.position, figure.position, share), yaw: turn(before.yaw, figure.yaw) };
      }),
      movers: to.movers.map((mover) => {
        const before = movers.get(mover.model) ?? mover;
        const angles = mover.angles.map((angle, axis) => turn(before.angles[axis], angle));
        return { ...mover, offset: between(before.offset, mover.offset, share), angles };
      }),
    };
  }
}

function poseOf({ me, ...frame }) {
  const [x, y, z] = me.position;
  const eye = [x, y, z + (me.health > 0 ? me.eye_height : -12)];
  return { ...frame, me, eye, yaw: me.yaw, pitch: me.pitch };
}
