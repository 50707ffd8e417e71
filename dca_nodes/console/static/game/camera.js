// The first-person view, in WebGL.

import { modelOf } from "./models.js";
import { useProgram } from "./shaders.js";
import { along, anglesOf, axes, distance, dot, minus } from "./vectors.js";

const ZOOM = 4 / 3; // The game's own field of view: 90 degrees across a 4:3 screen.
const SOFTWARE_WIDTH = 720;
const SPINNING = new Set(["goal", "key", "weapon", "armour", "powerup"]);
const GLOWING = new Set(["goal", "key", "projectile", "lava", "slime", "button", "pad", "teleporter"]);
const UNTURNED = axes(0);

export const NO_WEBGL = "This browser has no WebGL 2, so it cannot draw the first-person view.";
let renderer;

/** The name of what draws WebGL 2 in this browser, or null if nothing does. */
export function findRenderer() {
  if (renderer === undefined) {
    const probe = document.createElement("canvas").getContext("webgl2");
    renderer = probe && String(probe.getParameter(probe.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? probe.RENDERER));
    probe?.getExtension("WEBGL_lose_context")?.loseContext();
  }
  return renderer;
}

export class Camera {
  #gl;
  #uniforms;
  #white;
  #models = new Map();
  #level = null;
  #camera;

