// Terms that obx suggests, to accept under names of one's own.

import { counted, fill, html } from "../shared/dom.js";
import { goingTo, preview } from "../preview.js";
import { updates } from "../server.js";
import { address, state } from "../state.js";
import { card, checkbox, form, submit, table, taskBox } from "../widgets.js";

// The search is slow, so its result is kept for as long as the file stays the same.
let known = {};

export function suggestionsView(_, signal) {
  const task = taskBox(signal), body = html("div", {}), { revision } = state;
  if (known.revision === revision) fill(body, offered(known.suggestions));
  else {
    task.run("Searching, for up to about 20 seconds…", async (ownSignal) => {
      for await (const { suggestions } of updates("suggest", {}, ownSignal)) {
        known = { revision, suggestions };
        fill(body, offered(suggestions));
      }
    });
  }
  return [html("h1", {}, "Suggested terms"), task.node, body];
}

function offered({ terms, aim, rows, is_finished: isFinished }) {
  const unfinished = !isFinished && " The search ran out of time, so there may be better ones.";
  if (!terms.length) return card(null, html("p", {}, "No term on one or two attributes was found to help.", unfinished));
  const choices = terms.map((term) =>
    ({ ...term, isAccepted: true, name: html("input", { type: "text", value: term.label, "aria-label": `Your name for ${term.label}` }) }));

  function line(choice) {
    const adjusting = address("name", { label: choice.label, condition: JSON.stringify(choice.condition) });
    return [
      checkbox(choice.label, true, (isChecked) => (choice.isAccepted = isChecked)),
      choice.name,
      choice.gain ? counted(choice.gain) : "needed by those below",
      html("a", { href: adjusting, "aria-label": `Adjust ${choice.label}` }, "Adjust"),
    ];
  }

  function propose() {
    const accepted = choices.filter((choice) => choice.isAccepted);
    preview({ kind: "name", terms: accepted.map(({ name, condition }) => ({ label: name.value, condition })) }, goingTo(address("overview")));
  }

  const gains = aim === "proofs"
    ? `Of ${counted(rows)} tried, each term proves so many more, together with those above it.`
    : `Of ${counted(rows)} tried, so many more would have a short rule wholly in terms. That is measured, and proves nothing.`;
  return card(null, form(propose,
    html("p", { class: "lead" }, "They follow the model, quirks included. Keep those that you can give a name. ", gains, unfinished),
    html("div", { class: "suggested" }, table(["Who has it", "Your name for it", "It adds", ""], choices.map(line))),
    html("p", {}, submit("See before and after"))));
}
