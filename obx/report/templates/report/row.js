// One row: its reasons, what would change the decision, and the full proof.

function reasonItem([words, weight, values, term]) {
  return html(
    "li",
    {},
    term === null
      ? html("span", { class: "chip raw" }, text(words))
      : termButton(term, text(words)),
    html(
      "div",
      { class: "meter" },
      html("meter", { max: 100, value: weight, "aria-label": "weight" }),
      html("small", {}, `weight ${weight || "<1"}%`),
    ),
    html("div", {}, text(values)),
    term !== null && html("small", {}, meaning(term)),
  );
}

function guarantee(row) {
  if (row.status === "needs_excluded")
    return "There is no explanation without the excluded attributes.";
  if (row.status === "by_reasons") return "The reasons above are a proof by themselves.";
  if (row.status === "not_tried") return "A full proof was not sought for this row.";
  if (!row.isProved) return `No explanation was proved: ${row.note}.`;
  const within = data.hasExclusions ? " without the excluded attributes" : "";
  return (
    `Proved: every possible instance that fits this gets the prediction ${row.prediction}. ` +
    `It covers ${counted(row.coverage)}. ` +
    (row.best ? `It cannot be made more general${within}. ` : "") +
    (row.note ? `The search is unfinished: ${row.note}.` : "")
  );
}

// Each of the `columns` is a title, and a row or a counterexample.
const sideBySide = (...columns) =>
  valuesTable(
    [...data.titles, "prediction"],
    columns.map(([title, { values, prediction }]) => [title, [...values.map(text), prediction]]),
  );

// `shows` goes on from the subject, as in "has these reasons".
function counterexample(row, other, shows) {
  let subject = "This invented instance, which is no row of the table,";
  let title = "invented";
  if (other.number !== null) {
    const onclick = () => go({ row: other.number });
    subject = [
      "The real row ",
      html("button", { class: "chip", type: "button", onclick }, `#${other.number}`),
    ];
    title = `row #${other.number}`;
  } else if (other.isInReference) {
    subject = "This real row of the reference table";
    title = "the real row";
  }
  return [html("p", {}, subject, ` ${shows}`), sideBySide(["the row", row], [title, other])];
}

function againstTheTerms(row) {
  const terms = data.hasExclusions ? "terms that are not excluded" : "terms";
  const shows =
    row.status === "needs_excluded"
      ? "differs in excluded attributes alone, yet gets another prediction. So those attributes decide."
      : `has all of the row's ${terms}, yet gets another prediction. So those alone do not decide.`;
  return html("div", {}, html("h4", {}, "A counterexample"), counterexample(row, row.other, shows));
}

const exceptionToTheReasons = (row) =>
  html(
    "details",
    { class: "proof exception" },
    html("summary", {}, "An exception"),
    counterexample(row, row.exception, "has these reasons, yet gets another prediction."),
  );

const fullProof = (row) =>
  html(
    "details",
    { class: "proof full" },
    html("summary", {}, "The full proof"),
    html(
      "div",
      { class: "chips" },
      row.derivations.map(([term]) => termButton(term)),
      row.conditions.map((condition) => html("span", { class: "chip raw" }, condition)),
    ),
    html("p", {}, guarantee(row)),
    html(
      "div",
      { class: "columns" },
      row.derivations.length > 0 &&
        html(
          "div",
          {},
          html("h4", {}, "Why the row has these terms"),
          html(
            "dl",
            {},
            row.derivations.map(([term, , sentences]) => [
              html("dt", {}, label(term)),
              ...sentences.map((each) => html("dd", {}, text(each))),
            ]),
          ),
        ),
      row.other && againstTheTerms(row),
    ),
  );

function details(row) {
  if (row.status === "invalid") return html("div", {}, row.note);
  return html(
    "div",
    {},
    html(
      "div",
      { class: "columns" },
      html(
        "div",
        {},
        html("h4", {}, `Why the prediction is ${row.prediction}`),
        row.score && html("p", {}, `Score: ${row.score}`),
        html("ol", { class: "reasons" }, row.reasons.map(reasonItem)),
        row.remarks.map((remark) => html("p", {}, remark)),
        html("p", {}, mark(row.areProved ? "proved" : "measured"), " ", row.whatIsProved),
        row.exception && row.reasons.length > 0 && exceptionToTheReasons(row),
        row.plan && [html("h4", {}, "What would change the decision"), blocks(row.plan)],
      ),
      html("div", {}, html("h4", {}, "The row's values"), sideBySide(["", row])),
    ),
    !data.measured && fullProof(row),
  );
}

function listed(number, isOpen) {
  const row = rowAt(number);
  const reasons = row.reasons.map(([words]) => text(words));
  const cells = [
    row.id === null ? `#${number}` : [`#${number} `, html("bdi", {}, row.id)],
    row.prediction ?? "–",
    row.statusWords,
    reasons.length
      ? joined(
          reasons.map((words) => html("bdi", {}, words)),
          " · ",
        )
      : row.status === "invalid" && row.note,
  ];
  const onclick = (event) => {
    event.preventDefault();
    toggleRow(number);
  };
  const node = html(
    "details",
    { class: `row ${row.status}`, id: `row-${number}` },
    html(
      "summary",
      { onclick },
      cells.map((cell) => html("span", {}, cell)),
    ),
  );
  if (isOpen) openRow(node, number);
  return node;
}

function openRow(node, number) {
  if (node.children.length === 1) node.append(details(rowAt(number)));
  node.open = true;
}
