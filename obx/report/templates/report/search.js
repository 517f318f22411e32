// From what is typed to its parts: terms, comparisons and words, joined by "and", "or" and "not".

const plain = (words) =>
  String(words ?? "")
    .toLowerCase()
    .replace(/[“”„«»]/g, '"')
    .replace(/[‘’]/g, "'")
    .replace(/[\s_]+/g, " ")
    .trim();
const escaped = (words) => words.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

const ORDER_WORDS = {
  "at least": ">=",
  from: ">=",
  "at most": "<=",
  "up to": "<=",
  over: ">",
  above: ">",
  under: "<",
  below: "<",
};
const SIGNS = {
  is: "=",
  "is not": "!=",
  ...ORDER_WORDS,
  ...Object.fromEntries(Object.entries(ORDER_WORDS).map(([words, sign]) => [`is ${words}`, sign])),
  "<=": "<=",
  ">=": ">=",
  "=<": "<=",
  "=>": ">=",
  "!=": "!=",
  "<>": "!=",
  "==": "=",
  "≤": "<=",
  "≥": ">=",
  "≠": "!=",
  "<": "<",
  ">": ">",
  "=": "=",
  ":": "=",
};
const MIRRORED = { "<": ">", "<=": ">=", "≤": ">=", ">": "<", ">=": "<=", "≥": "<=" };
const END = "(?=$|[ ,;])";
const QUOTED = `"([^"]*)"|'([^']*)'${END}`;
const NUMBER_IN_THOUSANDS = String.raw`-?\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)`;
const atStart = (pattern, typed) => new RegExp(`^(?:${pattern})`).exec(typed);

// Each column has a name, and gives the text of a row's cell. An attribute hides a namesake.
const COLUMNS = new Map(
  [
    ["prediction", (row) => data.classes[row[3]]],
    ...(data.id === null ? [] : [[data.id, (row) => row[0]]]),
    ...[data.titles, data.attributes].flatMap((names) =>
      names.map((name, at) => [name, (row) => text(row[4]?.[at])]),
    ),
  ].map(([name, cellOf]) => [plain(name), { name, cellOf }]),
);

const COLUMN_NAMES = [...COLUMNS.keys()]
  .sort((a, b) => b.length - a.length)
  .map(escaped)
  .join("|");

const BETWEEN = new RegExp(`(${COLUMN_NAMES})(?: is)? between (-?[\\d.]+) and (-?[\\d.]+)`, "g");
const withoutSeparators = (typed) => typed.replace(/^[ ,;]+/, "");

// By label and by name.
const TERMS = new Map();
data.terms.forEach((entry, term) => {
  for (const words of new Set(entry.slice(0, 2).map(plain)))
    TERMS.set(words, [...(TERMS.get(words) ?? []), term]);
});

// Among equals, the first.
const longest = (things) => things.sort((a, b) => b.length - a.length)[0];

// The longest of the phrases with which the text starts.
function longestAtStart(phrases, typed) {
  const fits = (phrase) =>
    phrase && typed.startsWith(phrase) && /^$|[ ,;]/.test(typed.charAt(phrase.length));
  return longest([...phrases].filter(fits));
}

// Each reader gives the part that the text starts with, and its length; or null.

function readTerm(typed) {
  const quoted = atStart(QUOTED, typed);
  const words = quoted ? (quoted[1] ?? quoted[2]).trim() : longestAtStart(TERMS.keys(), typed);
  if (!TERMS.has(words)) return null;
  return {
    kind: "term",
    terms: TERMS.get(words),
    length: quoted ? quoted[0].length : words.length,
  };
}

function readComparison(typed) {
  const start = atStart(`(${COLUMN_NAMES})(?![a-z\\d]) ?`, typed);
  if (!start) return null;
  const column = COLUMNS.get(start[1]);
  const afterName = typed.slice(start[0].length);
  column.values ??= new Set(data.rows.map((row) => plain(column.cellOf(row))));
  const readings = Object.entries(SIGNS).flatMap(([spelt, sign]) => {
    const signed = atStart(/^[a-z]/.test(spelt) ? `${spelt} ` : `${spelt} ?`, afterName);
    const value = signed && readValue(column, afterName.slice(signed[0].length));
    if (!value || (/[<>]/.test(sign) && Number.isNaN(asNumber(value.value)))) return [];
    const length = start[0].length + signed[0].length + value.length;
    return { kind: "comparison", column, sign, value: value.value, length };
  });
  // Among equals, "is" comes first: in "savings is below 100", "below 100" may be a category.
  return longest(readings);
}

function readValue(column, typed) {
  const quoted = atStart(QUOTED, typed);
  if (quoted) return { value: quoted[1] ?? quoted[2], length: quoted[0].length };
  const value =
    atStart(NUMBER_IN_THOUSANDS, typed)?.[0] ??
    longestAtStart(column.values, typed) ??
    atStart("[^ ,;<>=≤≥]+", typed)?.[0];
  return value && { value, length: value.length };
}

// Such as "30 <= age". In "30 <= age < 40", the name is left for the second comparison.
function readMirrored(typed) {
  const found = atStart(
    `((-?[\\d.]+) ?([<>]=?|[≤≥]) ?)(${COLUMN_NAMES})(?![a-z\\d])( ?[<>≤≥])?`,
    typed,
  );
  if (!found) return null;
  const [whole, beforeName, value, sign, name, isChain] = found;
  const length = (isChain ? beforeName : whole).length;
  return { kind: "comparison", column: COLUMNS.get(name), sign: MIRRORED[sign], value, length };
}

function readWords(typed) {
  const [written, ...inQuotes] = atStart(`${QUOTED}|[^ ,;]+`, typed);
  const phrase = inQuotes[0] ?? inQuotes[1];
  const isConnective = phrase === undefined && ["and", "or", "not"].includes(written);
  return {
    kind: isConnective ? written : "words",
    words: phrase ?? written.replaceAll('"', ""),
    length: written.length,
  };
}

// A row must meet some part of each group. A term or a comparison is preferred to mere words.
function readSearch(search) {
  const groups = [];
  let typed = withoutSeparators(plain(search).replace(BETWEEN, "$2 <= $1 <= $3"));
  let isNegated = false;
  let isAlternative = false;
  while (typed) {
    const part =
      longest([readTerm(typed), readComparison(typed), readMirrored(typed)].filter(Boolean)) ??
      readWords(typed);
    typed = withoutSeparators(typed.slice(part.length));
    if (part.kind === "not") isNegated = !isNegated;
    else if (part.kind === "or") isAlternative = groups.length > 0;
    else if (part.kind !== "and") {
      if (!isAlternative) groups.push([]);
      groups.at(-1).push({ ...part, isNegated });
      isNegated = isAlternative = false;
    }
  }
  return groups;
}

function understood(groups) {
  const SHOWN_SIGNS = { "=": "is", "!=": "is not", "<=": "≤", ">=": "≥" };
  const chip = (part) => {
    if (part.kind === "term")
      return html("span", { class: "chip" }, `the term “${label(part.terms[0])}”`);
    const words =
      part.kind === "words"
        ? `the text “${part.words}”`
        : `${part.column.name} ${SHOWN_SIGNS[part.sign] ?? part.sign} ${part.value}`;
    return html("span", { class: "chip raw" }, words);
  };
  const word = (words) => html("small", {}, words);
  const group = (parts) =>
    parts.map((part, index) => [
      index > 0 ? word("or") : parts.length > 1 && word("either"),
      part.isNegated && word("not"),
      chip(part),
    ]);
  return groups.map((parts, index) => [word(index ? "and" : "Understood as"), group(parts)]);
}
