// Naming a term: from attributes, from other terms, or from both.

import { fill, html } from "../shared/dom.js";
import { conditionBuilder, valuesPart } from "../builder.js";
import { draft } from "../drafts.js";
import { classPicker } from "../picker.js";
import { goingTo, preview } from "../preview.js";
import { address } from "../state.js";
import { card, field, form, problemList, submit, textField } from "../widgets.js";

// The address may bring an `attribute` to start on, or a `label` and a whole `condition`.
export function namingView({ attribute, label = "", condition }) {
  const entered = draft({
    condition: condition
      ? JSON.parse(condition)
      : { parts: attribute ? [valuesPart(attribute)] : [], needed: null },
    isNew: true,
    label,
    parent: null,
    existing: null,
  });
  const builder = conditionBuilder(entered.condition);
  const problems = html("div", {});
  const parent = classPicker(
    { words: "It is a kind of (optional)", chosen: entered.parent, canCreate: true },
    (found) => (entered.parent = found),
  );
  const existing = classPicker(
    { words: "Which one?", chosen: entered.existing },
    (found) => (entered.existing = found),
  );
  const forNew = html("div", {}, field("Its name", textField(entered, "label")), parent.node);

  function show(isNew) {
    entered.isNew = isNew;
    [forNew.hidden, existing.node.hidden] = [!isNew, isNew];
  }

  const choice = (words, isNew) =>
    html(
      "label",
      { class: "check" },
      html("input", {
        type: "radio",
        name: "kind",
        checked: isNew === entered.isNew,
        oninput: () => show(isNew),
      }),
      words,
    );

  function propose() {
    const lacksChoice = entered.isNew ? parent.hasUnchosenText() : !entered.existing;
    fill(
      problems,
      lacksChoice && problemList([{ message: "Search, and then click one of the results." }]),
    );
    if (lacksChoice) return;
    const edit = entered.isNew
      ? {
          kind: "name",
          terms: [{ condition: entered.condition, label: entered.label, parent: entered.parent }],
        }
      : { kind: "map", term: entered.existing.id, condition: entered.condition };
    preview(edit, goingTo(address("overview")));
  }

  show(entered.isNew);
  return [
    html("h1", {}, "Name a term"),
    form(
      propose,
      html(
        "div",
        { class: "columns wide-left" },
        card(
          "Who has it?",
          html(
            "p",
            { class: "lead" },
            "Pick values of attributes, or combine terms that you have.",
          ),
          builder.node,
        ),
        html(
          "div",
          { class: "sticky" },
          card(
            "What is it called?",
            builder.count,
            html(
              "p",
              { role: "radiogroup", "aria-label": "The kind of term" },
              choice("A new term", true),
              choice("One that you or the ontology have already", false),
            ),
            forNew,
            existing.node,
            problems,
            submit("See before and after"),
          ),
        ),
      ),
    ),
  ];
}
