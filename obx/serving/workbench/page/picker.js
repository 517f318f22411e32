// Finding a class by its labels and synonyms.

import { fill, html } from "./shared/dom.js";
import { ask, coalesced } from "./server.js";
import { attempt, button, field } from "./widgets.js";

// `chosen()` gives the class, with its id and label, or null.
export function classPicker(words, initial = null) {
  let chosen = initial;
  const node = html("div", { class: "picker" }), results = html("div", { class: "results", "aria-live": "polite" });

  const search = coalesced(() => attempt(results, async () => {
    const typed = input.value.trim();
    const found = typed ? (await ask("search", { typed })).classes : [];
    fill(results, found.map(result), typed && !found.length && html("p", { class: "soft" }, "Nothing is named like that."));
  }));

  // Enter would submit the form around it, with nothing chosen yet.
  function onkeydown(event) {
    if (!["Enter", "ArrowDown"].includes(event.key) || !input.value) return;
    event.preventDefault();
    results.querySelector("button")?.focus();
  }

  const input = html("input", { type: "search", placeholder: "Search names and synonyms", oninput: search, onkeydown });

  const result = (found) =>
    button([
      html("b", {}, found.label),
      found.matched && html("small", {}, ` also “${found.matched}”`),
      found.definition && html("small", { class: "definition" }, found.definition),
    ], () => choose(found));

  function choose(found) {
    chosen = found;
    draw();
    node.querySelector("input, button").focus();
  }

  function draw() {
    fill(node, chosen
      ? html("p", { class: "field" },
        html("span", {}, words),
        html("span", {}, html("span", { class: "chip" }, chosen.label), button("Clear", () => choose(null), { class: "quiet" })))
      : [field(words, input), results]);
  }

  draw();
  return { node, chosen: () => chosen, hasUnchosenText: () => !chosen && Boolean(input.value.trim()) };
}
