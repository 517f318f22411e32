// Moving one cut of a term, together with those of other terms at the same place.

import { counted, fill, html } from "../shared/dom.js";
import { histogram, modelCuts, numberControl } from "../distribution.js";
import { draft } from "../drafts.js";
import { goingTo, preview } from "../preview.js";
import { ask, coalesced, Refusal } from "../server.js";
import { address, attributeNamed } from "../state.js";
import {
  attempt,
  byClass,
  card,
  checkbox,
  field,
  form,
  submit,
  sum,
  textField,
} from "../widgets.js";

export async function cutView({ id, index }, signal) {
  const term = await ask("term", { term: id }, signal);
  const cut = term.cuts[index];
  if (!cut) throw new Refusal([{ message: `“${term.label}” no longer has this cut.` }]);
  const attribute = cut.attribute && attributeNamed(cut.attribute);
  const column = attribute && (await ask("column", { attribute: attribute.name }, signal));
  const chart = column && histogram(attribute, column);
  const problems = html("div", {});
  const names = html("div", {});
  const uses = cut.uses.map((use) => ({
    ...use,
    key: JSON.stringify(use.id),
    count: html("p", { class: "use" }),
  }));
  // `staying` has the keys of the uses that are unticked, and `labels` the names that were typed.
  const entered = draft({ number: cut.number, staying: {}, labels: {} });

  function edit() {
    const cuts = uses.filter((use) => !entered.staying[use.key]).map((use) => use.id);
    return { kind: "cut", lead: cut.id, cuts, number: entered.number, labels: entered.labels };
  }

  const recount = coalesced(() =>
    attempt(problems, async () => {
      const moved = await ask("count_under_cut", { edit: edit() }, signal);
      fill(problems);
      for (const use of uses) {
        const rows = moved.uses.find((own) => JSON.stringify(own.id) === use.key)?.rows ?? use.rows;
        fill(
          use.count,
          html("b", {}, byClass(rows)),
          html("div", { class: "soft" }, `Before: ${counted(sum(use.rows))}`),
        );
      }
      if (!names.contains(document.activeElement)) fill(names, moved.labels.map(nameField));
    }),
  );

  const nameField = (own) =>
    field(`“${own.label}” will be called`, textField(entered.labels, own.id, { value: own.new }));

  function move(typed) {
    entered.number = typed;
    chart?.show([[cut.relation, Number(typed)]]);
    recount();
  }

  function useControls(use) {
    const terms = use.terms.map(({ label }) => `“${label}”`).join(", ");
    const toggle = (isChecked) => {
      entered.staying[use.key] = !isChecked;
      recount();
    };
    const words = use.definition ? `${use.definition}, used by ${terms || "no term"}` : terms;
    return [checkbox(words, !entered.staying[use.key], toggle), use.count];
  }

  const control = numberControl(
    { name: cut.before, value: entered.number, attribute, column },
    move,
  );
  const takeModelCut = (own) => control.set(cutNumber(own, cut.relation, attribute));
  move(entered.number);
  return [
    html("h1", {}, `Move a cut of “${term.label}”`),
    form(
      () => preview(edit(), goingTo(address("term", { id }))),
      html(
        "div",
        { class: "columns wide-left" },
        card(
          null,
          chart?.node,
          html(
            "div",
            { class: "end" },
            html("span", {}, cut.before),
            control.input,
            cut.after,
            control.slider,
          ),
          column && modelCuts(column, takeModelCut),
          names,
        ),
        card(
          uses.length > 1 ? "These share the cut, and move with it" : "Who fits",
          html("div", { "aria-live": "polite" }, uses.map(useControls)),
          problems,
          submit("See before and after"),
        ),
      ),
    ),
  ];
}

// The number that puts a comparison with this relation at one of the model's cuts.
function cutNumber(modelCut, relation, attribute) {
  const isAboveNumber = [">", "<="].includes(relation);
  if (attribute.kind === "integer") return String(modelCut.at - (isAboveNumber ? 1 : 0));
  return (isAboveNumber ? modelCut.high : modelCut.low)[1];
}
