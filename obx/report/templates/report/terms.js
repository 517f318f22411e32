// Terms, with their definitions and their places in the hierarchy.

const childrenOf = new Map();
data.terms.forEach(([, , parent], term) => {
  if (!childrenOf.has(parent)) childrenOf.set(parent, []);
  childrenOf.get(parent).push(term);
});

const termButton = (term, words = label(term)) =>
  html(
    "button",
    { class: "chip", type: "button", title: "List its rows", onclick: () => go({ term }) },
    words,
  );

function ancestors(term) {
  const terms = [];
  for (let at = data.terms[term][2]; at !== null; at = data.terms[at][2]) terms.push(at);
  return terms;
}

function meaning(term) {
  const above = ancestors(term).map((each) => `“${label(each)}”`);
  const place = above.length ? `A kind of ${above.join(", which is a kind of ")}.` : "";
  return [data.terms[term][3], place].filter(Boolean).join(" ");
}

const branch = (term) =>
  html(
    "li",
    {},
    termButton(term),
    data.terms[term][3] && html("small", {}, ` ${data.terms[term][3]}`),
    childrenOf.has(term) && html("ul", {}, childrenOf.get(term).map(branch)),
  );

function drawHierarchy() {
  const roots = childrenOf.get(null) ?? [];
  fill(
    byId("picture"),
    roots.length
      ? html("ul", { class: "forest" }, roots.map(branch))
      : "The specification has no terms.",
  );
}
