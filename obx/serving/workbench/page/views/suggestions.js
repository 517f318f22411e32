// Terms that obx suggests, to accept under names of one's own.

import { counted, fill, grouped, html } from "../shared/dom.js";
import { draft } from "../drafts.js";
import { goingTo, preview } from "../preview.js";
import { updates } from "../server.js";
import { address, state } from "../state.js";
import { button, card, checkbox, form, submit, table, taskBox, textField } from "../widgets.js";

// The search is slow, so its result is kept for as long as the file stays the same.
let known = {};

export function suggestionsView(_, signal) {
  const task = taskBox(signal);
  const body = html("div", {});
  const { revision } = state;
  const entered = draft({
    revision,
    suggestions: known.revision === revision ? structuredClone(known.suggestions) : null,
  });
  if (entered.suggestions) fill(body, offered(entered.suggestions));
  else {
    task.run("Searching, for up to about 20 seconds…", async (ownSignal) => {
      for await (const { suggestions } of updates("suggest", {}, ownSignal)) {
        known = { revision, suggestions };
        Object.assign(entered, structuredClone(known));
        fill(body, offered(entered.suggestions));
      }
    });
  }
  const stale = "The file has changed since these were found, so their counts no longer hold.";
  return [
    html("h1", {}, "Suggested terms"),
    entered.revision !== revision && html("p", { class: "note" }, stale),
    task.node,
    body,
  ];
}

function offered({ terms, aim, rows, is_finished: isFinished }) {
  const unfinished = !isFinished && " The search ran out of time, so there may be better ones.";
  if (!terms.length)
    return card(
      null,
      html("p", {}, "No term on one or two attributes was found to help.", unfinished),
    );

  // Each term also gets the `name` that is typed for it, and whether it `isDeclined`.
  function line(term) {
    term.name ??= term.label;
    const adjust = () =>
      (location.hash = address("name", {
        label: term.name,
        condition: JSON.stringify(term.condition),
      }));
    return [
      checkbox(term.label, !term.isDeclined, (isChecked) => (term.isDeclined = !isChecked)),
      textField(term, "name", { "aria-label": `Your name for ${term.label}` }),
      term.gain ? counted(term.gain) : "needed by those below",
      button("Adjust", adjust, { class: "quiet", "aria-label": `Adjust ${term.label}` }),
    ];
  }

  function propose() {
    const accepted = terms
      .filter((term) => !term.isDeclined)
      .map(({ name, condition }) => ({ label: name, condition }));
    preview({ kind: "name", terms: accepted }, goingTo(address("overview")));
  }

  const gains =
    aim === "proofs"
      ? `“It adds” counts the rows, of ${grouped(rows)} tried, that become proved if you keep the term and those above it.`
      : `“It adds” counts the rows, of ${grouped(rows)} tried, whose short rule would be wholly in terms. That proves nothing.`;
  return card(
    null,
    form(
      propose,
      html(
        "p",
        { class: "lead" },
        "They follow the model, quirks included. Keep those that you can give a name. ",
        gains,
        unfinished,
      ),
      html(
        "div",
        { class: "suggested" },
        table(["Who has it", "Your name for it", "It adds", ""], terms.map(line)),
      ),
      html("p", {}, submit("See before and after")),
    ),
  );
}
