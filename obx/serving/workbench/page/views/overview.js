// Where the terms fall short.

import { counted, fill, grouped, html, percent } from "../shared/dom.js";
import { explainedShare, scope, standingBar, standingLegend, standingWords } from "../figures.js";
import { updates } from "../server.js";
import { address, attributeNamed, className, state } from "../state.js";
import { bar, card, caveats, chips, rowLink, sum, table, taskBox } from "../widgets.js";

const MOST_ATTRIBUTES = 5;

export function overviewView(_, signal) {
  const { outline } = state;
  const task = taskBox(signal);
  const body = html("div", {});
  task.run("Explaining every row…", async (ownSignal, progress) => {
    for await (const update of updates("overview", {}, ownSignal)) {
      if (update.progress) progress(update.progress);
      if (update.figures) fill(body, sections(update.figures));
    }
  });
  return [
    html(
      "div",
      { class: "title" },
      html("h1", {}, "How well do your terms explain the model?"),
      html(
        "div",
        { class: "buttons" },
        html("a", { class: "button", href: address("suggestions") }, "Suggest terms"),
        html("a", { class: "button primary", href: address("name") }, "Name a term"),
      ),
    ),
    html(
      "p",
      { class: "lead" },
      `The model is ${outline.model}. The table has ${counted(sum(outline.rows))}, `,
      `and you have ${counted(outline.terms.length, "term")}.`,
    ),
    task.node,
    body,
    caveats(),
  ];
}

const sections = (figures) => [
  html(
    "div",
    { class: "columns" },
    card(
      "Decisions that your terms explain",
      figures.classes.map(classShare),
      standingLegend(state.outline),
      scope(figures, figures.classes),
    ),
    card("What the model leans on, and what your terms miss", gaps(figures)),
  ),
  card("The rows with the worst explanations", worstRows(figures.worst)),
];

const classShare = (own, predicted) =>
  own.rows > 0 &&
  html(
    "div",
    { class: "share" },
    html(
      "p",
      {},
      html("b", { class: "large" }, explainedShare(own)),
      " of ",
      html("b", {}, className(predicted)),
      " ",
      html("small", {}, standingWords(own, state.outline.proofs)),
    ),
    standingBar(own),
  );

function gaps({ attributes, rows }) {
  if (!attributes.length)
    return html("p", {}, "No attribute alone moves the model's score in this table.");
  const heaviest = Math.max(...attributes.map((own) => own.leaning));
  const line = ({ name, title, leaning, unnamed, has_terms: hasTerms }) => [
    [title, !hasTerms && html("small", {}, " · no term")],
    html("span", { class: "beside" }, bar([["raw", leaning]], heaviest), percent(leaning, 1)),
    unnamed ? html("b", {}, grouped(unnamed)) : html("span", { class: "soft" }, "none"),
    // A set's code is a term already.
    attributeNamed(name) &&
      html(
        "a",
        { href: address("name", { attribute: name }), "aria-label": `Name a term on ${title}` },
        "Name a term",
      ),
  ];
  const titles = ["Attribute", "Its weight", "Rows missed", ""];
  const rest = attributes.slice(MOST_ATTRIBUTES);
  return [
    table(titles, attributes.slice(0, MOST_ATTRIBUTES).map(line)),
    rest.length > 0 &&
      html(
        "details",
        {},
        html("summary", {}, `${rest.length} more`),
        table(titles, rest.map(line)),
      ),
    html(
      "p",
      { class: "soft scope" },
      "Its weight is its share of what moves the model's score. A row is missed if the attribute counts for more ",
      `than the row's last reason, and no term that may be given covers it. Of ${counted(rows)}.`,
    ),
  ];
}

function worstRows(worst) {
  if (!worst.length) return html("p", {}, "Every row is explained.");
  const shortfall = (row) => [
    row.share_alike !== null &&
      `Only ${percent(row.share_alike, 1)} of the test rows with these reasons get it. `,
    row.share_alike === null &&
      row.reasons.length > 0 &&
      "Too few test rows have these reasons to tell. ",
    row.unnamed.length > 0 && `No reason covers its ${row.unnamed.join(", ")}.`,
  ];
  return table(
    ["Row", "Prediction", "Its reasons", "What falls short"],
    worst.map((row) => [
      rowLink(row.number),
      className(row.predicted),
      chips(row.reasons),
      shortfall(row),
    ]),
  );
}
