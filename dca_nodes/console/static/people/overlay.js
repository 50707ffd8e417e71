// What stands before the game while a person is not playing: instructions, waits and a judge's ratings.

import { byId, el, rebuild } from "../dom.js";
import { counted } from "../format.js";
import { NO_WEBGL, findRenderer } from "../game/camera.js";
import { isLive, say, topics, watch } from "../link.js";
import { engage, release } from "./controls.js";
import { takeOverButton } from "./takeover.js";

const INSTRUCTIONS = {
  ladder: "Find the CD. The clock starts when you take the controls.",
  trial: "Find the CD. Keep your health as high as you can, by avoiding damage and picking up health, and get through the level as quickly as you can. Each level starts afresh.",
  judge: "You will play a deathmatch against two opponents. One is a person and one is a bot. Afterwards you rate how human each one seemed, so note their names.",
  confederate: "You will play a deathmatch against two opponents. Play as you usually would, and tell nobody how the game is going.",
};
const EYEBROWS = { trial: "Trial", judge: "You are a judge", confederate: "You are a confederate" };
const KEYS = [
  [["W", "A", "S", "D"], "move"], [["Mouse", "←", "→"], "look"], [["Click", "F"], "fire"],
  [["Space"], "jump, swim, climb"], [["C"], "crouch, dive"], [["Shift"], "walk"],
  [["1", "…", "0", "Wheel"], "weapon"], [["Esc"], "let go"],
];

export const keys = () => el("ul", { class: "keys" }, KEYS.map(([names, use]) => el("li", {}, names.map((name) => el("kbd", {}, name)), ` ${use}`)));
const button = (label, onclick, disabled = false) => el("button", { class: "primary", onclick, disabled }, label);
const heading = (text) => el("h2", {}, text);
const paragraph = (text) => el("p", {}, text);

function begin() {
  say({ do: "ready" });
  engage();
}

const CARDS = {
  briefing: ({ part, title, seconds }) => [
    heading(title),
    paragraph(`${INSTRUCTIONS[part]} You have ${seconds % 60 ? `${Math.round(seconds)} seconds` : counted(seconds / 60, "minute")}.`),
    keys(),
    part === "ladder" ? button("Take the controls", engage) : button(part === "trial" ? "Start" : "I am ready", begin),
  ],
  blind: () => [heading("This browser cannot show the game"), paragraph(`${NO_WEBGL} Open this link in another one.`)],
  waiting: ({ part }) =>
    part === "guest"
      ? [heading("Not yet"), paragraph("A bot has the controls. They come to you when whoever invited you takes over.")]
      : [heading("Waiting for the others"), paragraph("The round begins as soon as everyone is ready.")],
  starting: () => [heading("Entering the game…"), keys()],
  playing: () => [heading("The game is running"), keys(), button("Take the controls", engage)],
  rating: ({ ratings }) => [
    heading("How human was each opponent?"),
    Object.entries(ratings).map(scale),
    button("Finish the round", () => say({ do: "finish" }), Object.values(ratings).includes(null)),
  ],
  done: ({ part }) => [heading(part === "ladder" ? "That was the last level" : "That is all. Thank you!"), paragraph("You can close this page.")],
  closed: () => [heading("This study is closed"), paragraph("What you have played is kept. If it is opened again, this page goes on by itself.")],
  bot: () => [
    heading("A bot is playing"),
    paragraph("Take over its body in the middle of the game. Its deciders are paused until you hand back or close this page, and keep all that they have learned."),
    takeOverButton(),
  ],
  watched: ({ reason }) => [heading("Only to be watched"), paragraph(reason)],
  launching: () => [heading("The society is still starting"), paragraph("You can play as soon as its nodes run.")],
  cut: () => [heading("The take-over is ending"), paragraph("The console is out of reach, so the bot takes its body back by itself, within a few seconds.")],
  far: () => [heading("The human node is on another host"), paragraph("Move it to this one, under Watch, to play.")],
  over: () => [heading("Nothing to play"), paragraph("Choose a running society, or start one with dca play human.")],
};

function scale([opponent, given]) {
  const choice = (rating) =>
    el("button", { "aria-pressed": String(rating === given), onclick: () => say({ do: "rate", opponent, rating }) }, String(rating));
  return el("fieldset", { class: "scale" }, el("legend", {}, opponent), [0, 1, 2, 3, 4].map(choice),
    el("small", {}, "Not very human-like"), el("small", {}, "A human player"));
}

/** The server tells a participant's phase. The organiser's follows from the society. */
function currentPhase() {
  const { role, phase, people, attempt } = topics;
  if (role !== "organiser") return phase;
  if (attempt?.step === "done") return attempt;
  if (topics.lost && !topics.ended && people?.relieving) return { step: "cut" };
  if (!isLive()) return { step: "over" };
  if (!people) return null;
  if (people.reachable) return attempt ?? { step: "playing" };
  if (topics.watch_only) return { step: "watched", reason: topics.watch_only };
  if (people.starting) return { step: "launching" };
  return { step: people.nodes.length ? "far" : "bot", note: people.note };
}

function card(phase) {
  const count = phase.total ? ` · ${phase.number} of ${phase.total}` : "";
  return el("div", { class: "card" },
    EYEBROWS[phase.part] && el("p", { class: "eyebrow" }, EYEBROWS[phase.part] + count),
    CARDS[phase.step](phase).toSpliced(1, 0, phase.note && el("p", { class: "note" }, phase.note)));
}

function update() {
  let phase = topics.view === "play" ? currentPhase() : null;
  if (phase?.step === "briefing" && !findRenderer()) phase = { step: "blind" }; // Its play would be kept as a result.
  const givesWay = phase?.step === "playing" || (phase?.part === "ladder" && phase.step === "briefing");
  byId("overlay").hidden = !phase || (givesWay && Boolean(topics.engaged));
  const changed = rebuild(byId("overlay"), phase, () => phase && card(phase));
  const expectsPlay = ["starting", "playing"].includes(phase?.step) || (phase?.step === "waiting" && phase.part !== "guest");
  if (topics.lost || (changed && !expectsPlay)) release();
}

watch("phase people attempt watch_only engaged view ended lost gone", null, update);
