// Intents as people read them, and which one a tick's decision is about.

/** The intent that the body serves, or else one that a decider would carry out if it had the body. */
export function pursuit(mind) {
  if (!mind) return null;
  const { action, proposals } = mind;
  const leader = Object.values(action.winners)[0];
  const outvoted = Object.entries(proposals).find(([node, { intent }]) => intent && node !== leader);
  if (action.intent || !outvoted) return { node: leader, proposal: action, isObeyed: true };
  return { node: outvoted[0], proposal: outvoted[1], isObeyed: false };
}

/** The thing that an intent names, if it is in sight, remembered or told of. */
export function thingOf(intent, frame, mind) {
  const things = [...(frame?.figures ?? []).filter(({ seen }) => seen), ...[...(mind?.remembered ?? []), ...(mind?.told ?? [])].map(({ thing }) => thing)];
  return things.find(({ id }) => id === intent.thing);
}

export function inWords({ kind, place, thing, item, distance }, known) {
  const name = known && (known.label || known.name);
  const at = place && thing === null && `(${place.map(Math.round).join(", ")})`;
  const words = {
    go: ["go to", at],
    fetch: ["fetch", name || item || "the best item", at && `at ${at}`],
    fight: ["fight", name, at && `at ${at}`, distance && `from ${Math.round(distance)} units`],
    "keep away": ["keep away", (name || at) && `from ${name || at}`],
    hold: ["hold", at || "this place"],
  };
  return (words[kind] ?? [kind]).filter(Boolean).join(" ");
}