  /** Throws if the browser has no WebGL 2. */
  constructor(canvas) {
    if (!findRenderer()) throw new Error(NO_WEBGL);
    /** Without a graphics card, each pixel takes time from the society. */
    this.isSoftware = /swiftshader|llvmpipe|software/i.test(renderer);
    const gl = (this.#gl = canvas.getContext("webgl2", { alpha: false, antialias: !this.isSoftware }));
    this.#uniforms = useProgram(gl);
    this.#white = this.#texture(1, new Uint8Array([255, 255, 255]));
    gl.enable(gl.DEPTH_TEST);
    gl.frontFace(gl.CW);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    gl.vertexAttrib3f(3, 1, 1, 1);
    gl.clearColor(0.05, 0.06, 0.09, 1);
  }

  setMesh(mesh) {
    const gl = this.#gl;
    if (this.#level) {
      gl.deleteVertexArray(this.#level.array);
      gl.deleteBuffer(this.#level.buffer);
      for (const texture of this.#level.textures.values()) gl.deleteTexture(texture);
    }
    this.#level = mesh && {
      ...this.#upload(mesh.vertices, [[0, 3], [1, 3], [2, 2]]),
      batches: mesh.batches,
      textures: new Map(mesh.textures.map(([name, pixels]) => [name, this.#texture(mesh.textureSize, pixels)])),
    };
  }

  draw(pose, [width, height]) {
    const gl = this.#gl;
    const scale = devicePixelRatio * (this.isSoftware ? Math.min(SOFTWARE_WIDTH / width, 1) : 1);
    const size = [Math.round(width * scale), Math.round(height * scale)];
    if (gl.canvas.width !== size[0] || gl.canvas.height !== size[1]) [gl.canvas.width, gl.canvas.height] = size;
    gl.viewport(0, 0, ...size);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    if (!pose) return;
    const across = Math.min((ZOOM * height) / width, 1);
    this.#camera = { eye: pose.eye, view: axes(pose.yaw, pose.pitch), zoom: [across, (across * width) / height] };
    gl.uniformMatrix3fv(this.#uniforms.view, false, this.#camera.view.flat());
    gl.uniform2fv(this.#uniforms.zoom, this.#camera.zoom);
    this.#drawLevel(pose, false);
    for (const figure of pose.figures) this.#drawFigure(figure, pose.time);
    for (const flag of pose.flags) this.#drawCarried(flag, pose.figures);
    gl.enable(gl.BLEND);
    for (const flash of pose.flashes) this.#drawFlash(flash);
    this.#drawLevel(pose, true);
    gl.disable(gl.BLEND);
    this.#drawGun(pose);
  }

  /** Where a point is in the last picture, as shares of its width and height; null if it is behind. */
  project(point) {
    const { eye, view, zoom } = this.#camera;
    const [ahead, left, up] = view.map((axis) => dot(axis, minus(point, eye)));
    return ahead > 1 ? [0.5 - (left * zoom[0]) / ahead / 2, 0.5 - (up * zoom[1]) / ahead / 2] : null;
  }

  #drawLevel({ movers }, translucent) {
    const gl = this.#gl;
    if (!this.#level) return;
    const placed = new Map(movers.map(({ model, offset, angles: [pitch, yaw, roll] }) => [model, [offset, axes(yaw, pitch, roll)]]));
    placed.set(0, [[0, 0, 0], UNTURNED]);
    gl.enable(gl.CULL_FACE);
    gl.bindVertexArray(this.#level.array);
    for (const batch of this.#level.batches) {
      if (batch.translucent !== translucent || !placed.has(batch.model)) continue;
      gl.bindTexture(gl.TEXTURE_2D, this.#level.textures.get(batch.texture));
      this.#place(...placed.get(batch.model), GLOWING.has(batch.texture) ? 0.9 : 0, translucent ? 0.6 : 1);
      gl.uniform1i(this.#uniforms.unlit, batch.texture === "sky"); // Or its corners would show.
      gl.drawArrays(gl.TRIANGLES, batch.first, batch.count);
    }
    gl.uniform1i(this.#uniforms.unlit, false);
    gl.disable(gl.CULL_FACE);
  }

  #drawFigure(figure, time) {
    const [forward, left, up] = axes(SPINNING.has(figure.kind) ? time * 100 : figure.yaw);
    const turn = [forward, left, figure.crouched ? [0, 0, 0.5] : up];
    this.#drawModel(figure, figure.position, turn, GLOWING.has(figure.kind) ? 1 : 0.5);
  }

  /** A flag that nobody carries is among the figures. */
  #drawCarried({ team, carrier }, figures) {
    const figure = figures.find(({ id, kind }) => id === carrier && kind === "player");
    if (!figure) return;
    const turn = axes(figure.yaw + 90);
    this.#drawModel({ kind: "goal", name: `${team} flag` }, along(along(figure.position, turn[1], 9), turn[2], 14), turn, 1);
  }

  #drawFlash(flash) {
    const turn = axes(...anglesOf(minus(flash.end ?? this.#camera.eye, flash.position)));
    if (flash.end) turn[0] = turn[0].map((value) => value * distance(flash.position, flash.end));
    const position = flash.kind === "shot" ? along(flash.position, turn[0], 28) : flash.position;
    this.#drawModel(flash, position, turn, 1, 0.8);
  }

  #drawGun({ me, weapons, notices, eye }) {
    if (me.health <= 0 || me.weapon === null) return;
    const { view } = this.#camera;
    const fired = notices.some((notice) => notice.kind === "fired");
    const held = (ahead) => along(along(along(eye, view[0], ahead), view[1], -11), view[2], -12);
    this.#gl.clear(this.#gl.DEPTH_BUFFER_BIT);
    this.#drawModel({ kind: "weapon", name: weapons[me.weapon]?.toLowerCase() }, held(fired ? 20 : 22), view, 1);
    if (fired) this.#drawModel({ kind: "shot" }, held(44), view, 1);
  }

  #drawModel(thing, position, turn, glow, opacity = 1) {
    const gl = this.#gl;
    const key = `${thing.kind} ${thing.name} ${thing.team}`;
    if (!this.#models.has(key)) this.#models.set(key, this.#upload(modelOf(thing), [[0, 3], [1, 3], [3, 3]]));
    const { array, count } = this.#models.get(key);
    gl.bindVertexArray(array);
    gl.bindTexture(gl.TEXTURE_2D, this.#white);
    this.#place(position, turn, glow, opacity);
    gl.drawArrays(gl.TRIANGLES, 0, count);
  }

  #place(position, turn, glow, opacity) {
    const [gl, uniforms] = [this.#gl, this.#uniforms];
    gl.uniform3fv(uniforms.offset, minus(position, this.#camera.eye));
    gl.uniformMatrix3fv(uniforms.turn, false, turn.flat());
    gl.uniform1f(uniforms.glow, glow);
    gl.uniform1f(uniforms.opacity, opacity);
  }

  /** `layout` is the location and the size of each attribute of a vertex. */
  #upload(vertices, layout) {
    const gl = this.#gl;
    const [array, buffer] = [gl.createVertexArray(), gl.createBuffer()];
    const stride = layout.reduce((sum, [, size]) => sum + size, 0);
    gl.bindVertexArray(array);
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ARRAY_BUFFER, vertices, gl.STATIC_DRAW);
    let start = 0;
    for (const [location, size] of layout) {
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, size, gl.FLOAT, false, 4 * stride, 4 * start);
      start += size;
    }
    return { array, buffer, count: vertices.length / stride };
  }

  #texture(size, pixels) {
    const gl = this.#gl;
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGB, size, size, 0, gl.RGB, gl.UNSIGNED_BYTE, pixels);
    gl.generateMipmap(gl.TEXTURE_2D);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    const sharper = !this.isSoftware && gl.getExtension("EXT_texture_filter_anisotropic");
    if (sharper) gl.texParameterf(gl.TEXTURE_2D, sharper.TEXTURE_MAX_ANISOTROPY_EXT, 4);
    return texture;
  }
}
