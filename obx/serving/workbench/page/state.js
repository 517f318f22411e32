// What the server last said of the file. Its `outline` has the classes, attributes and terms.

export const state = {};

// It gets a "change" event for each new state. Its detail has a `message` for the user, and says
// whether the change `isOwn`.
export const changes = new EventTarget();

export function adopt(fresh, message, isOwn) {
  Object.assign(state, fresh);
  changes.dispatchEvent(new CustomEvent("change", { detail: { message, isOwn } }));
}

export const className = (predicted) => state.outline.classes[predicted];

export const attributeNamed = (name) =>
  state.outline.attributes.find((attribute) => attribute.name === name);

export const termWithId = (id) => state.outline.terms.find((term) => term.id === id);

export function rowName(number) {
  const id = state.outline?.ids?.[number];
  return id ? `#${number} ${id}` : `#${number}`;
}

export const address = (view, parameters = {}) =>
  `#${view}${Object.keys(parameters).length ? `?${new URLSearchParams(parameters)}` : ""}`;

// The sets of codes come last, as in a row's values.
export const declaredAttributes = () => [...state.outline.attributes, ...state.outline.sets];
