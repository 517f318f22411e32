// One row: its reasons, what would change the decision, and the full proof.

const mark = (isProved) =>
  html("span", { class: `mark ${isProved ? "proved" : "measured"}` }, isProved ? "proved" : "measured");

function reasonItem([words, weight, values, term]) {
  return html("li", {},
    term === null ? html("span", { class: "chip raw" }, text(words)) : termButton(term, text(words)),
    html("div", { class: "meter" },
      html("meter", { max: 100, value: weight, "aria-label": "weight" }),
      html("small", {}, `weight ${weight || "<1"}%`)),
    html("div", {}, text(values)),
    term !== null && html("small", {}, meaning(term)));
}

function guarantee(row) {
  if (row.status === "needs_excluded") return "There is no explanation without the excluded attributes.";
  if (!row.isProved) return `No explanation was proved: ${row.note}.`;
  return `Proved: every possible instance that fits this gets the prediction ${row.prediction}. `
    + `It covers ${counted(row.coverage)}. `
    + (row.best ? "It cannot be made more general. " : "")
    + (row.note ? `The search is unfinished: ${row.note}.` : "");
}

function valuesTable(row, [otherClass, otherValues] = []) {
  const line = (name, own, other) =>
    html("tr", otherValues && own !== other ? { class: "differs" } : {},
      html("th", { scope: "row" }, name), html("td", {}, own), otherValues && html("td", {}, other));
  return html("table", {},
    otherValues && html("tr", {}, ["attribute", "the row", "invented"].map((head) => html("th", {}, head))),
    data.attributes.map((name, at) => line(name, text(row.values[at]), text(otherValues?.[at]))),
    line("prediction", row.prediction, data.classes[otherClass]));
}

function counterexample(row) {
  const shows = row.status === "needs_excluded"
    ? "differs in excluded attributes alone, yet gets another prediction. So those attributes decide."
    : "has all of the row's terms, yet gets another prediction. So the terms alone do not decide.";
  return html("div", {},
    html("h4", {}, "A counterexample"),
    html("p", {}, `This instance is invented, and no row of the table. It ${shows}`),
    valuesTable(row, row.other));
}

const fullProof = (row) =>
  html("details", { class: "proof" },
    html("summary", {}, "The full proof"),
    html("div", { class: "chips" },
      row.derivations.map(([term]) => termButton(term)),
      row.conditions.map((condition) => html("span", { class: "chip raw" }, condition))),
    html("p", {}, guarantee(row)),
    html("div", { class: "columns" },
      row.derivations.length > 0 && html("div", {},
        html("h4", {}, "Why the row has these terms"),
        html("dl", {}, row.derivations.map(([term, , sentences]) => [
          html("dt", {}, label(term)), ...sentences.map((each) => html("dd", {}, text(each)))]))),
      row.other && counterexample(row)));

function details(row) {
  if (row.status === "invalid") return html("div", {}, row.note);
  const part = (block) =>
    Array.isArray(block) ? html("ul", {}, block.map((each) => html("li", {}, each))) : html("p", {}, block);
  return html("div", {},
    html("div", { class: "columns" },
      html("div", {},
        html("h4", {}, `Why the prediction is ${row.prediction}`),
        row.score && html("p", {}, `Score: ${row.score}`),
        html("ol", { class: "reasons" }, row.reasons.map(reasonItem)),
        row.remarks.map((remark) => html("p", {}, remark)),
        html("p", {}, mark(row.areProved), " ", row.whatIsProved),
        row.plan && [html("h4", {}, "What would change the decision"), ...row.plan.map(part)]),
      html("div", {}, html("h4", {}, "The row's values"), valuesTable(row))),
    fullProof(row));
}

function listed(number, isOpen) {
  const row = rowAt(number);
  const cells = [
    row.id === null ? `#${number}` : `#${number} ${row.id}`,
    row.prediction ?? "–",
    row.statusWords,
    row.reasons.map(([words]) => text(words)).join(" · ") || row.note || "",
  ];
  const toggled = () => remember({ row: node.open ? "" : String(number) });
  const node = html("details", { class: `row ${row.status}`, id: `row-${number}`, name: "row" },
    html("summary", { onclick: toggled }, cells.map((cell) => html("span", {}, cell))));
  const fill = () => node.open && node.children.length === 1 && node.append(details(row));
  node.addEventListener("toggle", fill);
  node.open = isOpen;
  fill();
  return node;
}
