// The game's geometry: z is up, angles are degrees, yaw 0 faces +x and positive pitch looks up.

export const radians = (degrees) => (degrees * Math.PI) / 180;
export const wrap = (degrees) => ((((degrees + 180) % 360) + 360) % 360) - 180;
export const minus = (a, b) => a.map((value, axis) => value - b[axis]);
export const along = (start, direction, length) => start.map((value, axis) => value + direction[axis] * length);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const distance = (a, b) => Math.hypot(...minus(a, b));
export const between = (a, b, share) => along(a, minus(b, a), share);

/** The directions forward, left and up of something turned by these angles. */
export function axes(yaw, pitch = 0, roll = 0) {
  const [[cy, sy], [cp, sp], [cr, sr]] = [yaw, pitch, roll].map((angle) => [Math.cos(radians(angle)), Math.sin(radians(angle))]);
  const left = [-sy, cy, 0];
  const up = [-sp * cy, -sp * sy, cp];
  const mix = (a, b) => left.map((value, axis) => value * a + up[axis] * b);
  return [[cp * cy, cp * sy, sp], mix(cr, sr), mix(-sr, cr)];
}

export function anglesOf([x, y, z]) {
  return [Math.atan2(y, x), Math.atan2(z, Math.hypot(x, y))].map((angle) => (angle * 180) / Math.PI);
}
