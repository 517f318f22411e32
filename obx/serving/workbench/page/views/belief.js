// Testing a belief: every case that fits a condition gets one prediction.

import { counted, fill, grouped, html, joined, mark, percent, valuesTable } from "../shared/dom.js";
import { conditionBuilder } from "../builder.js";
import { draft } from "../drafts.js";
import { updates } from "../server.js";
import { className, declaredAttributes, state } from "../state.js";
import {
  button,
  card,
  caveats,
  field,
  form,
  proofChips,
  rowLink,
  select,
  submit,
  table,
  taskBox,
} from "../widgets.js";

export function beliefView({ term }, signal) {
  const { classes } = state.outline;
  const task = taskBox(signal);
  const answer = html("div", { id: "answer", "aria-live": "polite" });
  const entered = draft({
    condition: { parts: term ? [{ term, has: true }] : [], needed: null },
    prediction: classes.length - 1,
    isTested: false,
  });

  function forget() {
    Object.assign(entered, { prediction: Number(predicted.value), isTested: false });
    task.clear();
    fill(answer);
  }

  const predicted = select(
    classes.map((name, index) => [index, name]),
    entered.prediction,
    { oninput: forget },
  );
  const builder = conditionBuilder(entered.condition, forget);

  function test() {
    forget();
    entered.isTested = true;
    const { condition, prediction } = entered;
    // Adding to “at least one of these” would widen the belief.
    const onAdd = condition.needed === null && addTerm;
    task.run("Testing…", async (ownSignal) => {
      const found = {};
      for await (const update of updates("belief", { condition, prediction }, ownSignal)) {
        fill(
          answer,
          card(null, outcome(Object.assign(found, update), className(prediction), onAdd)),
        );
      }
    });
  }

  async function addTerm(id) {
    await builder.add({ term: id, has: true });
    test();
  }

  if (entered.isTested) test();
  return [
    html("h1", {}, "Test a belief"),
    html(
      "div",
      { class: "columns" },
      form(
        test,
        card(
          "Every case that fits this…",
          builder.node,
          builder.count,
          html(
            "div",
            { class: "inline" },
            field("…gets the prediction", predicted),
            submit("Test it"),
          ),
        ),
      ),
      html("div", {}, task.node, answer),
    ),
  ];
}

function outcome({ measured, verdict, addition }, goal, addTerm) {
  const { rows, agreeing, exceptions, helpful } = measured;
  const exceptionCount = rows - agreeing;
  return [
    headline(verdict, measured, goal),
    html(
      "p",
      {},
      mark("measured"),
      " ",
      rows
        ? `In the table, it holds for ${grouped(agreeing)} of the ${counted(rows)} that fit (${percent(agreeing, rows)}).`
        : "No row of the table fits.",
    ),
    exceptionCount > 0 && [
      html("h3", {}, counted(exceptionCount, "real exception")),
      html(
        "p",
        {},
        joined(
          exceptions.map(({ number }) => rowLink(number)),
          ", ",
        ),
        exceptionCount > exceptions.length && ", …",
      ),
    ],
    verdict?.invented && inventedException(verdict.invented),
    addition && [html("h3", {}, "What would have to be added"), provedAddition(addition, goal)],
    helpful.length > 0 && helpfulTerms(helpful, addTerm),
    caveats(),
  ];
}

function headline(verdict, { rows, agreeing }, goal) {
  const title = (words) => html("h2", {}, words);
  if (verdict?.reason === "proved") {
    return [
      title("Proved"),
      html(
        "p",
        {},
        mark("proved"),
        ` Every possible case that fits gets ${goal}, whatever its other values.`,
      ),
    ];
  }
  if (agreeing < rows) return title(agreeing ? "Not always true" : "Not true of any row");
  if (verdict?.reason === "counterexample")
    return title(rows ? "True in the table, but not always" : "Not always true");
  if (verdict?.reason === "no_instance") return title("No possible case fits all of this");
  if (verdict) return [title("Unknown"), html("p", {}, `Nothing is proved: ${verdict.unsettled}.`)];
  return title(
    state.outline.proofs
      ? "No exception in the table; looking further"
      : "No exception in the table",
  );
}

function inventedException({ values, predicted }) {
  const names = [...declaredAttributes().map(({ title }) => title), "prediction"];
  return html(
    "details",
    {},
    html("summary", {}, `An invented case that fits, and gets ${className(predicted)}`),
    valuesTable(names, [["", [...values, className(predicted)]]]),
  );
}

function provedAddition({ proof, is_impossible: isImpossible }, goal) {
  if (isImpossible)
    return html(
      "p",
      {},
      mark("proved"),
      ` Nothing can make it true: no possible case that fits gets ${goal}.`,
    );
  if (!proof) return html("p", {}, "No addition that makes it certain was found in time.");
  return [
    proofChips(proof),
    html(
      "p",
      {},
      mark("proved"),
      ` With all of these too, every possible case gets ${goal}. That leaves ${counted(proof.rows)}. There may be other ways.`,
      proof.is_cut_short && " The search was cut short, so some of these may be needless.",
    ),
  ];
}

function helpfulTerms(helpful, addTerm) {
  return [
    html("h3", {}, "One more term that leaves out exceptions"),
    table(
      ["If they also have", "It holds, as measured, for", ""],
      helpful.map(({ id, label, rows, agreeing }) => [
        html("span", { class: "chip" }, label),
        `${grouped(agreeing)} of ${counted(rows)} (${percent(agreeing, rows)})`,
        addTerm &&
          button("Add", () => addTerm(id), { class: "quiet", "aria-label": `Add ${label}` }),
      ]),
    ),
  ];
}
