// What the organiser's form for joining and a guest's have in common.

import { el } from "../dom.js";
import { icon, lookOf } from "./sides.js";

const NAME_KEY = "player name";

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}${text.endsWith(".") ? "" : "."}`;

/** One for each side, or just one. Enter in the form presses the first. */
export const joinButtons = (sides, join) => (sides.length ? sides : [""]).map((side) =>
  el("button", { class: side ? "join" : "primary", "--side": lookOf(side)?.colour, onclick: () => join(side) },
    side && icon(lookOf(side)), `Join ${side}`.trim()));

/** A browser may forbid storage, and then the name is typed again. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export const rememberedName = () => withStorage((storage) => storage.getItem(NAME_KEY)) ?? "";
export const rememberName = (name) => withStorage((storage) => storage.setItem(NAME_KEY, name));
