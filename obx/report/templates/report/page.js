// The rest of the page: links, rules, copying and printing.

for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    byId(link.hash.slice(1)).scrollIntoView();
  });
}
document.querySelectorAll("button.rule").forEach((button, rule) =>
  button.addEventListener("click", () => go({ rule })));

byId("copy")?.addEventListener("click", async ({ target }) => {
  getSelection().selectAllChildren(byId("suggested"));
  try {
    await navigator.clipboard.writeText(byId("suggested").textContent);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Selected: now copy it";
  }
});

addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll("details:not(.row):not([open])")];
  for (const each of closed) each.open = true;
  addEventListener("afterprint", () => closed.forEach((each) => (each.open = false)), { once: true });
});

for (const part of document.querySelectorAll(".scripted")) part.classList.remove("scripted");
drawHierarchy();
draw(Object.values(currentView()).some(Boolean));
