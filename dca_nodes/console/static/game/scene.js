// Keeps the two pictures of the game up to date, drawing only when something has changed.

import { byId, el, isShown, setText } from "../dom.js";
import { topics, watch } from "../link.js";
import { localLook, onLook } from "../people/controls.js";
import { Camera } from "./camera.js";
import { Interpolation } from "./interpolation.js";
import { describeMap, forgetLegend } from "./legend.js";
import { Overhead } from "./overhead.js";
import { icon, lookOf } from "./sides.js";

const TRAIL_SECONDS = 12;
const TAG_HEIGHT = 36;

const interpolation = new Interpolation();
const overhead = new Overhead(byId("overhead"));
const sizes = new Map();
const calm = matchMedia("(prefers-reduced-motion: reduce)");
let camera = null;
let cameraProblem = "";
let mesh = null;
let walked = [];
let isDue = false;
let isOnScreen = true;

/** The place and the thing at a point of the map. */
export const pointedAt = (left, top) => overhead.at(left, top);

function openCamera() {
  try {
    camera = new Camera(byId("camera"));
    camera.setMesh(mesh);
  } catch (error) {
    cameraProblem = error.message;
  }
}

function redraw() {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

function draw() {
  isDue = false;
  if (!isShown(byId("stage")) || !sizes.get("stage")?.[0]) return;
  if (!camera && !cameraProblem && topics.frame) openCamera();
  const now = performance.now();
  const pose = interpolation.at(now) && { ...interpolation.at(now), ...localLook() };
  if (isOnScreen) {
    camera?.draw(pose, sizes.get("stage"));
    showNames(pose?.figures ?? []);
  }
  if (isShown(byId("overhead"))) describeMap(pose, topics.decision, overhead.draw(pose, topics.decision, trail(), sizes.get("overhead")));
  const problem = cameraProblem || topics.place?.problem || (pose || topics.phase || topics.visit ? "" : topics.ended ? "No page was open while it played, so there is no picture." : "Waiting for the game…");
  setText(byId("stage-problem"), problem);
  byId("stage-problem").hidden = !problem;
  if (interpolation.isMoving(now)) redraw();
}

function showNames(figures) {
  const tags = figures.filter((figure) => figure.label && figure.seen).flatMap(({ label, team, position: [x, y, z] }) => {
    const place = camera?.project([x, y, z + TAG_HEIGHT]);
    if (!place) return [];
    const tag = el("span", {}, lookOf(team) && icon(lookOf(team)), label);
    [tag.style.left, tag.style.top] = place.map((share) => `${100 * share}%`);
    return [tag];
  });
  byId("tags").replaceChildren(...tags);
}

const trailFrames = () => Math.round(TRAIL_SECONDS / (topics.frame?.period ?? 1));

/** The latest points of this episode: from the file if there is one, else as they were seen. */
function trail() {
  const steps = topics.timeline?.track.slice(Math.max(topics.position - trailFrames(), 0), topics.position + 1) ?? walked;
  return steps.filter(([episode]) => episode === topics.frame?.episode).map(([, x, y]) => [x, y]);
}

function unpacked({ vertices, batches, textures, texture_size: textureSize }) {
  const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const pictures = Object.entries(textures).map(([name, pixels]) => [name, bytes(pixels)]);
  return { vertices: new Float32Array(bytes(vertices).buffer), batches, textures: pictures, textureSize };
}

watch("place", null, () => {
  mesh = topics.place?.mesh ? unpacked(topics.place.mesh) : null;
  camera?.setMesh(mesh);
  overhead.setMesh(mesh);
  setText(byId("place"), topics.place?.title ?? "");
  redraw();
});
watch("frame", null, () => {
  const { frame, engaged } = topics;
  interpolation.aim(frame, performance.now(), !calm.matches && (engaged || !camera?.isSoftware));
  if (frame) walked = [...walked.slice(-trailFrames()), [frame.episode, ...frame.me.position]];
  redraw();
});
watch("source", null, forgetLegend);
watch("engaged view decision mates", null, redraw);
onLook(redraw);

const observer = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) sizes.set(target.id, [contentRect.width, contentRect.height]);
  redraw();
});
for (const id of ["stage", "overhead"]) observer.observe(byId(id));
new IntersectionObserver((entries) => {
  isOnScreen = entries.at(-1).isIntersecting;
  redraw();
}).observe(byId("stage"));
byId("camera").addEventListener("webglcontextlost", (event) => event.preventDefault());
byId("camera").addEventListener("webglcontextrestored", () => {
  camera = null;
  redraw();
});
