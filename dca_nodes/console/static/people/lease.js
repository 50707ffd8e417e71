// Tells the console that this tab is still there. It imports nothing, so that it runs early after a reload.

const kept = storage();
let pulse = null;

export const tab = (kept.tab ??= crypto.getRandomValues(new Uint32Array(2)).join("-"));

/** It outlasts a reload, unless the browser keeps nothing for this site. */
function storage() {
  try {
    return sessionStorage;
  } catch {
    return {};
  }
}

/** `source` names the room, or is null to stop. */
export function renewIn(source) {
  if ((pulse?.source ?? null) === source) return;
  pulse?.worker.terminate();
  pulse = null;
  delete kept.renewing;
  if (source === null) return;
  kept.renewing = source;
  const address = new URL(`socket?${new URLSearchParams({ source })}`, location.href).href.replace("http", "ws");
  pulse = { source, worker: new Worker("people/pulse.js") };
  pulse.worker.postMessage({ address, tab });
}

renewIn(kept.renewing ?? null);
