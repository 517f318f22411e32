// What was entered in a view and not kept yet. It outlives leaving the view, and reloading the page.

import { state } from "./state.js";

const STORAGE_KEY = "obx drafts";

// By the view's address. Each has the view's `data`, and the text of the file that it began on.
const drafts = new Map(JSON.parse(sessionStorage.getItem(STORAGE_KEY)));
let key = null, current = null;

addEventListener("pagehide", () => sessionStorage.setItem(STORAGE_KEY, JSON.stringify([...drafts].filter(([, own]) => own.data))));

// Called before a view is drawn. The input of a view that stores no data is gone once it is left.
export function openDraft(address) {
  if (!current?.data) drafts.delete(key);
  key = address;
  current = drafts.get(key) ?? { seen: state.text, data: null };
}

// The view's data, to change in place: as it was left, or else as it is given here.
export const draft = (initial) => (current.data ??= initial);

export const noteInput = () => drafts.set(key, current);

export const hasInput = () => drafts.has(key);

export const discardDraft = () => drafts.delete(key);

export const seenText = () => current.seen;
