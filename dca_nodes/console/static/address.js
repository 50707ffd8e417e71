// The address holds what the page shows, as #VIEW?source=…&node=…, so that a reload, Back and Forward keep to it.

import { connect, publish, topics, watch } from "./link.js";

const keys = new Map();
let source = null;
let followed = null;

function parse(hash) {
  const [, view, query] = /^#?([^?]*)\??(.*)$/s.exec(hash);
  return { view, values: new URLSearchParams(query) };
}

export const viewOf = (hash) => parse(hash).view;

/** The present address with another `view`, `source` or kept topic. A node belongs to its source. */
export function hrefTo(changes = {}) {
  const isElsewhere = "source" in changes && changes.source !== source;
  const wanted = { ...topics, view: viewOf(location.hash) || "watch", source, ...(isElsewhere && { chosen: null }), ...changes };
  const pairs = [["source", "source"], ...keys].filter(([topic]) => wanted[topic]);
  const query = pairs.map(([topic, key]) => `${key}=${encodeURIComponent(wanted[topic]).replaceAll("%2F", "/")}`);
  return `#${wanted.view}${query.length ? "?" : ""}${query.join("&")}`;
}

/** A step in the history, unless it is to `replace` the present one. */
export function go(changes, { replace = false } = {}) {
  const href = hrefTo(changes);
  if (href !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", href);
  followAddress();
}

/** Whether a source has been chosen, even if it has yet to answer. */
export const hasSource = () => Boolean(source || parse(location.hash).values.get("source"));

/** Keep one of the page's own topics, a string or null, in the address. Call it as a module loads. */
export function keep(topic, key = topic) {
  keys.set(topic, key);
  watch(topic, null, write);
}

function write() {
  // `hashchange` comes a moment after the change, and news that arrives in between must not undo it.
  if (location.hash !== followed) return followAddress();
  const href = hrefTo();
  if (href !== location.hash && (href + location.hash).includes("?")) history.replaceState(null, "", href);
  followed = location.hash;
  publish({ address: href });
}

/** A link that names no source, such as #studies, leaves all else as it is. */
export function followAddress() {
  followed = location.hash;
  const { values } = parse(followed);
  const wanted = values.get("source") ?? source ?? "";
  if (wanted !== source) connect((source = wanted));
  const kept = [...keys].filter(([, key]) => values.has(key) || values.has("source"));
  publish(Object.fromEntries(kept.map(([topic, key]) => [topic, values.get(key)])));
  write();
}

addEventListener("hashchange", followAddress);
keep("chosen", "node");
// The server answers a society's bare name with one run of it, and the address then holds that.
watch("source", null, () => {
  source = topics.source;
  write();
});
