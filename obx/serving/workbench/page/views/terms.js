// The list of terms.

import { counted, fill, grouped, html, joined } from "../shared/dom.js";
import { address, state } from "../state.js";
import { card, classBar, classLegend, sum, table, termLink } from "../widgets.js";

const MOST_LISTED = 300;

export function meaning(term) {
  const ways = [
    ...term.conditions,
    ...(term.follows_from_others ? ["it follows from another term"] : []),
  ];
  if (term.conditions.length) return joined(ways, html("b", {}, "; or "));
  if (term.is_defined) return html("span", { class: "soft" }, "follows from other terms together");
  return html(
    "span",
    { class: "soft" },
    sum(term.rows) ? "whoever has a more specific term that is a kind of it" : "no row has it",
  );
}

export function termsView() {
  const list = html("div", {});
  const all = sum(state.outline.rows);
  const filter = html("input", {
    type: "search",
    placeholder: "Find a term or an attribute",
    "aria-label": "Find a term",
    oninput: draw,
  });

  function draw() {
    const words = filter.value.toLowerCase().split(/\s+/);
    const matches = (term) =>
      words.every((word) =>
        [term.label, ...term.conditions].join(" ").toLowerCase().includes(word),
      );
    const found = state.outline.terms.filter(matches);
    const line = (term) => [
      termLink(term),
      meaning(term),
      html("span", { class: "beside" }, classBar(term.rows, all), grouped(sum(term.rows))),
    ];
    fill(
      list,
      html(
        "div",
        { class: "terms" },
        table(["Term", "Who has it", "Rows"], found.slice(0, MOST_LISTED).map(line)),
      ),
      html(
        "p",
        { class: "soft scope" },
        counted(found.length, "term"),
        found.length > MOST_LISTED && `; the first ${MOST_LISTED} are listed`,
      ),
    );
  }

  draw();
  return [
    html(
      "div",
      { class: "title" },
      html("h1", {}, "Your terms"),
      html(
        "div",
        { class: "buttons" },
        html("a", { class: "button", href: address("suggestions") }, "Suggest terms"),
        html("a", { class: "button primary", href: address("name") }, "Name or combine terms"),
      ),
    ),
    card(null, html("div", { class: "title" }, filter, classLegend()), list),
  ];
}
