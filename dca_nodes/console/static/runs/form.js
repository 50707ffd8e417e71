// The form that starts a game, a duel or a tournament. It offers what the chosen game can do.

import { go } from "../address.js";
import { attempt, byId, setText } from "../dom.js";
import { counted } from "../format.js";
import { ask, topics, watch } from "../link.js";
import { offer, Picker } from "./picker.js";

const LADDER = "\tladder"; // No map's name holds a tab.
const SERVERS_OWN = "\town";
const USUAL_MAPS = 3;
const USUAL_SKILL = "3";
const MOST_PLAYERS = 24;
const PURPOSES = {
  game: "One society plays in real time, to be watched and steered. Choose human to play yourself.",
  duel: "Societies and built-in bots fight on one server, and are scored. In real time you can watch.",
  tournament: "Everyone plays everyone, as fast as possible, and gets a rating with an interval.",
};

const form = byId("new-run");
const fields = form.elements;
const error = form.querySelector(".error");
const maps = new Picker(byId("run-maps"));
const players = new Picker(byId("run-players"));
let choices;

const game = () => choices.games.find(({ name }) => name === fields.game.value);
const can = (ability) => game().abilities.includes(ability);
const plain = (values) => values.map((value) => [value]);
const isOffered = (name) => !fields[name].disabled;
const hasSides = () => fields.kind.value === "duel" && isOffered("mode") && fields.mode.value !== "deathmatch";

function offerFields(wanted) {
  for (const [name, isWanted] of Object.entries(wanted)) fields[name].disabled = fields[name].closest("label").hidden = !isWanted;
}

function showMaps(kind) {
  const { arenas, flag_arenas: flagArenas, shipped, files, levels } = game();
  const own = isOffered("mode") && fields.mode.value === "ctf" && flagArenas.length ? flagArenas : arenas;
  const first = !can("host") ? [[SERVERS_OWN, "The server's own"]] : kind === "game" && levels ? [[LADDER, "The ladder's levels"]] : [];
  const usual = [...first, ...plain(own)];
  maps.element.hidden = maps.element.disabled = !can("host") && !(kind === "duel" && can("control"));
  maps.show({
    noun: "Map", least: 1, most: kind === "tournament" ? Infinity : 1, typed: "A file's path, or ARCHIVE:NAME",
    usual: usual.length ? usual.slice(0, kind === "tournament" ? USUAL_MAPS : 1).map(([value]) => value) : [SERVERS_OWN],
    groups: { Usual: usual, "Your folders": Object.entries(files), "Others of the game": plain(shipped.filter((name) => !own.includes(name))) },
  });
}

function showPlayers(kind) {
  const { skills, sides } = game();
  const isAlone = kind === "game";
  players.show({
    noun: isAlone ? "Society" : "Player", least: isAlone || !can("host") ? 1 : 2, most: isAlone ? 1 : MOST_PLAYERS, repeats: kind === "duel",
    typed: "The path of a society's file", usual: isAlone ? ["planner"] : ["planner", "reflex"],
    groups: {
      Societies: plain(choices.societies.filter((name) => isAlone || name !== "human")),
      "Built-in bots": isAlone ? [] : skills.map((skill) => [`builtin:${skill}`, `Built-in bot, skill ${skill}`]),
    },
    sides: hasSides() && (sides.length > 2 ? sides.map((_, index) => `Side ${index + 1}`) : sides),
  });
}

function showChoices() {
  const kind = fields.kind.value;
  setText(byId("run-purpose"), PURPOSES[kind]);
  offer(fields.mode, [["deathmatch", "Deathmatch"], can("teams") && ["teams", "Teams"], can("flags") && ["ctf", "Capture the flag"]].filter(Boolean));
  offer(fields.skill, plain(game().skills.map(String)), USUAL_SKILL);
  offerFields({ mode: can("host") && can("teams") && (kind === "duel" || (kind === "game" && can("bots"))) });
  showMaps(kind);
  showPlayers(kind);
  showTerms();
}

function showTerms() {
  const { skills, levels, notes, title } = game();
  const [isGame, isDuel, isTournament] = Object.keys(PURPOSES).map((kind) => kind === fields.kind.value);
  const isLadder = maps.values[0] === LADDER;
  const hasBots = can("bots") && (isGame ? can("host") && !isLadder : isDuel && !skills.length);
  offerFields({
    server: !can("host") && !isTournament, levels: isLadder, bots: hasBots, skill: hasBots && skills.length && fields.bots.valueAsNumber > 0,
    seconds: isGame, minutes: !isGame, pace: isDuel && can("lockstep"), seeds: isTournament, jobs: isTournament,
  });
  if (levels) fields.levels.defaultValue = `1-${levels}`;
  const unfit = isTournament && !can("lockstep") && `${title} cannot step in lockstep, which a tournament needs`;
  setText(byId("game-notes"), [choices.refusal, ...notes, unfit].filter(Boolean).join("\n"));
  const count = players.values.length;
  const games = (fields.seeds.valueAsNumber || 0) * maps.values.length * count * (count - 1);
  setText(byId("run-size"), isTournament ? counted(games, "game") : "");
}

function plan() {
  const kind = fields.kind.value;
  const asked = { kind, game: game().name, players: hasSides() ? players.teams.map((team) => team.join(",")) : players.values };
  for (const name of ["server", "levels", "mode"].filter(isOffered)) asked[name] = fields[name].value.trim();
  for (const name of ["bots", "skill", "seconds", "minutes", "seeds", "jobs", "seed"].filter(isOffered)) {
    if (fields[name].value) asked[name] = Number(fields[name].value);
  }
  if (asked.mode === "deathmatch") delete asked.mode;
  if (isOffered("pace")) asked.real_time = fields.pace.value === "real";
  const named = maps.element.hidden ? [] : maps.values.filter((value) => value !== LADDER && value !== SERVERS_OWN);
  return { ...asked, ...(kind === "tournament" ? { maps: named } : { map: named[0] }) };
}

/** Asked for at each visit, since games are installed and maps are added while the console runs. */
async function loadChoices() {
  try {
    const fresh = await ask("runs/choices");
    if (JSON.stringify(fresh) === JSON.stringify(choices)) return;
    choices = fresh;
    offer(fields.game, choices.games.map(({ name, title }) => [name, title]));
    showChoices();
    form.inert = false;
  } catch (failure) {
    setText(error, failure.message);
  }
}

form.inert = true;
form.addEventListener("input", ({ target }) => {
  if (!["kind", "game", "mode"].includes(target.name)) return showTerms();
  if (target.name === "kind") players.reset();
  if (target.name !== "mode" || fields.mode.value === "ctf") maps.reset();
  showChoices();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(byId("start-run"), error, async () => {
    go({ run: await ask("runs", plan()) });
    byId("run-shown").scrollIntoView({ block: "nearest" });
  });
});

let lastView;
watch("view", null, () => {
  if (topics.view === "start" && lastView !== "start") loadChoices();
  lastView = topics.view;
});
