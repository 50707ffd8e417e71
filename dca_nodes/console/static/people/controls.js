// Keys and mouse. The view turns here at once, and the server is told where it points.

import { byId } from "../dom.js";
import { hasJumped } from "../game/interpolation.js";
import { wrap } from "../game/vectors.js";
import { publish, say, topics, watch } from "../link.js";

const REPEAT_MS = 25;
const TURN_DEGREES_A_SECOND = 140;
const DEGREES_A_PIXEL = 0.12;
const MAX_PITCH = 89;
const BINDINGS = {
  KeyW: "forward", ArrowUp: "forward", KeyS: "back", ArrowDown: "back", KeyA: "left", KeyD: "right",
  ArrowLeft: "turnLeft", ArrowRight: "turnRight", PageUp: "lookUp", PageDown: "lookDown",
  Space: "jump", KeyC: "crouch", ShiftLeft: "walk", ShiftRight: "walk", KeyF: "fire", Mouse0: "fire", Mouse2: "jump",
};

const stage = byId("stage");
const held = new Set();
const look = { yaw: 0, pitch: 0 };
let weapon = null;
let grip = 0;
let lastFrame = null;
let timer = null;
let turnedAt = 0;
let lookListener = () => {};

export const localLook = () => (topics.engaged ? look : null);
export const onLook = (listener) => (lookListener = listener);

/** Take the keys and, if the browser allows it, the pointer. Call this from a click. */
export function engage() {
  stage.focus();
  stage.requestPointerLock?.()?.catch(() => {}); // The arrow keys turn the view without it.
  if (topics.engaged) return;
  [grip] = crypto.getRandomValues(new Uint32Array(1));
  lastFrame = null;
  followFrame();
  turnedAt = performance.now();
  timer = setInterval(send, REPEAT_MS);
  publish({ engaged: true });
}

export function release() {
  if (!topics.engaged) return;
  held.clear();
  send();
  clearInterval(timer);
  document.exitPointerLock?.();
  publish({ engaged: false });
}

const isHeld = (control) => [...held].some((code) => BINDINGS[code] === control);
const axis = (positive, negative) => isHeld(positive) - isHeld(negative);

function turn(yaw, pitch) {
  if (!yaw && !pitch) return;
  look.yaw = wrap(look.yaw + yaw);
  look.pitch = Math.max(-MAX_PITCH, Math.min(look.pitch + pitch, MAX_PITCH));
  lookListener();
}

function turnByKeys() {
  const now = performance.now();
  const degrees = (TURN_DEGREES_A_SECOND * (now - turnedAt)) / 1000;
  turnedAt = now;
  turn(axis("turnLeft", "turnRight") * degrees, (axis("lookUp", "lookDown") * degrees) / 2);
}

function send() {
  turnByKeys();
  if (!topics.frame) return;
  const legs = { forward: axis("forward", "back"), left: axis("left", "right"), rise: axis("jump", "crouch") };
  say({ do: "press", keys: { episode: topics.frame.episode, ...look, ...legs, walk: isHeld("walk"), fire: isHeld("fire"), weapon, grip } });
}

function press(code, isDown) {
  if (held.has(code) === isDown) return;
  turnByKeys();
  held[isDown ? "add" : "delete"](code);
  send();
}

/** The game turns the view when it puts the player somewhere. */
function followFrame() {
  const [before, frame] = [lastFrame, topics.frame];
  lastFrame = frame;
  if (!frame) return;
  const { me } = frame;
  if (before?.episode !== frame.episode || (before.me.health <= 0 && me.health > 0) || hasJumped(before.me.position, me.position)) {
    Object.assign(look, { yaw: wrap(me.yaw), pitch: me.pitch });
  }
  if (weapon === me.weapon || !(me.shots[weapon] > 0)) weapon = null;
}

function nextWeapon(step) {
  const { shots, weapon: inHand } = topics.frame.me;
  const loaded = shots.flatMap((count, slot) => (count > 0 ? [slot] : []));
  weapon = loaded.at((loaded.indexOf(weapon ?? inHand) + step) % loaded.length) ?? null;
}

function onKey(event) {
  const isDown = event.type === "keydown";
  if (isDown && (event.ctrlKey || event.metaKey || event.altKey)) return;
  const digit = /^Digit(\d)$/.exec(event.code)?.[1];
  if (event.code === "Escape") release();
  else if (digit && isDown) weapon = (Number(digit) + 9) % 10;
  else if (BINDINGS[event.code]) press(event.code, isDown);
  else return;
  event.preventDefault();
}

const whileEngaged = {
  keydown: onKey,
  keyup: onKey,
  mousedown: (event) => (document.pointerLockElement ? press(`Mouse${event.button}`, true) : stage.contains(event.target) ? engage() : release()),
  mouseup: (event) => press(`Mouse${event.button}`, false),
  mousemove: (event) => document.pointerLockElement && turn(-event.movementX * DEGREES_A_PIXEL, -event.movementY * DEGREES_A_PIXEL),
  wheel: (event) => topics.frame && nextWeapon(Math.sign(event.deltaY)),
  contextmenu: (event) => event.preventDefault(),
  blur: release,
};
for (const [type, listener] of Object.entries(whileEngaged)) {
  addEventListener(type, (event) => topics.engaged && listener(event));
}
document.addEventListener("pointerlockchange", () => {
  if (!document.pointerLockElement) release();
  else if (!topics.engaged) document.exitPointerLock(); // It was granted after the reason for it had passed.
});
watch("frame", null, followFrame);
