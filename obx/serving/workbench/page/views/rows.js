// The table's rows, with their reasons.

import { counted, grouped, html } from "../shared/dom.js";
import { ask } from "../server.js";
import { address, className, state } from "../state.js";
import { card, chips, field, form, rowLink, select, table } from "../widgets.js";

export async function rowsView({ term = "", prediction = "", start = 0 }, signal) {
  const first = Number(start);
  const { classes, terms, ids } = state.outline;
  const body = {
    term: term || null,
    prediction: prediction === "" ? null : Number(prediction),
    start: first,
  };
  const { count, rows, page } = await ask("rows", body, signal);

  const byClass = select([["", "any"], ...classes.map((name, index) => [index, name])], prediction);
  const byTerm = select([["", "any"], ...terms.map(({ id, label }) => [id, label])], term);
  const named = html("input", { type: "text", size: 10 });
  const filter = () =>
    (location.hash = address("rows", { term: byTerm.value, prediction: byClass.value }));
  function open() {
    const typed = named.value.trim();
    const withId = typed ? (ids?.indexOf(typed) ?? -1) : -1;
    if (typed)
      location.hash = address("row", { number: withId >= 0 ? withId : typed.replace("#", "") });
  }
  const pageLink = (words, from) =>
    html("a", { class: "button", href: address("rows", { term, prediction, start: from }) }, words);

  return [
    html("h1", {}, "Rows"),
    card(
      null,
      html(
        "div",
        { class: "title" },
        form(
          filter,
          html(
            "div",
            { class: "inline" },
            field("Prediction", byClass),
            field("Term", byTerm),
            html("button", { type: "submit" }, "List"),
          ),
        ),
        form(
          open,
          html(
            "div",
            { class: "inline" },
            field(ids ? "An id, or #number" : "A row's number, from 0", named),
            html("button", { type: "submit" }, "Open"),
          ),
        ),
      ),
      table(
        ["Row", "Prediction", "Its reasons"],
        rows.map((row) => [rowLink(row.number), className(row.predicted), chips(row.reasons)]),
      ),
      html(
        "p",
        { class: "buttons" },
        html(
          "span",
          { class: "soft" },
          rows.length > 0 && `${grouped(first + 1)} to ${grouped(first + rows.length)} of `,
          counted(count),
        ),
        first > 0 && pageLink("Earlier", Math.max(first - page, 0)),
        first + page < count && pageLink("Later", first + page),
      ),
    ),
  ];
}
