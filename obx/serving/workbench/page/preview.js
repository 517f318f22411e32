// Before and after an edit. Nothing is saved until it is kept.

import { byId, counted, fill, focusOn, grouped, html } from "./shared/dom.js";
import { explainedShare, scope, standingBar, standingWords } from "./figures.js";
import { discardDraft, seenText } from "./drafts.js";
import { ask, Refusal, updates } from "./server.js";
import { adopt, rowName, state } from "./state.js";
import { button, chips, problemList, table, taskBox } from "./widgets.js";

const FIRST_CHANGED_ROWS = 6;

const dialog = byId("preview");

// For `onKept`: go on to this address.
export const goingTo = (next) => () => history.pushState(null, "", next);

// `onKept` is called before the page is drawn anew.
export function preview(edit, onKept = () => {}) {
  const closing = new AbortController();
  const task = taskBox(closing.signal);
  const title = html("h2", { id: "preview-title" }, "Trying your change");
  const [alert, about, figures, lines] = [0, 1, 2, 3].map(() => html("div", {}));
  const keepButton = button("Keep", keep, { class: "primary", disabled: true });
  const seen = edit.kind === "text" ? null : seenText();
  let proposal = null;

  async function load(signal, progress) {
    for await (const update of updates("preview", { edit, seen }, signal)) {
      if (update.proposal) {
        proposal = update.proposal;
        fill(title, proposal.title);
        fill(
          about,
          proposal.notes.map((note) => html("p", { class: "note" }, note)),
          changedTerms(proposal.terms),
        );
        fill(lines, changedLines(proposal.lines));
        keepButton.disabled = false;
      }
      if (update.progress) progress(update.progress);
      if (update.figures) fill(figures, comparison(update.figures, proposal.classes));
    }
  }

  async function start() {
    [proposal, keepButton.disabled] = [null, true];
    for (const part of [about, figures, lines]) fill(part);
    await task.run("Counting on the rows…", load);
    if (!proposal && task.node.querySelector(".problems"))
      fill(title, "This change cannot be made");
  }

  async function keep() {
    keepButton.disabled = true;
    try {
      const fresh = await ask("keep", { revision: proposal.revision, edit, seen });
      dialog.close();
      discardDraft();
      onKept();
      adopt(fresh, `Kept, and saved in ${fresh.file}: ${proposal.title}.`, true);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const again = { message: "Here is your change again, on the file as it is now." };
      fill(alert, problemList(error.isConflict ? [...error.problems, again] : error.problems));
      focusOn(title);
      if (error.isConflict) start();
      else keepButton.disabled = false;
    }
  }

  fill(
    dialog,
    html(
      "header",
      {},
      title,
      html(
        "div",
        { class: "buttons" },
        keepButton,
        button("Go back", () => dialog.close()),
      ),
    ),
    html("div", { class: "scrolled" }, alert, about, task.node, figures, lines),
  );
  dialog.addEventListener("close", () => closing.abort(), { once: true });
  dialog.showModal();
  focusOn(title);
  start();
}

const beforeAndAfter = (title, lines) =>
  html("div", { class: "sides" }, table([title, "Before", "After"], lines));

function comparison(figures, classes) {
  const { before, after, changed } = figures;
  const hasProofs = state.outline?.proofs ?? true;
  const side = (own) =>
    own?.rows
      ? [
          html("b", {}, explainedShare(own)),
          " ",
          html("small", {}, standingWords(own, hasProofs)),
          standingBar(own),
        ]
      : "–";
  return [
    html("h3", {}, "Decisions that your terms explain"),
    beforeAndAfter(
      "Prediction",
      classes.map((name, index) => [
        name,
        side(before?.classes[index]),
        side(after.classes[index]),
      ]),
    ),
    scope(figures, after.classes),
    before && changedGaps(before.attributes, after.attributes),
    changed && changedRows(changed, figures.rows, classes),
  ];
}

function changedGaps(before, after) {
  const unnamed = (gaps, name) => gaps.find((gap) => gap.title === name)?.unnamed ?? 0;
  const names = [...new Set([...before, ...after].map((gap) => gap.title))];
  const changed = names.filter((name) => unnamed(before, name) !== unnamed(after, name));
  return (
    changed.length > 0 && [
      html("h3", {}, "Rows in which an attribute counts, and no reason names it"),
      beforeAndAfter(
        "Attribute",
        changed.map((name) => [
          name,
          grouped(unnamed(before, name)),
          grouped(unnamed(after, name)),
        ]),
      ),
    ]
  );
}

function changedRows({ count, rows }, of, classes) {
  const listed = (some) =>
    beforeAndAfter(
      "Row",
      some.map((row) => [
        [rowName(row.number), html("small", {}, ` ${classes[row.predicted]}`)],
        chips(row.before),
        chips(row.reasons),
      ]),
    );
  const more = rows.slice(FIRST_CHANGED_ROWS);
  return [
    html("h3", { id: "changed" }, `The reasons change in ${grouped(count)} of ${counted(of)}`),
    count > 0 && listed(rows.slice(0, FIRST_CHANGED_ROWS)),
    more.length > 0 &&
      html("details", {}, html("summary", {}, `The next ${counted(more.length)}`), listed(more)),
  ];
}

const changedTerms = (terms) =>
  terms.length > 0 && [
    html("h3", {}, "The terms that change, and their rows"),
    html(
      "p",
      { class: "legend" },
      terms.map(({ label, before, after }) =>
        html(
          "span",
          {},
          html("span", { class: "chip" }, label),
          ` ${grouped(before)} → ${grouped(after)}`,
        ),
      ),
    ),
  ];

const changedLines = (changes) =>
  html(
    "details",
    {},
    html("summary", {}, "The lines that change in the file"),
    html(
      "pre",
      { class: "difference" },
      changes.map((change) => [
        change.old.map((line) => html("del", {}, `− ${line.trimEnd()}`)),
        change.new.map((line) => html("ins", {}, `+ ${line.trimEnd()}`)),
      ]),
    ),
  );
