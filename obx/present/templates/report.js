// Draws the rows and the hierarchy. Users' text goes in as text nodes only, never as markup.
//
// The data refer to each other by index:
//   row             [id, status, note text, class, value texts, counterexample, reason, grounds]
//   reason          [condition texts, coverage, best]
//   ground          [term, the mapped term that leads to it, sentence texts]
//   term            [label, name, parent term]
//   counterexample  [class, value texts]
// A row ends early where it has no more to tell.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const PAGE = 25, SIBLINGS = 3;
const LINE = 22, INDENT = 16, DEEPEST = 6, WIDTH = 310, LETTER = 7.2;

const byId = (id) => document.getElementById(id);
const text = (index) => data.texts[index];
const label = (term) => data.terms[term][0];
const counted = (count) => `${count.toLocaleString("en")} row${count === 1 ? "" : "s"}`;

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function rowAt(number) {
  const [id, status, note, predicted, values, other, reason, grounds = []] = data.rows[number];
  const [conditions = [], coverage, best] = data.reasons[reason] ?? [];
  return {
    number, id, values, coverage, best,
    status: data.statuses[status][0],
    statusWords: data.statuses[status][1],
    note: text(note),
    prediction: data.classes[predicted],
    other: data.counterexamples[other],
    isProved: reason !== undefined,
    conditions: conditions.map(text),
    grounds: grounds.map((index) => data.grounds[index]),
  };
}

const parts = (row) => [...row.grounds.map(([term]) => label(term)), ...row.conditions];

// The hierarchy

const childrenOf = new Map();
data.terms.forEach(([, , parent], term) => {
  if (!childrenOf.has(parent)) childrenOf.set(parent, []);
  childrenOf.get(parent).push(term);
});

function lineage(term) {
  const terms = [];
  for (let at = term; at !== null; at = data.terms[at][2]) terms.push(at);
  return terms;
}

// The row's terms, the way up from the mapped terms and on to the roots, and a few neighbours.
function forest(row) {
  const marked = new Set(row.grounds.map(([term]) => term));
  const mapped = new Set(row.grounds.map(([, head]) => head));
  const shown = new Set(), grafts = new Map();
  for (const [term, head] of row.grounds) {
    const leadsUp = lineage(head).includes(term);
    for (const each of lineage(leadsUp ? head : term)) shown.add(each);
    // The forest has one parent for each term, so a way through another is drawn as a twig.
    if (!leadsUp) grafts.set(term, head);
  }
  const kindOf = (term) => (marked.has(term) ? "marked" : mapped.has(term) ? "mapped" : "");
  function nodes(term, depth) {
    const children = childrenOf.get(term) ?? [];
    const aside = children.filter((child) => !shown.has(child));
    const hidden = aside.length > SIBLINGS ? aside.splice(SIBLINGS - 1).length : 0;
    const twig = (words, kind) => ({ words, kind, depth: depth + 1 });
    return [
      { words: label(term), kind: kindOf(term), depth },
      ...children.filter((child) => shown.has(child)).flatMap((child) => nodes(child, depth + 1)),
      ...(grafts.has(term) ? [twig(label(grafts.get(term)), "mapped")] : []),
      ...aside.map((child) => twig(label(child), "aside")),
      ...(hidden ? [twig(`${hidden} more`, "aside")] : []),
    ];
  }
  const roots = childrenOf.get(null).filter((root) => shown.has(root));
  const trees = roots.map((root) => nodes(root, 0)).sort((a, b) => b.length - a.length);
  return html("div", { class: "forest" }, trees.map(tree));
}

function tree(nodes) {
  const latest = [], edges = [];
  const drawn = nodes.map(({ words, kind, depth }, index) => {
    const x = 8 + INDENT * Math.min(depth, DEEPEST), y = LINE * (index + 0.5);
    latest[depth] = [x, y];
    if (depth) edges.push(`M${latest[depth - 1].join(" ")}V${y}H${x}`);
    const room = Math.floor((WIDTH - x - 11) / LETTER);
    return svg("g", { class: kind },
      svg("title", {}, words),
      svg("circle", { cx: x, cy: y, r: { marked: 5, mapped: 3.5 }[kind] ?? 2 }),
      svg("text", { x: x + 11, y: y + 4.5 },
        words.length > room ? `${words.slice(0, room - 1)}…` : words));
  });
  const height = LINE * nodes.length;
  return svg("svg", { width: WIDTH, height, viewBox: `0 0 ${WIDTH} ${height}`, role: "group" },
    svg("path", { d: edges.join("") }), drawn);
}

const KEY = "Filled dots are the explanation's terms. Rings are the mapped terms they follow from.";
const ONLY_PART = "The terms below decide only together with the conditions above.";

const chips = (row) =>
  html("div", { class: "chips" },
    row.grounds.map(([term]) => html("span", { class: "chip", title: data.terms[term][1] }, label(term))),
    row.conditions.map((condition) => html("span", { class: "chip raw" }, condition)));

function showInPicture(row) {
  if (!row.grounds.length) return;
  byId("picture").replaceChildren(
    html("h3", {}, `Why row ${row.number} is ${row.prediction}`),
    chips(row),
    html("p", { class: "lead" }, row.conditions.length ? `${ONLY_PART} ${KEY}` : KEY),
    forest(row));
}

