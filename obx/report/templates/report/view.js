// The view lives in the address, as in report.html#search=age>60&row=12. The page is drawn from it.
// Each entry of the history also keeps which rows were listed, and how far the page was scrolled.

const PAGE = 25;
const CONTROLS = { search: byId("search"), class: byId("by-class"), status: byId("by-status") };
// The rows that match. Those from `first` up to `end` are listed.
let matches = [];
let first = 0;
let end = 0;

// A link may also carry a search, as in report.html?search=overdrawn, or name a section: #proofs.
function currentView() {
  const hash = location.hash.slice(1);
  if (hash.includes("=")) return Object.fromEntries(new URLSearchParams(hash));
  return { ...Object.fromEntries(new URLSearchParams(location.search)), section: hash };
}

const keepPlace = () => history.replaceState({ first, end, scrolled: scrollY }, "");

function remember(changes, isSameStep = false) {
  const view = { ...currentView(), section: "", ...changes };
  const entries = Object.entries(view).filter(([, value]) => value !== "");
  const address = `#${new URLSearchParams(entries.length ? entries : { search: "" })}`;
  keepPlace();
  history[isSameStep ? "replaceState" : "pushState"](null, "", address);
}

function go(filter) {
  remember({
    search: "",
    class: "",
    status: "",
    term: "",
    rule: "",
    exceptions: "",
    row: "",
    ...filter,
  });
  draw();
  moveToTarget();
}

// Scroll to what the address names, and give it the focus.
function moveToTarget() {
  const view = currentView();
  if (!Object.values(view).some(Boolean)) return;
  const section = document.querySelector(`section#${CSS.escape(view.section || "none")}`);
  const target = section ?? byId(`row-${view.row}`) ?? byId("rows");
  target.scrollIntoView();
  focusOn(target.querySelector("h2, summary"));
  keepPlace();
}

// The row stays where it is on the screen, though one above it may close.
function toggleRow(number) {
  const node = byId(`row-${number}`);
  const wasOpen = node.open;
  const top = node.getBoundingClientRect().top;
  remember({ row: wasOpen ? "" : number });
  for (const other of byId("list").children) other.open = false;
  if (!wasOpen) openRow(node, number);
  scrollBy(0, node.getBoundingClientRect().top - top);
  keepPlace();
}

function list(from, to, open) {
  [first, end] = [Math.max(from, 0), Math.min(to, matches.length)];
  fill(
    byId("list"),
    matches.slice(first, end).map((number) => listed(number, number === open)),
  );
  byId("earlier").hidden = first === 0;
  byId("more").hidden = end === matches.length;
}

const openRowOf = (view) => (matches.length === 1 ? matches[0] : Number(view.row || NaN));

function listMore(from, to, focused) {
  list(from, to, openRowOf(currentView()));
  byId(`row-${matches[focused]}`).firstChild.focus();
  keepPlace();
}

function aboutRule(rule) {
  const [, members, predicted, heldOut] = data.rules[rule];
  const fitting = [...data.rows.keys()].filter(isAmong(members));
  const exceptions = fitting.filter((number) => data.rows[number][3] !== predicted).length;
  const onclick = () => go({ rule, exceptions: 1 });
  return [
    `In the whole table it fits ${counted(fitting.length)}, of which `,
    `${grouped(fitting.length - exceptions)} get ${data.classes[predicted]}. `,
    heldOut !== null &&
      `Its precision was measured on the ${grouped(heldOut)} of them that were held out. `,
    exceptions > 0 && [
      html("button", { type: "button", onclick }, `List ${counted(exceptions, "exception")}`),
      " ",
    ],
  ];
}

// `place` says which rows to list. Without it, that is the page of the open row.
function draw(place) {
  const view = currentView();
  const groups = readSearch(view.search);
  for (const [name, control] of Object.entries(CONTROLS)) {
    if (control.value !== (view[name] ?? "")) control.value = view[name] ?? "";
  }
  matches = matching(view, groups);
  const chosen = data.terms[view.term] ?? data.rules[view.rule];
  fill(byId("understood"), understood(groups));
  fill(
    byId("count"),
    `${grouped(matches.length)} of ${counted(data.rows.length)}`,
    chosen && [
      `, ${view.exceptions ? "the exceptions to" : "with"} “${chosen[0]}”. `,
      data.terms[view.term] ? `${meaning(Number(view.term))} ` : aboutRule(view.rule),
      html("button", { type: "button", onclick: () => go({ section: "rows" }) }, "Show all"),
    ],
  );
  const open = openRowOf(view);
  const from = Math.floor(Math.max(matches.indexOf(open), 0) / PAGE) * PAGE;
  list(place?.first ?? from, place?.end ?? from + PAGE, open);
}

// After loading, Back or Forward; or after an address was pasted, which has no place yet.
function restore() {
  const place = history.state;
  draw(place);
  if (place) scrollTo(0, place.scrolled);
  else moveToTarget();
}

CONTROLS.class.append(...data.classes.map((name, index) => new Option(name, index)));
data.statuses.forEach(([, words], index) => {
  if (data.rows.some((row) => row[1] === index)) CONTROLS.status.append(new Option(words, index));
});
for (const [name, control] of Object.entries(CONTROLS)) {
  control.addEventListener("input", () => {
    remember(
      { [name]: control.value, row: "" },
      name === "search" && Boolean(currentView().search),
    );
    draw();
  });
}
byId("more").addEventListener("click", () => listMore(first, end + PAGE, end));
byId("earlier").addEventListener("click", () =>
  listMore(first - PAGE, end, Math.max(first - PAGE, 0)),
);
history.scrollRestoration = "manual";
addEventListener("scrollend", keepPlace);
addEventListener("popstate", restore);
