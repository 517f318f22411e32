// One row: its reasons, its proof and its plan on request, and what happens if a value changes.

import { blocks, counted, fill, html, mark, percent } from "../shared/dom.js";
import { draft } from "../drafts.js";
import { ask, coalesced, Refusal, updates } from "../server.js";
import { className, declaredAttributes, rowName, state } from "../state.js";
import {
  attempt,
  bar,
  button,
  card,
  caveats,
  form,
  numberField,
  proofChips,
  select,
  taskBox,
  termLink,
  termLinks,
} from "../widgets.js";

export async function rowView(parameters, signal) {
  if (!/^\d+$/.test(parameters.number))
    throw new Refusal([{ message: `The table has no row “${parameters.number}”.` }]);
  const number = Number(parameters.number);
  const changes = draft({});
  const original = await ask("row", { number, changes: {} }, signal);
  const decision = html("div", { id: "decision", "aria-live": "polite" });
  const proof = html("div", { "aria-live": "polite" });
  const plan = html("div", { id: "plan", "aria-live": "polite" });
  const [task, planning] = [taskBox(signal), taskBox(signal)];

  const refresh = coalesced(() =>
    attempt(decision, async () => {
      const isChanged = Object.keys(changes).length > 0;
      const row = isChanged ? await ask("row", { number, changes }, signal) : original;
      fill(
        decision,
        isChanged ? whatIf(original, row) : verdict("Prediction: ", row),
        reasons(row),
      );
    }),
  );

  function change(name, value, former) {
    if (value === former) delete changes[name];
    else changes[name] = value;
    task.clear();
    planning.clear();
    fill(proof);
    fill(plan);
    refresh();
  }

  function prove() {
    fill(proof);
    task.run("Searching for a proof…", async (ownSignal) => {
      for await (const { proved } of updates("prove", { number, changes }, ownSignal))
        fill(proof, proofOf(proved));
    });
  }

  function advise() {
    fill(plan);
    planning.run("Searching for a plan…", async (ownSignal) => {
      for await (const update of updates("plan", { number, changes }, ownSignal))
        fill(plan, blocks(update.plan));
    });
  }

  const values = html("div", {});
  function reset() {
    for (const name of Object.keys(changes)) change(name, "", "");
    fill(values, valueControls(original, changes, change));
  }

  fill(values, valueControls(original, changes, change));
  refresh();
  return [
    html("h1", {}, `Row ${rowName(number)}`),
    html(
      "div",
      { class: "columns" },
      html(
        "div",
        { class: "sticky" },
        card(null, decision),
        state.outline.proofs && card(null, button("Find a proof", prove), task.node, proof),
        card(null, button("Find a way to another prediction", advise), planning.node, plan),
      ),
      card(
        "What if a value changes?",
        form(() => {}, values, html("p", {}, button("Back to the row's own values", reset))),
      ),
    ),
  ];
}

const verdict = (opening, row) =>
  html(
    "h2",
    {},
    opening,
    className(row.predicted),
    row.score && html("small", {}, ` score ${row.score}`),
  );

function whatIf(original, row) {
  const lacked = (having, lacking) =>
    having.terms.filter(({ id }) => !lacking.terms.some((other) => other.id === id));
  const [lost, gained] = [lacked(original, row), lacked(row, original)];
  return html(
    "div",
    { class: "note" },
    verdict(
      row.predicted === original.predicted
        ? "With your changes, still "
        : "With your changes, it becomes ",
      row,
    ),
    html(
      "p",
      {},
      `The row itself gets ${className(original.predicted)}`,
      original.score && `, with a score of ${original.score}`,
      ".",
    ),
    lost.length > 0 && html("p", { class: "chips" }, "It loses ", lost.map(termLink)),
    gained.length > 0 && html("p", { class: "chips" }, "It gains ", gained.map(termLink)),
  );
}

// As the overview counts it.
function standing({ standing: kind, is_proved: isProved, alike, reasons: given }) {
  if (kind === "proved")
    return html(
      "p",
      {},
      mark(kind),
      " Every possible case with all of its terms gets this prediction.",
    );
  const unproved =
    isProved === false ? " Your terms alone do not guarantee it." : " Nothing is proved.";
  const measured = alike
    ? ` Of ${counted(alike.rows, "test row")} with the same reasons, ${percent(alike.share, 1)} get it.`
    : given.length > 0 && " Too few test rows have the same reasons to tell how often they hold.";
  return html("p", {}, mark(kind, kind === "short" ? "falls short" : kind), unproved, measured);
}

function reasons(row) {
  const item = ({ term, label, weight, facts }) =>
    html(
      "li",
      {},
      termLink({ id: term, label }),
      " ",
      html("small", {}, facts),
      html("span", { class: "beside" }, bar([["weight", weight]], 1), percent(weight, 1)),
    );
  return [
    standing(row),
    row.reasons.length > 0 && html("h3", {}, "Its reasons, and each one's share of their effect"),
    html("ol", { class: "reasons" }, row.reasons.map(item)),
    row.remarks.map((remark) => html("p", {}, remark)),
    html(
      "details",
      {},
      html("summary", {}, `All its ${counted(row.terms.length, "term")}`),
      termLinks(row.terms),
    ),
  ];
}

function proofOf({ proof, predicted, unsettled }) {
  if (!proof) return html("p", {}, `No proof was found: ${unsettled}.`);
  const hasParts = proof.terms.length + proof.conditions.length > 0;
  return [
    proofChips(proof),
    html(
      "p",
      {},
      mark("proved"),
      ` Every possible case${hasParts ? " with all of these" : ""} gets ${className(predicted)}, whatever its other values. `,
      `That covers ${counted(proof.rows)} of the table.`,
      proof.conditions.length > 0 &&
        " Your terms alone do not decide it, so it needs the conditions in orange.",
      proof.is_cut_short && " The search was cut short, so some of these may be needless.",
    ),
    caveats(),
  ];
}

function valueControls(row, changes, change) {
  const line = (attribute, index) => {
    const former = row.values[index];
    const shown = Object.hasOwn(changes, attribute.name) ? changes[attribute.name] : former;
    const oninput = ({ target }) => {
      const { value } = target;
      node.classList.toggle("differs", value !== former);
      change(attribute.name, value, former);
    };
    const node = html(
      "label",
      { class: shown !== former && "differs" },
      html("span", {}, attribute.title),
      valueControl(attribute, shown, oninput),
    );
    return node;
  };
  return html("div", { class: "what-if" }, declaredAttributes().map(line));
}

function valueControl(attribute, shown, oninput) {
  if (attribute.kind === "set")
    return html("textarea", { rows: 14, placeholder: "one code a line", oninput }, shown);
  if (attribute.kind !== "categorical")
    return numberField(shown, { placeholder: "missing", oninput });
  const missing = attribute.may_be_missing ? [["", "missing"]] : [];
  const choices = attribute.categories.map(({ id, text }) => [id, text]);
  return select([...choices, ...missing], shown, { oninput });
}
