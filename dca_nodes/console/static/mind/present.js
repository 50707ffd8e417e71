// The topic `decision`: what `mind` says, less whatever no longer holds. `silence` says why nobody has the body.

import { publish, topics, watch } from "../link.js";

const NO_ACTION = { winners: {}, route: [], intent: null, layer: "", why: "" };
const STATES = {
  failed: "has failed", lost: "is on a lost host", finished: "has finished", debugging: "is in a debugger",
  ended: "has ended", stopped: "has stopped", unknown: "cannot be reached",
};

/** A node that is being swapped plays on. */
export const isAtWork = ({ state }) => ["running", "recorded", "swapping"].includes(state);

export const stateInWords = ({ name, state }) => `${name} ${STATES[state] ?? `is ${state}`}`;

export const nodeNamed = (name) => topics.status?.nodes.find((node) => node.name === name);

/** The node that chooses the action. */
export const arbiter = () => nodeNamed(topics.arbiters?.[0]);

export const proposesTo = (name, receiver) => topics.status.links.some((link) => link.sender === name && link.receiver === receiver.name);

/** The nodes that `start` reaches by links, going on only from those that `passes`. */
function reachedFrom(start, passes = () => true) {
  const reached = new Set([start]);
  for (const node of reached) {
    const onward = topics.status.links.filter(({ sender, idle }) => sender === node.name && !idle && passes(node));
    for (const { receiver } of onward) reached.add(nodeNamed(receiver) ?? start);
  }
  return reached;
}

/** Why `chooser` makes no action, if it makes none. */
function whyUndecided(chooser, body) {
  if (!isAtWork(chooser)) return stateInWords(chooser);
  if (!body) return null;
  if (!isAtWork(body)) return stateInWords(body);
  const isHeard = ({ receiver, types }) => receiver === chooser.name && types.includes("Proposal");
  if (!topics.status.links.some(isHeard)) return `no decider is linked to ${chooser.name}`;
  if (chooser.rate > 0) return null;
  const resting = topics.status.nodes.filter((node) => !isAtWork(node) && reachedFrom(node).has(chooser));
  return [`no tick has reached ${chooser.name} lately`, ...resting.map(stateInWords)].join("; ");
}

/** Why the action does not get to the body, if it does not. */
function whyUnheard(chooser, body) {
  if (!body) return null;
  const leadsOn = (node) => !proposesTo(node.name, chooser); // A decider hears the action, but does not pass it on.
  const reached = reachedFrom(chooser, (node) => isAtWork(node) && leadsOn(node));
  if (reached.has(body)) return null;
  const inTheWay = [...reached].find((node) => !isAtWork(node) && reachedFrom(node, leadsOn).has(body));
  return inTheWay ? stateInWords(inTheWay) : `no link leads from ${chooser.name} to ${body.name}`;
}

function update() {
  const { mind, status, ended, lost } = topics;
  const [chooser, body] = [arbiter(), status?.nodes.find((node) => node.opens_ticks)];
  const over = (ended && "the society has ended") || (lost && !topics.timeline && "the console does not answer");
  const undecided = over || (chooser && whyUndecided(chooser, body));
  const silence = undecided || (chooser && whyUnheard(chooser, body)) || null;
  const speaks = (name) => !undecided && (!nodeNamed(name) || isAtWork(nodeNamed(name)));
  const proposals = Object.fromEntries(Object.entries(mind?.proposals ?? {}).filter(([name]) => speaks(name)));
  const stands = mind && !silence && Object.values(mind.action.winners).every(speaks);
  publish({ silence, decision: mind && { ...mind, proposals, action: stands ? mind.action : NO_ACTION } });
}

watch("mind status arbiters ended lost", null, update);
