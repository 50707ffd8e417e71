// Plain synthesised sounds for a person who plays, so that they hear what a bot would.

import { topics, watch } from "../link.js";
import { anglesOf, distance, minus, radians } from "./vectors.js";

const EARSHOT = 2000;
// For each kind of notice: waveform, first and last pitch in hertz, seconds, loudness.
const SOUNDS = {
  fired: ["sawtooth", 620, 110, 0.11, 0.1],
  shot: ["sawtooth", 480, 90, 0.14, 0.12],
  explosion: ["square", 90, 28, 0.45, 0.2],
  step: ["triangle", 110, 60, 0.06, 0.2],
  voice: ["triangle", 240, 150, 0.2, 0.12],
  other: ["triangle", 130, 170, 0.25, 0.08],
  pickup: ["sine", 600, 900, 0.1, 0.08],
  picked: ["sine", 660, 1320, 0.14, 0.14],
  hit: ["sine", 1300, 1300, 0.05, 0.08],
  hurt: ["square", 150, 70, 0.14, 0.1],
  killed: ["triangle", 520, 1040, 0.3, 0.18],
  flag: ["square", 440, 880, 0.35, 0.08],
  died: ["sawtooth", 220, 40, 0.7, 0.14],
};
let audio = null;

function play({ kind, position }, me) {
  if (!SOUNDS[kind]) return;
  const [type, frequency, lastFrequency, seconds, loudness] = SOUNDS[kind];
  const nearness = position ? Math.max(1 - distance(position, me.position) / EARSHOT, 0.05) : 1;
  const pan = position ? Math.sin(radians(me.yaw - anglesOf(minus(position, me.position))[0])) : 0;
  const tone = new OscillatorNode(audio, { type, frequency });
  const volume = new GainNode(audio, { gain: loudness * nearness });
  const end = audio.currentTime + seconds;
  tone.frequency.exponentialRampToValueAtTime(lastFrequency, end);
  volume.gain.exponentialRampToValueAtTime(0.001, end);
  tone.connect(volume).connect(new StereoPannerNode(audio, { pan })).connect(audio.destination);
  tone.start();
  tone.stop(end);
}

watch("frame", null, () => {
  if (!topics.engaged || !topics.frame?.notices.length) return;
  audio ??= new AudioContext();
  for (const notice of topics.frame.notices) play(notice, topics.frame.me);
});
