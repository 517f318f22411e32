// The data refer to each other by index:
//   row             [id, status, note text, class, value texts, counterexample, proof, derivations]
//   notice          [[label text, weight, values text, term] for each reason, remark texts,
//                    what is proved as a text, is proved, score text, exception: a counterexample]
//   proof           [condition texts, coverage, best]
//   derivation      [term, the mapped term that leads to it, sentence texts]
//   term            [label, name, parent term, definition, members]
//   rule            [label, members, class, the held-out rows that it was measured on]
//   counterexample  [class, number of a row] or [class, null, value texts, is in the reference]
// A row ends early where it has no more to tell. Members are a bit for each row, in base 64.

const data = JSON.parse(byId("data").textContent);
const text = (index) => data.texts[index];
const label = (term) => data.terms[term][0];

function isAmong(members) {
  const bytes = atob(members);
  return (number) => Boolean((bytes.charCodeAt(number >> 3) >> (number & 7)) & 1);
}

function counterexampleAt(index) {
  if (!data.counterexamples[index]) return null;
  const [predicted, number, values, isInReference] = data.counterexamples[index];
  return {
    number,
    isInReference,
    prediction: data.classes[predicted],
    values: values ?? data.rows[number][4],
  };
}

function rowAt(number) {
  const [id, status, note, predicted, values, other, proof, derivations = []] = data.rows[number];
  const [conditions = [], coverage, best] = data.proofs[proof] ?? [];
  const [reasons = [], remarks = [], whatIsProved, areProved, score, exception] =
    data.notices[number] ?? [];
  return {
    number,
    id,
    values,
    coverage,
    best,
    reasons,
    areProved,
    remarks: remarks.map(text),
    score: text(score),
    whatIsProved: text(whatIsProved),
    plan: data.plans[number],
    status: data.statuses[status][0],
    statusWords: data.statuses[status][1],
    note: text(note),
    prediction: data.classes[predicted],
    other: counterexampleAt(other),
    exception: counterexampleAt(exception),
    isProved: proof !== undefined,
    conditions: conditions.map(text),
    derivations: derivations.map((index) => data.derivations[index]),
  };
}
