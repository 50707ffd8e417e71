// The figures and notices over the first-person view.

import { byId, el, rebuild, setText } from "../dom.js";
import { clock } from "../format.js";
import { topics, watch } from "../link.js";
import { standing, standings } from "./sides.js";

const NOTICE_SECONDS = 3;
const ENDLESS = 999;
const NOT_HELD = -1;
let notices = [];

function update() {
  const { frame, engaged } = topics;
  const phase = topics.phase ?? topics.attempt;
  byId("hud").hidden = !frame;
  byId("tint").className = frame ? tintOf(frame) : "";
  if (!frame) return;
  const { me, time, weapons } = frame;
  const shots = me.shots[me.weapon] ?? NOT_HELD;
  setText(byId("health"), Math.max(me.health, 0));
  setText(byId("armour"), me.armour);
  setText(byId("score"), me.score);
  setText(byId("weapon"), weapons[me.weapon] ?? "Shots");
  setText(byId("shots"), shots >= ENDLESS ? "∞" : shots === NOT_HELD ? "–" : shots);
  const played = phase?.step === "playing" ? time : 0;
  setText(byId("clock"), phase?.seconds ? `${clock(Math.max(phase.seconds - played, 0))} left` : clock(time));
  setText(byId("fallen"), engaged && !["trial", "ladder"].includes(phase?.part) ? "Fire to come back" : "Dead");
  byId("fallen").hidden = me.health > 0;
  byId("health").classList.toggle("low", me.health <= 30);
  byId("crosshair").classList.toggle("hit", has(frame, "hit"));

  const sides = standings(frame, topics.role === "organiser" && !engaged ? me.name : "you");
  rebuild(byId("standings"), sides, () => sides.map(standing));
  byId("own-side").hidden = !sides.length;
  setText(byId("team"), me.team);

  const slots = me.shots.flatMap((count, slot) => (count > 0 ? [slot] : []));
  rebuild(byId("carried"), [slots, me.weapon, me.keys], () => [
    slots.map((slot) => el("span", { class: slot === me.weapon && "held" }, String((slot + 1) % 10))),
    me.keys.map((key) => el("span", {}, key)),
  ]);

  const recent = notices.filter((it) => it.episode === frame.episode && it.time < time && time < it.time + NOTICE_SECONDS);
  const fresh = frame.notices.filter((it) => it.text).map(({ text }) => ({ text, time, episode: frame.episode }));
  notices = [...recent, ...fresh].slice(-4);
  rebuild(byId("notices"), notices, () => notices.map(({ text }) => el("li", {}, text)));
}

const has = (frame, kind) => frame.notices.some((notice) => notice.kind === kind);

function tintOf(frame) {
  if (frame.me.health <= 0) return "dead";
  return has(frame, "hurt") ? "hurt" : frame.me.medium;
}

watch("frame", byId("stage"), update);
