// The line to the server: topics come in over a socket, and requests go out. All addresses are
// relative, so each carries the token in the page's own.

import { isShown } from "./dom.js";

const RETRY_MS = 1500;

/** The newest value of each topic. */
export const topics = {};

const watchers = [];
const received = new Set();
let socket;
let isAnswered = false;

/** Call `update` when one of the named topics changes while `element`, if given, is on show. */
export function watch(names, element, update) {
  watchers.push({ names: names.split(" "), element, update });
}

/** Change topics. The page has a few of its own, such as `source`, `view` and `engaged`. */
export function publish(news) {
  Object.assign(topics, news);
  for (const { names, element, update } of watchers) {
    const concerned = names.some((name) => name in news) || (element && "view" in news);
    if (concerned && (!element || isShown(element))) update();
  }
}

/** To change the source, use `go` in address.js. */
export function connect(source) {
  const address = new URL("socket", location.href);
  address.protocol = location.protocol.replace("http", "ws");
  address.searchParams.set("source", source);
  if (navigator.webdriver) address.searchParams.set("scripted", "");
  socket?.close();
  isAnswered = false;
  const opened = (socket = new WebSocket(address));
  let fresh = { ...Object.fromEntries([...received].map((name) => [name, null])), source, lost: false };
  opened.onmessage = ({ data }) => {
    if (opened !== socket) return;
    // A hidden or busy tab answers late, and so is sent less.
    requestAnimationFrame(() => opened === socket && say({ do: "ack" }));
    isAnswered = true;
    const news = JSON.parse(data);
    for (const name in news) received.add(name);
    publish({ ...fresh, ...news }); // The first update holds every topic, and the last room's others go.
    fresh = {};
  };
  opened.onclose = () => {
    if (opened !== socket) return;
    publish({ lost: true });
    setTimeout(() => opened === socket && connect(isAnswered ? topics.source : source), RETRY_MS);
  };
}

export function say(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

/** Throws the server's own words if it refuses. */
export async function ask(path, body) {
  const response = await fetch(path, { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) }).catch(() => {
    throw new Error("the console does not answer; check that it still runs");
  });
  const answer = await response.json().catch(() => ({ error: `the console failed with status ${response.status}` }));
  if (!response.ok) throw new Error(answer.error);
  return answer.result;
}

export const isLive = () => Boolean(topics.source?.startsWith("live/") && !(topics.ended || topics.lost || topics.gone));

/** The address of a request about the very run that is on show. */
export function societyPath(path = "") {
  if (!isAnswered) throw new Error("the page is changing to another society; try again");
  const [, name, run] = topics.source.split("/").map(encodeURIComponent);
  return `societies/${name}${path}?run=${run}`;
}

export const steer = async (order) => ask(societyPath(), order);
