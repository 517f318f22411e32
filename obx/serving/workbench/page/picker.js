// Finding a class by its labels and synonyms.

import { fill, html } from "./shared/dom.js";
import { ask, coalesced } from "./server.js";
import { attempt, button, field } from "./widgets.js";

// `onChoose` gets the class's id and label, or null. Where `canCreate`, a new class has no id.
// Unless it `showsChoice`, the picker is ready for another search at once.
export function classPicker(
  { words, chosen = null, canCreate = false, showsChoice = true },
  onChoose,
) {
  const node = html("div", { class: "picker" });
  const results = html("div", { class: "results", "aria-live": "polite" });

  const search = coalesced(() =>
    attempt(results, async () => {
      const typed = input.value.trim();
      if (!typed) return fill(results);
      const { classes } = await ask("search", { typed });
      const isNew =
        canCreate && !classes.some(({ label }) => label.toLowerCase() === typed.toLowerCase());
      fill(
        results,
        classes.map(result),
        !classes.length && html("p", { class: "soft" }, "Nothing is named like that yet."),
        isNew && button(`Make a new group, “${typed}”`, () => choose({ label: typed })),
      );
    }),
  );

  // Enter would submit the form around it, with nothing chosen yet.
  function onkeydown(event) {
    if (!["Enter", "ArrowDown"].includes(event.key) || !input.value) return;
    event.preventDefault();
    results.querySelector("button")?.focus();
  }

  const input = html("input", {
    type: "search",
    placeholder: "Search names and synonyms",
    oninput: search,
    onkeydown,
  });

  const result = ({ id, label, matched, definition }) =>
    button(
      [
        label,
        matched && html("small", {}, ` also “${matched}”`),
        definition && html("small", { class: "definition" }, definition),
      ],
      () => choose({ id, label }),
    );

  function choose(found) {
    chosen = showsChoice ? found : null;
    input.value = "";
    fill(results);
    draw();
    node.querySelector("input, button").focus();
    onChoose(found);
  }

  function draw() {
    fill(
      node,
      chosen
        ? html(
            "p",
            { class: "field" },
            html("span", {}, words),
            html(
              "span",
              {},
              html("span", { class: "chip" }, chosen.label),
              button("Clear", () => choose(null), { class: "quiet" }),
            ),
          )
        : [field(words, input), results],
    );
  }

  draw();
  return { node, hasUnchosenText: () => !chosen && Boolean(input.value.trim()) };
}
