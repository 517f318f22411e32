// From a view to the rows that match it. Each test takes a row's number.

function asNumber(words) {
  const digits = atStart(`${NUMBER_IN_THOUSANDS}$`, words) ? words.replaceAll(",", "") : words;
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/.test(digits) ? Number(digits) : NaN;
}

const haystacks = [];
function haystack(number) {
  if (haystacks[number] === undefined) {
    const row = rowAt(number);
    const terms = row.derivations.flatMap(([term]) => data.terms[term].slice(0, 2));
    const words = [...row.reasons.map(([each]) => each), ...(row.values ?? [])].map(text);
    const note = row.status === "invalid" ? row.note : "";
    haystacks[number] = [row.id, row.prediction, note, ...terms, ...row.conditions, ...words]
      .map(plain)
      .join("\n");
  }
  return haystacks[number];
}

function comparing({ column, sign, value }) {
  const bound = asNumber(value);
  return (number) => {
    const cell = plain(column.cellOf(data.rows[number]));
    if (!Number.isNaN(bound) && !Number.isNaN(asNumber(cell)))
      return RELATIONS[sign](asNumber(cell), bound);
    return !/[<>]/.test(sign) && RELATIONS[sign](cell, value);
  };
}

function havingTerm({ terms }) {
  const tests = terms.map((term) => isAmong(data.terms[term][4]));
  return (number) => tests.some((test) => test(number));
}

// Text is sought at the start of a word, so that "man" does not find "woman".
function containing({ words }) {
  if (/^#\d+$/.test(words)) return (number) => words === `#${number}`;
  const pattern = new RegExp((/^[a-z\d]/.test(words) ? "(?<![a-z\\d])" : "") + escaped(words));
  return (number) => pattern.test(haystack(number));
}

function meetingOneOf(parts) {
  const TESTS = { term: havingTerm, comparison: comparing, words: containing };
  const tests = parts.map((part) => [TESTS[part.kind](part), part.isNegated]);
  return (number) => tests.some(([test, isNegated]) => test(number) !== isNegated);
}

// A row whose id is the whole search comes first.
function matching(view, groups) {
  const tests = groups.map(meetingOneOf);
  const rule = data.rules[view.rule];
  if (data.terms[view.term]) tests.push(isAmong(data.terms[view.term][4]));
  if (rule) tests.push(isAmong(rule[1]));
  if (rule && view.exceptions) tests.push((number) => data.rows[number][3] !== rule[2]);
  if (view.status) tests.push((number) => String(data.rows[number][1]) === view.status);
  if (view.class) tests.push((number) => String(data.rows[number][3]) === view.class);
  const found = [...data.rows.keys()].filter((number) => tests.every((test) => test(number)));
  const typed = plain(view.search);
  const isNamed = (number) => typed !== "" && plain(data.rows[number][0]) === typed;
  return [...found.filter(isNamed), ...found.filter((number) => !isNamed(number))];
}
