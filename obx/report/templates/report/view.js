// The view lives in the address, as in report.html#search=age>60&row=12. The page is drawn from it.

const PAGE = 25;
const CONTROLS = { search: byId("search"), class: byId("by-class"), status: byId("by-status") };
let matches = [], first = 0;

// A link may also carry a search, as in report.html?search=overdrawn.
const currentView = () =>
  Object.fromEntries(new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : location.search));

function remember(changes, isSameStep = false) {
  const entries = Object.entries({ ...currentView(), ...changes }).filter(([, value]) => value !== "");
  const address = `#${new URLSearchParams(entries.length ? entries : { search: "" })}`;
  history[isSameStep ? "replaceState" : "pushState"](null, "", address);
}

function go(filter) {
  remember({ search: "", class: "", status: "", term: "", rule: "", row: "", ...filter });
  draw(true);
}

function showPage(from, open) {
  const rows = matches.slice(from, from + PAGE).map((number) => listed(number, number === open));
  byId("list")[from < first ? "prepend" : "append"](...rows);
  first = Math.min(first, from);
  byId("earlier").hidden = first === 0;
  byId("more").hidden = first + byId("list").children.length === matches.length;
  return rows[0]?.firstChild;
}

function draw(scrolls) {
  const view = currentView();
  for (const [name, control] of Object.entries(CONTROLS)) {
    if (control.value !== (view[name] ?? "")) control.value = view[name] ?? "";
  }
  matches = matching(view);
  const chosen = data.terms[view.term] ?? data.rules[view.rule];
  byId("count").replaceChildren(html("span", {},
    `${matches.length.toLocaleString("en")} of ${counted(data.rows.length)}`,
    chosen && [
      `, with “${chosen[0]}”. `, data.terms[view.term] && `${meaning(Number(view.term))} `,
      html("button", { type: "button", onclick: () => go({}) }, "Show all")]));
  const open = matches.length === 1 ? matches[0] : Number(view.row ?? NaN);
  first = Math.floor(Math.max(matches.indexOf(open), 0) / PAGE) * PAGE;
  byId("list").replaceChildren();
  showPage(first, open);
  if (scrolls) ((view.row && byId(`row-${view.row}`)) || byId("rows")).scrollIntoView();
}

data.classes.forEach((name, index) => CONTROLS.class.append(html("option", { value: index }, name)));
data.statuses.forEach(([, words], index) => {
  if (data.rows.some((row) => row[1] === index)) CONTROLS.status.append(html("option", { value: index }, words));
});
for (const [name, control] of Object.entries(CONTROLS)) {
  control.addEventListener("input", () => {
    remember({ [name]: control.value, row: "" }, name === "search" && Boolean(currentView().search));
    draw(false);
  });
}
byId("more").addEventListener("click", () => showPage(first + byId("list").children.length).focus());
byId("earlier").addEventListener("click", () => showPage(first - PAGE).focus());
addEventListener("popstate", () => draw(false));
