// One program draws the level and all that is in it.

const VERTEX = `#version 300 es
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 place;
layout(location = 3) in vec3 colour;
uniform mat3 turn, view;
uniform vec3 offset;
uniform vec2 zoom;
out vec3 fromEye, lit;
out vec2 texel;
const float NEAR = 2.0, FAR = 16384.0;
void main() {
  fromEye = turn * position + offset;
  vec3 facing = normalize(turn * normal);
  lit = colour * (0.72 + 0.2 * abs(facing.x) + 0.04 * abs(facing.y) + 0.24 * facing.z);
  texel = place;
  vec3 seen = fromEye * view;
  gl_Position = vec4(-seen.y * zoom.x, seen.z * zoom.y, (seen.x * (FAR + NEAR) - 2.0 * FAR * NEAR) / (FAR - NEAR), seen.x);
}`;

const FRAGMENT = `#version 300 es
precision highp float;
uniform sampler2D picture;
uniform float opacity, glow;
uniform bool unlit;
in vec3 fromEye, lit;
in vec2 texel;
out vec4 pixel;
const vec3 HAZE = vec3(0.07, 0.09, 0.13);
void main() {
  vec3 surface = texture(picture, texel).rgb;
  float nearness = 1.0 / (1.0 + length(fromEye) / 900.0);
  vec3 shaded = mix(HAZE, surface * lit * 1.45, nearness);
  pixel = vec4(unlit ? surface * 0.6 : mix(shaded, surface * lit * 1.1, glow), opacity);
}`;

const UNIFORMS = ["turn", "view", "offset", "zoom", "opacity", "glow", "unlit"];

/** Compile and select the program. Returns the locations of its uniforms. */
export function useProgram(gl) {
  const program = gl.createProgram();
  for (const [type, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program));
  gl.useProgram(program);
  return Object.fromEntries(UNIFORMS.map((name) => [name, gl.getUniformLocation(program, name)]));
}
