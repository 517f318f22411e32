// From what is typed to the rows that match.

const plain = (words) => String(words ?? "").toLowerCase().replace(/\s+/g, " ").trim();
const escaped = (words) => words.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
const asNumber = (words) => (/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/.test(words) ? Number(words) : NaN);
const RELATIONS = {
  "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b,
  "=": (a, b) => a === b, "==": (a, b) => a === b, "!=": (a, b) => a !== b,
};
const columns = [...data.attributes, ...(data.id === null ? [] : [data.id])].map(plain);
const names = [...columns].sort((a, b) => b.length - a.length).map(escaped).join("|");
const PARTS = new RegExp(`(${names}) ?([<>!=]=|[<>=]) ?(?:"([^"]*)"|(\\S+))|"([^"]*)"|(\\S+)`, "g");

const haystacks = [];
function haystack(number) {
  if (haystacks[number] === undefined) {
    const row = rowAt(number);
    const terms = row.derivations.flatMap(([term]) => data.terms[term].slice(0, 2));
    const words = [...row.reasons.map(([each]) => each), ...(row.values ?? [])].map(text);
    haystacks[number] = [row.id, row.prediction, row.note, ...terms, ...row.conditions, ...words]
      .map(plain).join("\n");
  }
  return haystacks[number];
}

function comparing(name, sign, wanted) {
  const at = columns.indexOf(name), bound = asNumber(wanted);
  return (number) => {
    const [id, , , , values] = data.rows[number];
    const cell = plain(at < data.attributes.length ? text(values?.[at]) : id).replace(/^"(.*)"$/, "$1");
    if (!Number.isNaN(bound) && !Number.isNaN(asNumber(cell))) return RELATIONS[sign](asNumber(cell), bound);
    return !/[<>]/.test(sign) && RELATIONS[sign](cell, wanted);
  };
}

function havingTerm(words) {
  const tests = data.terms.filter((term) => term.slice(0, 2).map(plain).includes(words))
    .map((term) => isAmong(term[4]));
  return tests.length ? (number) => tests.some((test) => test(number)) : null;
}

// Text is sought at the start of a word, so that "man" does not find "woman".
function containing(words) {
  if (/^#\d+$/.test(words)) return (number) => words === `#${number}`;
  const pattern = new RegExp((/^[a-z\d]/.test(words) ? "(?<![a-z\\d])" : "") + escaped(words));
  return (number) => pattern.test(haystack(number));
}

function matching(view) {
  const typed = plain(view.search), whole = havingTerm(typed);
  const tests = whole ? [whole] : [...typed.matchAll(PARTS)].map(([, name, sign, quoted, bare, phrase, word]) =>
    name ? comparing(name, sign, quoted ?? bare) : havingTerm(phrase ?? word) ?? containing(phrase ?? word));
  if (data.terms[view.term]) tests.push(isAmong(data.terms[view.term][4]));
  if (data.rules[view.rule]) tests.push(isAmong(data.rules[view.rule][1]));
  if (view.status) tests.push((number) => String(data.rows[number][1]) === view.status);
  if (view.class) tests.push((number) => String(data.rows[number][3]) === view.class);
  const found = [...data.rows.keys()].filter((number) => tests.every((test) => test(number)));
  const isNamed = (number) => typed !== "" && plain(data.rows[number][0]) === typed;
  return [...found.filter(isNamed), ...found.filter((number) => !isNamed(number))];
}
