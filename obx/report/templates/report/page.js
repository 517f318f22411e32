// The rest of the page: links, rules, copying and printing.

const MOST_PRINTED_ROWS = 2000;

for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    remember({ section: link.hash.slice(1) });
    moveToTarget();
  });
}
for (const [rule, button] of document.querySelectorAll("button.rule").entries()) {
  button.addEventListener("click", () => go({ rule }));
}

byId("copy")?.addEventListener("click", async ({ target }) => {
  getSelection().selectAllChildren(byId("suggested"));
  try {
    await navigator.clipboard.writeText(byId("suggested").textContent);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Selected: now copy it";
  }
});

// Paper has no "Show more", so every row that matches is listed, and all else is unfolded.
addEventListener("beforeprint", () => {
  const place = { first, end };
  const unprinted = matches.length - MOST_PRINTED_ROWS;
  list(0, MOST_PRINTED_ROWS, openRowOf(currentView()));
  byId("unprinted").hidden = unprinted <= 0;
  fill(
    byId("unprinted"),
    `Not printed: ${counted(unprinted, "more row")}. Search for fewer rows to print those.`,
  );
  const closed = [...document.querySelectorAll("details:not(.row):not([open])")];
  for (const each of closed) each.open = true;
  addEventListener(
    "afterprint",
    () => {
      for (const each of closed) each.open = false;
      byId("unprinted").hidden = true;
      draw(place);
    },
    { once: true },
  );
});

// The text that came with the page, and was not drawn by `html`.
for (const parent of document.querySelectorAll(
  "header :not(pre), main :not(pre, noscript, option)",
)) {
  for (const node of [...parent.childNodes]) {
    if (node instanceof Text) node.replaceWith(...isolated(node.data));
  }
}
for (const part of document.querySelectorAll(".scripted")) part.classList.remove("scripted");
drawHierarchy();
restore();
