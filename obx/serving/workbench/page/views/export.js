// Downloads. The workbench itself writes no file but the specification.

import { counted, fill, html } from "../shared/dom.js";
import { draft } from "../drafts.js";
import { ask, updates } from "../server.js";
import { declaredAttributes, state } from "../state.js";
import {
  attempt,
  button,
  card,
  field,
  form,
  memberCheckbox,
  submit,
  sum,
  taskBox,
  textField,
} from "../widgets.js";

const PROVED_ROWS = 50;

function download(ending, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  const name = state.file.replace(/\.obx$/i, "") + ending;
  html("a", { href, download: name }).click();
  return html("p", {}, "Your browser has ", html("a", { href, download: name }, name), ".");
}

export const exportView = (_, signal) => [
  html("h1", {}, "Export"),
  html(
    "div",
    { class: "columns" },
    card("The report", reportForm(signal)),
    card("Your terms, for Protégé", owlForm()),
  ),
];

function reportForm(signal) {
  const rows = sum(state.outline.rows);
  const task = taskBox(signal);
  const outcome = html("div", { role: "status" });
  const entered = draft({ proofs: Math.min(PROVED_ROWS, rows), plans: 0, frozen: [] });
  const count = (name) => textField(entered, name, { type: "number", min: 0 });
  const freeze = ({ name, title }) =>
    state.outline.frozen.includes(name)
      ? html("div", { class: "soft" }, `${title}, as the specification says`)
      : memberCheckbox(title, entered, "frozen", name);

  function write() {
    const body = {
      proofs: Number(entered.proofs),
      plans: Number(entered.plans),
      frozen: entered.frozen,
    };
    fill(outcome);
    task.run("Writing the report…", async (ownSignal, progress) => {
      for await (const update of updates("report", body, ownSignal)) {
        if (update.of) progress(update.rows / update.of);
        if (update.text) fill(outcome, download("-report.html", "text/html", update.text));
      }
    });
  }

  return form(
    write,
    html(
      "p",
      {},
      `One page with the model's short rules, and the reasons of all ${counted(rows)}. `,
      html("b", {}, "It includes the rows' values,"),
      " so share it as you would the table.",
    ),
    state.outline.proofs &&
      field(
        "How many rows get a full proof? It is slow, so only the first ones do.",
        count("proofs"),
      ),
    field("How many get a small change that would alter their prediction?", count("plans")),
    html(
      "details",
      { open: entered.frozen.length > 0 },
      html("summary", {}, "Attributes that such a change must leave alone"),
      declaredAttributes().map(freeze),
    ),
    html("p", {}, submit("Download the report")),
    task.node,
    outcome,
  );
}

function owlForm() {
  const outcome = html("div", { role: "status" });
  const write = () =>
    attempt(outcome, async () =>
      fill(outcome, download("-terms.ttl", "text/turtle", (await ask("owl")).text)),
    );
  return [
    html(
      "p",
      {},
      "An OWL ontology with your terms, what each is a kind of, and who has it. ",
      "It imports the ontology that you build on. A condition with arithmetic is only a comment there.",
    ),
    html("p", {}, button("Download the terms", write, { class: "primary" })),
    outcome,
  ];
}
