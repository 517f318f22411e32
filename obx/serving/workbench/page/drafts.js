// What was entered in a view and not kept yet. It outlives leaving the view, and reloading the page.

import { state } from "./state.js";

const STORAGE_KEY = "obx drafts";

// By the view's address. Each has the view's `data`, and the text of the file that it began on.
const drafts = new Map(JSON.parse(sessionStorage.getItem(STORAGE_KEY)));
let key = null;
let current = null;

addEventListener("pagehide", () =>
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify([...drafts])),
);

// Called before a view is drawn.
export function openDraft(address) {
  key = address;
  current = drafts.get(key) ?? { seen: state.text, data: null };
}

// The view's data, to change in place: as it was left, or else as it is given here.
export const draft = (initial) => (current.data ??= initial);

export function noteInput() {
  if (current.data) drafts.set(key, current);
}

export const hasInput = () => drafts.has(key);

export const discardDraft = () => drafts.delete(key);

export const seenText = () => current.seen;

// For a draft that has been brought up to date with the file.
export function noteFileSeen() {
  current.seen = state.text;
}
