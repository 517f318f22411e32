// From what is typed to its parts: terms, comparisons and words, joined by "and", "or" and "not".

const plain = (words) =>
  String(words ?? "").toLowerCase()
    .replace(/[“”„«»]/g, '"').replace(/[‘’]/g, "'").replace(/[\s_]+/g, " ").trim();
const escaped = (words) => words.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

// The longer spellings come first, so that "is not" is not taken for "is".
const SIGNS = {
  "is at least": ">=", "is at most": "<=", "is over": ">", "is above": ">", "is under": "<",
  "is below": "<", "is not": "!=", "is": "=", "<=": "<=", ">=": ">=", "=<": "<=", "=>": ">=",
  "!=": "!=", "<>": "!=", "==": "=", "≤": "<=", "≥": ">=", "≠": "!=", "<": "<", ">": ">",
  "=": "=", ":": "=",
};
const SIGN = Object.keys(SIGNS).map((sign) => (/^is/.test(sign) ? ` ${sign} ` : sign)).join("|");
const END = "(?=$|[ ,;])";
const QUOTED = `"([^"]*)"|'([^']*)'${END}`;
const NUMBER_IN_THOUSANDS = String.raw`-?\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)`;
const atStart = (pattern, typed) => new RegExp(`^(?:${pattern})`).exec(typed);

// Each column has a name, and gives the text of a row's cell. An attribute hides a namesake.
const COLUMNS = new Map([
  ["prediction", (row) => data.classes[row[3]]],
  ...(data.id === null ? [] : [[data.id, (row) => row[0]]]),
  ...data.attributes.map((name, at) => [name, (row) => text(row[4]?.[at])]),
].map(([name, cellOf]) => [plain(name), { name, cellOf }]));

// By label and by name.
const TERMS = new Map();
data.terms.forEach((entry, term) => {
  for (const words of new Set(entry.slice(0, 2).map(plain))) TERMS.set(words, [...(TERMS.get(words) ?? []), term]);
});

// The longest of the phrases with which the text starts.
function longestAtStart(phrases, typed) {
  const fits = (phrase) => phrase && typed.startsWith(phrase) && /^$|[ ,;]/.test(typed.charAt(phrase.length));
  return [...phrases].filter(fits).sort((a, b) => b.length - a.length)[0];
}

// Each reader gives the part that the text starts with, and its length; or null.

function readTerm(typed) {
  const quoted = atStart(QUOTED, typed);
  const words = quoted ? (quoted[1] ?? quoted[2]).trim() : longestAtStart(TERMS.keys(), typed);
  if (!TERMS.has(words)) return null;
  return { kind: "term", terms: TERMS.get(words), length: quoted ? quoted[0].length : words.length };
}

function readComparison(typed) {
  const names = [...COLUMNS.keys()].sort((a, b) => b.length - a.length).map(escaped).join("|");
  const start = atStart(`(${names}) ??(${SIGN}) ?`, typed);
  if (!start) return null;
  const column = COLUMNS.get(start[1]), rest = typed.slice(start[0].length);
  column.values ??= new Set(data.rows.map((row) => plain(column.cellOf(row))));
  const quoted = atStart(QUOTED, rest);
  const written = quoted?.[0] ?? atStart(NUMBER_IN_THOUSANDS, rest)?.[0]
    ?? longestAtStart(column.values, rest) ?? atStart("[^ ,;]+", rest)?.[0];
  if (!written) return null;
  const value = quoted ? quoted[1] ?? quoted[2] : written;
  return { kind: "comparison", column, sign: SIGNS[start[2].trim()], value, length: start[0].length + written.length };
}

function readWords(typed) {
  const [written, ...inQuotes] = atStart(`${QUOTED}|[^ ,;]+`, typed);
  const phrase = inQuotes[0] ?? inQuotes[1];
  const isConnective = phrase === undefined && ["and", "or", "not"].includes(written);
  return { kind: isConnective ? written : "words", words: phrase ?? written.replaceAll('"', ""), length: written.length };
}

// A row must meet some part of each group. Of the ways to read on, the longest is taken.
function readSearch(search) {
  const groups = [];
  let typed = plain(search), isNegated = false, isAlternative = false;
  while ((typed = typed.replace(/^[ ,;]+/, ""))) {
    const readings = [readTerm(typed), readComparison(typed), readWords(typed)].filter(Boolean);
    const [part] = readings.sort((a, b) => b.length - a.length);
    typed = typed.slice(part.length);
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
    if (part.kind === "term") return html("span", { class: "chip" }, `the term “${label(part.terms[0])}”`);
    const words = part.kind === "words"
      ? `the text “${part.words}”`
      : `${part.column.name} ${SHOWN_SIGNS[part.sign] ?? part.sign} ${part.value}`;
    return html("span", { class: "chip raw" }, words);
  };
  const word = (words) => html("small", {}, words);
  const group = (parts) => parts.map((part, index) => [
    index > 0 ? word("or") : parts.length > 1 && word("either"), part.isNegated && word("not"), chip(part)]);
  return groups.map((parts, index) => [word(index ? "and" : "Understood as"), group(parts)]);
}
