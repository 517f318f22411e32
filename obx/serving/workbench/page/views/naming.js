// Naming a term: from attributes, from other terms, or from both.

import { fill, html } from "../shared/dom.js";
import { conditionBuilder, valuesPart } from "../builder.js";
import { classPicker } from "../picker.js";
import { goingTo, preview } from "../preview.js";
import { address } from "../state.js";
import { card, field, form, problemList, submit } from "../widgets.js";

// The address may bring an `attribute` to start on, or a `label` and a whole `condition`.
export function namingView(parameters) {
  const parts = parameters.attribute ? [valuesPart(parameters.attribute)] : [];
  const condition = parameters.condition ? JSON.parse(parameters.condition) : { parts, needed: null };
  const builder = conditionBuilder(condition), problems = html("div", {});
  const label = html("input", { type: "text", value: parameters.label, dir: "auto" });
  const parent = classPicker("It is a kind of (optional)"), existing = classPicker("The class");
  const forNew = html("div", {}, field("Its name", label), parent.node);
  existing.node.hidden = true;

  function choice(words, isNew) {
    const oninput = () => ([forNew.hidden, existing.node.hidden] = [!isNew, isNew]);
    return html("label", { class: "check" }, html("input", { type: "radio", name: "kind", checked: isNew, oninput }), words);
  }

  function propose() {
    const isNew = !forNew.hidden;
    const lacksChoice = isNew ? parent.hasUnchosenText() : !existing.chosen();
    fill(problems, lacksChoice && problemList([{ message: "Choose a class from the search's results." }]));
    if (lacksChoice) return;
    const named = isNew ? { label: label.value, parent: parent.chosen()?.id } : { existing: existing.chosen().id };
    preview({ kind: "name", terms: [{ condition, ...named }] }, goingTo(address("overview")));
  }

  return [
    html("h1", {}, "Name a term"),
    form(propose,
      html("div", { class: "columns wide-left" },
        card("Who has it?",
          html("p", { class: "lead" }, "Pick values of attributes, or combine terms that you have."), builder.node),
        html("div", { class: "sticky" },
          card("What is it called?",
            builder.count,
            html("p", { role: "radiogroup", "aria-label": "The kind of term" },
              choice("A new term", true), choice("A class that exists", false)),
            forNew, existing.node, problems, submit("See before and after"))))),
  ];
}
