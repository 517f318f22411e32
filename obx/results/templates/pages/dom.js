// What the report and the workbench both use. The report inlines it, so it imports nothing.
// Users' text goes into a page as text nodes only, never as markup.

const RTL_LETTER = String.raw`[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]`;
const RTL_RUN = new RegExp(
  String.raw`(${RTL_LETTER}+(?:[ \d_\u200c-]+${RTL_LETTER}+)*(?: \d+(?:[.,]\d+)*)?)`,
);
const DIRECTION_MARKS = /[\u202a-\u202e\u2066-\u2069]/g;

export const RELATIONS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "=": (a, b) => a === b,
  "!=": (a, b) => a !== b,
};

export const byId = (id) => document.getElementById(id);

export const grouped = (number) => number.toLocaleString("en");

export const counted = (count, noun = "row") =>
  `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

// A share reads as none or all only if it is.
export function percent(part, whole) {
  const share = Math.round((100 * part) / (whole || 1));
  if (part > 0 && share === 0) return "<1%";
  return part < whole && share === 100 ? ">99%" : `${share}%`;
}

// Text as nodes. Right-to-left words are set apart, or they would reorder their neighbours.
export function isolated(text) {
  const pieces = text.replace(DIRECTION_MARKS, "").split(RTL_RUN);
  return pieces.map((piece, index) =>
    index % 2 ? Object.assign(document.createElement("bdi"), { textContent: piece }) : piece,
  );
}

// Children may be nested in lists. Those that are false, null or undefined are left out.
function nodes(...children) {
  return children
    .flat(Infinity)
    .filter((child) => child !== false && child !== null && child !== undefined)
    .flatMap((child) => (child instanceof Node ? child : isolated(String(child))));
}

// An attribute that is a function is a listener, such as `onclick`. One that is false is left out.
export function html(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice("on".length), value);
    else if (value === true) node.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined)
      node.setAttribute(name, value);
  }
  node.append(...nodes(children));
  return node;
}

export const fill = (node, ...children) => node.replaceChildren(...nodes(children));

export const joined = (items, separator) =>
  items.map((item, index) => [index > 0 && separator, item]);

export const mark = (kind, words = kind) => html("span", { class: `mark ${kind}` }, words);

// Moves the keyboard's focus to something that is no control, such as a heading.
export function focusOn(node) {
  if (node.tabIndex < 0) node.tabIndex = -1;
  node.focus({ preventScroll: true });
}

// A result's blocks, as `blocks_json` gives them.
export function blocks(listed) {
  const item = ({ title, details }) =>
    html(
      "li",
      {},
      title,
      details.map((detail) => html("div", { class: "soft" }, detail)),
    );
  const draw = {
    Paragraph: ({ text }) => html("p", {}, text),
    Items: ({ items, numbered }) => html(numbered ? "ol" : "ul", {}, items.map(item)),
  };
  return listed.map((block) => draw[block.kind](block));
}

// Instances side by side. Each of the `columns` is a title and its values. Differences are marked.
export function valuesTable(names, columns) {
  const line = (name, index) => {
    const values = columns.map(([, own]) => own[index]);
    return html(
      "tr",
      { class: new Set(values).size > 1 && "differs" },
      html("th", { scope: "row" }, name),
      values.map((value) => html("td", {}, value)),
    );
  };
  const titles = ["", ...columns.map(([title]) => title)];
  return html(
    "table",
    { class: "values" },
    columns.length > 1 &&
      html(
        "tr",
        {},
        titles.map((title) => html("th", {}, title)),
      ),
    names.map(line),
  );
}