// The rows

function guarantee(row) {
  if (row.status === "needs_excluded") return "There is no explanation without the excluded attributes.";
  if (!row.isProved) return `No explanation was proved: ${row.note}.`;
  return `Proved: every possible instance that fits this gets the prediction ${row.prediction}. `
    + `It covers ${counted(row.coverage)}. `
    + (row.best ? "It cannot be made more general. " : "")
    + (row.note ? `The search is unfinished: ${row.note}.` : "");
}

function valuesTable(row) {
  const [otherClass, otherValues] = row.other ?? [];
  const line = (name, own, other) =>
    html("tr", row.other && own !== other ? { class: "differs" } : {},
      html("td", {}, name), html("td", {}, own), row.other && html("td", {}, other));
  const shares = row.status === "needs_excluded"
    ? "differs in excluded attributes alone" : "has all of the row's terms";
  return html("div", {},
    html("h4", {}, row.other ? `Another instance ${shares}, yet another prediction` : "The row's values"),
    html("table", {},
      row.other && html("tr", {}, ["", "the row", "the other"].map((head) => html("th", {}, head))),
      data.attributes.map((name, at) => line(name, text(row.values[at]), text(otherValues?.[at]))),
      line("prediction", row.prediction, data.classes[otherClass])));
}

function reasons(row) {
  if (row.status === "invalid") return html("div", {}, row.note);
  const hasTerms = row.grounds.length > 0;
  return html("div", {},
    chips(row),
    html("p", {}, guarantee(row)),
    html("div", { class: "columns" },
      hasTerms && html("div", {},
        html("h4", {}, "Why the row has these terms"),
        html("dl", {}, row.grounds.map(([term, , sentences]) => [
          html("dt", {}, label(term)), ...sentences.map((each) => html("dd", {}, text(each)))]))),
      valuesTable(row)),
    hasTerms && [html("h4", {}, "In the class hierarchy"), html("p", { class: "lead" }, KEY), forest(row)]);
}

function listed(number, isOpen) {
  const row = rowAt(number);
  const cells = [
    row.id === null ? `#${number}` : `#${number} ${row.id}`,
    row.prediction ?? "–",
    row.statusWords,
    parts(row).join(" · ") || row.note || "",
  ];
  const node = html("details", { class: `row ${row.status}` },
    html("summary", {}, cells.map((cell) => html("span", {}, cell))));
  function fill() {
    if (!node.open) return;
    if (node.children.length === 1) node.append(reasons(row));
    showInPicture(row);
  }
  node.addEventListener("toggle", fill);
  node.open = isOpen;
  fill();
  return node;
}

const haystacks = [];
function haystack(number) {
  if (haystacks[number] === undefined) {
    const row = rowAt(number);
    const values = (row.values ?? []).map((value, at) => `${data.attributes[at]}=${text(value)}`);
    const names = row.grounds.map(([term]) => data.terms[term][1]);
    const all = [row.id, row.prediction, row.note, ...parts(row), ...names, ...values];
    haystacks[number] = all.join("\n").toLowerCase();
  }
  return haystacks[number];
}

// A word is sought at the start of a word, so that "man" does not find "woman"; and age=5 is not 50.
function testFor(word) {
  if (/^#\d+$/.test(word)) return (number) => word === `#${number}`;
  const literal = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const start = /^[a-z\d]/.test(word) ? "(?<![a-z\\d])" : "";
  const pattern = new RegExp(start + literal + (/=-?[\d.]+$/.test(word) ? "(?![\\d.])" : ""));
  return (number) => pattern.test(haystack(number));
}

let matches = [];

function showMore() {
  const list = byId("list"), from = list.children.length;
  list.append(...matches.slice(from, from + PAGE).map((number) => listed(number, matches.length === 1)));
  byId("more").hidden = list.children.length === matches.length;
}

function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (id, index) => byId(id).value === "" || Number(byId(id).value) === index;
  const tests = words.map(testFor);
  matches = [...data.rows.keys()].filter((number) =>
    fits("by-status", data.rows[number][1]) && fits("by-class", data.rows[number][3])
    && tests.every((test) => test(number)));
  byId("count").textContent = `${matches.length.toLocaleString("en")} of ${counted(data.rows.length)}`;
  byId("list").replaceChildren();
  showMore();
}

// At first the picture shows the explanation that covers most rows, in terms alone if any is.
function widest() {
  function merit(row) {
    if (!row[7]?.length) return -1;
    const [conditions, coverage] = data.reasons[row[6]];
    return coverage + (conditions.length ? 0 : data.rows.length);
  }
  return data.rows.reduce((best, row, at) => (merit(row) > merit(data.rows[best]) ? at : best), 0);
}

data.classes.forEach((name, index) => byId("by-class").append(html("option", { value: index }, name)));
data.statuses.forEach(([, words], index) => {
  if (data.rows.some((row) => row[1] === index)) byId("by-status").append(html("option", { value: index }, words));
});
for (const id of ["search", "by-class", "by-status"]) byId(id).addEventListener("input", search);
byId("more").addEventListener("click", showMore);
if (data.rows.length) showInPicture(rowAt(widest()));
// A link may carry a search, as in report.html?search=overdrawn.
byId("search").value = new URLSearchParams(location.search).get("search") ?? "";
search();
