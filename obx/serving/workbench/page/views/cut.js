// Moving one cut of a term, together with those of other terms at the same place.

import { counted, fill, html } from "../shared/dom.js";
import { histogram, modelCuts, numberControl } from "../distribution.js";
import { goingTo, preview } from "../preview.js";
import { ask, coalesced, Refusal } from "../server.js";
import { address, attributeNamed } from "../state.js";
import { attempt, byClass, card, checkbox, form, submit, sum } from "../widgets.js";

export async function cutView({ id, index }, signal) {
  const term = await ask("term", { term: id }, signal), cut = term.cuts[index];
  if (!cut) throw new Refusal([{ message: `“${term.label}” no longer has this cut.` }]);
  const attribute = cut.attribute && attributeNamed(cut.attribute);
  const column = attribute && (await ask("column", { attribute: attribute.name }, signal));
  const chart = column && histogram(attribute, column), problems = html("div", {});
  const uses = cut.uses.map((use) => ({ ...use, moves: true, count: html("p", { class: "use" }) }));
  let number = cut.number;

  const edit = () => ({ kind: "cut", lead: cut.id, cuts: uses.filter((use) => use.moves).map((use) => use.id), number });

  const recount = coalesced(() => attempt(problems, async () => {
    const counts = (await ask("count_under_cut", { edit: edit() }, signal)).uses;
    fill(problems);
    for (const use of uses) {
      const rows = counts.find((own) => JSON.stringify(own.id) === JSON.stringify(use.id))?.rows ?? use.rows;
      fill(use.count, html("b", {}, byClass(rows)), html("div", { class: "soft" }, `Before: ${counted(sum(use.rows))}`));
    }
  }));

  function move(typed) {
    number = typed;
    chart?.show([[cut.relation, Number(typed)]]);
    recount();
  }

  function useControls(use) {
    const names = use.terms.map(({ label }) => `“${label}”`).join(", ");
    const toggle = (isChecked) => {
      use.moves = isChecked;
      recount();
    };
    return [checkbox(use.definition ? `${use.definition}, used by ${names || "no term"}` : names, true, toggle), use.count];
  }

  const control = numberControl({ name: cut.before, value: number, attribute, column }, move);
  const takeModelCut = (own) => control.set((cut.relation.startsWith("<") ? own.high : own.low)[1]);
  move(number);
  return [
    html("h1", {}, `Move a cut of “${term.label}”`),
    form(() => preview(edit(), goingTo(address("term", { id }))),
      html("div", { class: "columns wide-left" },
        card(null,
          chart?.node,
          html("div", { class: "end" }, html("span", {}, cut.before), control.input, cut.after, control.slider),
          column && modelCuts(column, takeModelCut)),
        card(uses.length > 1 ? "These share the cut, and move with it" : "Who fits",
          html("div", { "aria-live": "polite" }, uses.map(useControls)), problems, submit("See before and after")))),
  ];
}
