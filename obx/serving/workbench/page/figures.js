// How well the terms explain the rows, as the overview and a preview both show it.

import { counted, grouped, html, percent } from "./shared/dom.js";
import { bar, sum } from "./widgets.js";

export const standingBar = (own) =>
  bar(
    [
      ["proved", own.proved],
      ["measured", own.measured],
    ],
    own.rows,
  );

export const explainedShare = (own) => percent(own.proved + own.measured, own.rows);

export const standingWords = (own, hasProofs) =>
  [
    hasProofs && `${grouped(own.proved)} proved`,
    `${grouped(own.measured)} measured`,
    `${grouped(own.short)} fall short`,
  ]
    .filter(Boolean)
    .join(" · ");

export const standingLegend = ({ proofs, precision }) =>
  html(
    "ul",
    { class: "standings soft" },
    proofs &&
      html(
        "li",
        {},
        html("i", { class: "key proved" }),
        html("b", {}, "Proved: "),
        "every possible case with all the row's terms gets its prediction.",
      ),
    html(
      "li",
      {},
      html("i", { class: "key measured" }),
      html("b", {}, "Measured: "),
      `at least ${percent(precision, 1)} of the test rows with the same reasons get it, which is no proof. `,
      "Part of the table is set aside as test rows.",
    ),
  );

// Which rows the figures are of, and what they leave open.
export function scope(figures, classes) {
  const undecided = sum(classes.map((own) => own.undecided));
  return html(
    "p",
    { class: "soft scope" },
    figures.is_sample
      ? `On a sample of ${counted(figures.rows)}, drawn from each prediction alike.`
      : `On all ${counted(figures.rows)}.`,
    undecided > 0 && ` The proof is undecided for ${counted(undecided)}, not counted as proved.`,
  );
}
