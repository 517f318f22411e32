// Which terms may be given as a prediction's reasons, with their wording and codes.

import { fill, grouped, html } from "../shared/dom.js";
import { draft } from "../drafts.js";
import { preview } from "../preview.js";
import { updates } from "../server.js";
import { address, className, state } from "../state.js";
import { card, checkbox, form, submit, table, taskBox } from "../widgets.js";

export function reasonsView(parameters, signal) {
  const { classes } = state.outline;
  const task = taskBox(signal);
  const body = html("div", {});
  const prediction = Number(parameters.prediction);
  if (classes[prediction] === undefined) {
    // Each prediction has one address, and so one draft.
    location.replace(address("reasons", { prediction: classes.length - 1 }));
    return html("h1", {}, "Reasons");
  }
  // By the term's id, only the fields that were touched.
  const touched = draft({});
  task.run("Counting the reasons that are given…", async (ownSignal, progress) => {
    for await (const update of updates("overview", {}, ownSignal)) {
      if (update.progress) progress(update.progress);
      if (update.figures) return fill(body, reasonsForm(prediction, update.figures, touched));
    }
  });
  const tab = (name, index) =>
    html(
      "a",
      {
        class: "button",
        href: address("reasons", { prediction: index }),
        "aria-current": String(index === prediction),
      },
      name,
    );
  return [
    html(
      "div",
      { class: "title" },
      html("h1", {}, `The reasons for ${className(prediction)}`),
      html(
        "div",
        { class: "buttons" },
        html("span", { class: "soft" }, "Prediction"),
        classes.map(tab),
      ),
    ),
    task.node,
    body,
  ];
}

function reasonsForm(prediction, figures, touched) {
  const lines = state.outline.reasons[prediction];
  const given = new Map(Object.entries(figures.given[prediction]));
  const terms = new Map(
    [...state.outline.terms, ...lines.map(({ term, label }) => ({ id: term, label }))].map(
      (own) => [own.id, own],
    ),
  );
  const entries = [...terms.values()].map(({ id, label }) => {
    const line = lines.find((own) => own.term === id);
    const rows = given.get(id) ?? 0;
    const former = {
      term: id,
      is_given: Boolean(line),
      wording: line?.wording ?? "",
      code: line?.code ?? "",
    };
    // With no list yet, the ticks start as the terms that are given now.
    const change = {
      ...former,
      is_given: lines.length ? former.is_given : rows > 0,
      ...touched[id],
    };
    const set = (fields) => {
      Object.assign(change, fields);
      touched[id] = { ...touched[id], ...fields };
    };
    return { label, rows, former, change, set };
  });
  entries.sort((a, b) => b.change.is_given - a.change.is_given || b.rows - a.rows);

  function propose() {
    const differs = ({ former, change }) =>
      (former.is_given || change.is_given) && JSON.stringify(former) !== JSON.stringify(change);
    preview({
      kind: "reasons",
      prediction,
      changes: entries.filter(differs).map(({ change }) => change),
    });
  }

  const ofRows = `In ${grouped(figures.classes[prediction].rows)} ${figures.is_sample ? "sampled " : ""}rows`;
  return card(
    null,
    form(
      propose,
      html(
        "div",
        { class: "title" },
        html(
          "p",
          { class: "lead" },
          lines.length
            ? "Only the ticked terms are given as reasons. Without a wording, a term's own name is used."
            : "Any term may be given so far. Keeping this page makes it a closed list: tick all that you want in it.",
        ),
        submit("See before and after"),
      ),
      html(
        "div",
        { class: "wordings" },
        table(["May be given", "Its wording", "Its code", ofRows], entries.map(entryCells)),
      ),
    ),
  );
}

function entryCells({ label, rows, change, set }) {
  const tick = checkbox(label, change.is_given, (isChecked) => set({ is_given: isChecked }));
  const wordsField = (name, placeholder) => {
    const oninput = ({ target }) => {
      set({ [name]: target.value, is_given: true });
      tick.firstChild.checked = true;
    };
    return html("input", {
      type: "text",
      dir: "auto",
      value: change[name],
      placeholder,
      oninput,
      "aria-label": `The ${name} of ${label}`,
    });
  };
  return [tick, wordsField("wording", label), wordsField("code", ""), grouped(rows)];
}
