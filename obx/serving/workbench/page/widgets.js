// Small parts that several views use.

import { counted, fill, grouped, html } from "./shared/dom.js";
import { Refusal } from "./server.js";
import { address, className, rowName, state } from "./state.js";

const CLASS_COLOURS = 6;

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

// The page's security policy allows no style attribute.
export function styled(node, style) {
  Object.assign(node.style, style);
  return node;
}

export const button = (words, onclick, attributes = {}) =>
  html("button", { type: "button", onclick, ...attributes }, words);

export const field = (words, control) =>
  html("label", { class: "field" }, html("span", {}, words), control);

// A field that edits one property of an object in place.
export const textField = (holder, name, attributes = {}) =>
  html("input", {
    type: "text",
    dir: "auto",
    value: holder[name],
    oninput: ({ target }) => (holder[name] = target.value),
    ...attributes,
  });

// A browser's own field for numbers would silently read "4,5" as 45.
export const numberField = (value, attributes) =>
  html("input", { type: "text", inputmode: "decimal", class: "number", value, ...attributes });

export function checkbox(words, isChecked, onToggle) {
  const oninput = ({ target }) => onToggle(target.checked);
  return html(
    "label",
    { class: "check" },
    html("input", { type: "checkbox", checked: isChecked, oninput }),
    words,
  );
}

// A checkbox for whether the list `owner[name]` has the value.
export const memberCheckbox = (words, owner, name, value, onChange = () => {}) =>
  checkbox(words, owner[name].includes(value), (isChecked) => {
    const others = owner[name].filter((other) => other !== value);
    owner[name] = isChecked ? [...others, value] : others;
    onChange();
  });

// Each of the `options` is a value and its words.
export function select(options, chosen, attributes = {}) {
  const node = html("select", attributes);
  node.append(...options.map(([value, words]) => new Option(words, value)));
  if (options.some(([value]) => String(value) === String(chosen))) node.value = chosen;
  return node;
}

// Enter in any of its fields does what its submit button does.
export function form(onSubmit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return html("form", { onsubmit, novalidate: true }, children);
}

export const submit = (words) => html("button", { type: "submit", class: "primary" }, words);

export const card = (title, ...children) =>
  html("section", { class: "card" }, title && html("h2", {}, title), children);

export const table = (titles, rows) =>
  html(
    "table",
    {},
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        titles.map((title) => html("th", { scope: "col" }, title)),
      ),
    ),
    html(
      "tbody",
      {},
      rows.map((cells) =>
        html(
          "tr",
          {},
          cells.map((cell) => html("td", {}, cell)),
        ),
      ),
    ),
  );

export const chips = (labels) =>
  labels.length
    ? html(
        "span",
        { class: "chips" },
        labels.map((label) => html("span", { class: "chip" }, label)),
      )
    : html("span", { class: "soft" }, "no reason");

export const termLink = ({ id, label }) =>
  html("a", { class: "chip", href: address("term", { id }) }, label);

export const termLinks = (terms) => html("span", { class: "chips" }, terms.map(termLink));

export const rowLink = (number) => html("a", { href: address("row", { number }) }, rowName(number));

export const classColour = (predicted) => `class-${predicted % CLASS_COLOURS}`;

export const classLegend = () =>
  html(
    "p",
    { class: "legend soft" },
    state.outline.classes.map((name, predicted) =>
      html("span", {}, html("i", { class: `key ${classColour(predicted)}` }), name),
    ),
  );

// Each part is a style and an amount. A full bar stands for the `whole`.
export const bar = (parts, whole) =>
  html(
    "span",
    { class: "bar", "aria-hidden": "true" },
    parts.map(([kind, amount]) =>
      styled(html("i", { class: kind }), { width: `${(100 * amount) / (whole || 1)}%` }),
    ),
  );

export const classBar = (counts, whole) =>
  bar(
    counts.map((count, predicted) => [classColour(predicted), count]),
    whole,
  );

// Such as "41 rows: 20 absent, 21 present".
export function byClass(counts) {
  const parts = counts.flatMap((count, predicted) =>
    count ? `${grouped(count)} get ${className(predicted)}` : [],
  );
  return counted(sum(counts)) + (parts.length ? `: ${parts.join(", ")}` : "");
}

export const problemList = (problems) =>
  html(
    "div",
    { class: "problems", role: "alert" },
    problems.map(({ message }) => html("p", {}, message)),
  );

// Do something that the server may refuse. Its cause then takes the place of the node's content.
export async function attempt(node, work) {
  try {
    await work();
  } catch (error) {
    if (error instanceof Refusal) fill(node, problemList(error.problems));
    else if (error.name !== "AbortError") throw error;
  }
}

// A place for long work, which shows its progress and can be cancelled. It also ends with the
// `outer` signal. The work gets a signal, and a function to call with the share that is done.
export function taskBox(outer) {
  const node = html("div", { class: "task" });
  let running = null;

  async function run(words, work) {
    running?.abort();
    const own = new AbortController();
    running = own;
    const progress = html("progress", { "aria-label": words });
    const cancel = () => {
      own.abort();
      fill(
        node,
        html("span", { class: "soft" }, "Cancelled."),
        button("Start again", () => run(words, work)),
      );
      node.lastChild.focus();
    };
    fill(node, progress, html("span", { class: "soft" }, words), button("Cancel", cancel));
    await attempt(node, async () => {
      await work(AbortSignal.any([outer, own.signal]), (share) => (progress.value = share));
      if (!own.signal.aborted) fill(node);
    });
  }

  function clear() {
    running?.abort();
    fill(node);
  }

  return { node, run, clear };
}

export function caveats() {
  const listed = state.outline.caveats;
  return (
    listed.length > 0 &&
    html(
      "details",
      { class: "caveats" },
      html("summary", {}, counted(listed.length, "caveat")),
      html(
        "ul",
        {},
        listed.map((caveat) => html("li", {}, caveat)),
      ),
    )
  );
}

// The terms and conditions of a proof.
export const proofChips = (proof) =>
  html(
    "p",
    { class: "chips" },
    proof.terms.map(termLink),
    proof.conditions.map((words) => html("span", { class: "chip raw" }, words)),
  );
