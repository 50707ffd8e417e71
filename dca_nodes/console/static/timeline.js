// The time slider of a recording or a trace.

import { byId, setText } from "./dom.js";
import { clock } from "./format.js";
import { say, topics, watch } from "./link.js";

const slider = byId("slider");
let timer = null;

export function seek(frame) {
  slider.value = frame;
  say({ do: "seek", frame: slider.valueAsNumber });
}

function stop() {
  clearInterval(timer);
  timer = null;
  setText(byId("run"), "Play");
}

function run() {
  const last = topics.timeline.frames - 1;
  const speed = Number(byId("speed").value);
  if (slider.valueAsNumber === last) seek(0);
  clearInterval(timer);
  timer = setInterval(() => {
    seek(slider.valueAsNumber + Math.max(speed, 1));
    if (slider.valueAsNumber === last) stop();
  }, (1000 * topics.timeline.period) / Math.min(speed, 1));
  setText(byId("run"), "Pause");
}

slider.addEventListener("input", () => seek(slider.value));
byId("run").addEventListener("click", () => (timer ? stop() : run()));
byId("speed").addEventListener("change", () => timer && run());

watch("timeline", null, () => {
  stop();
  byId("timeline").hidden = !topics.timeline;
  slider.max = (topics.timeline?.frames ?? 1) - 1;
  slider.value = 0;
});
watch("position", byId("timeline"), () => {
  if (!topics.timeline) return; // A change of source is announced before the timeline has gone.
  const { period, frames } = topics.timeline;
  setText(byId("elapsed"), `${clock(topics.position * period)} / ${clock((frames - 1) * period)}`);
});
