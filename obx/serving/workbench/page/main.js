// The page's frame: which view the address names, undo and redo, and watching the file.
//
// A view is a function of the address's parameters and a signal, which is aborted when the view is
// left. It gives its nodes.

import { byId, fill, focusOn, html } from "./shared/dom.js";
import { discardDraft, hasInput, noteInput, openDraft } from "./drafts.js";
import { ask, Refusal } from "./server.js";
import { adopt, changes, state } from "./state.js";
import { attempt, button, problemList } from "./widgets.js";
import { beliefView } from "./views/belief.js";
import { cutView } from "./views/cut.js";
import { exportView } from "./views/export.js";
import { namingView } from "./views/naming.js";
import { overviewView } from "./views/overview.js";
import { reasonsView } from "./views/reasons.js";
import { rowView } from "./views/row.js";
import { rowsView } from "./views/rows.js";
import { suggestionsView } from "./views/suggestions.js";
import { redefiningView, termView } from "./views/term.js";
import { termsView } from "./views/terms.js";
import { textView } from "./views/text.js";

const WATCH_MILLISECONDS = 1000;

// Each view, and the item of the menu that it belongs to.
const VIEWS = new Map(
  Object.entries({
    overview: [overviewView, "overview"],
    terms: [termsView, "terms"],
    term: [termView, "terms"],
    cut: [cutView, "terms"],
    redefine: [redefiningView, "terms"],
    name: [namingView, "terms"],
    suggestions: [suggestionsView, "terms"],
    belief: [beliefView, "belief"],
    rows: [rowsView, "rows"],
    row: [rowView, "rows"],
    reasons: [reasonsView, "reasons"],
    text: [textView, "text"],
    export: [exportView, "export"],
  }),
);

const main = byId("view");
const notice = byId("notice");
let leaving = new AbortController();

async function draw({ movesFocus }) {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [name, query] = location.hash.slice(1).split("?");
  // A file with errors can only be mended as text.
  const [view, menuItem] = state.outline
    ? (VIEWS.get(name) ?? VIEWS.get("overview"))
    : VIEWS.get("text");
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.hash === `#${menuItem}` ? "page" : "false");
  }
  openDraft(view === textView ? "#text" : location.hash);
  if (hasInput()) notice.append(stillThere());
  await attempt(main, async () => {
    const content = await view(Object.fromEntries(new URLSearchParams(query)), signal);
    if (signal.aborted) return;
    const hadFocus = main.contains(document.activeElement);
    fill(main, content);
    if (movesFocus) scrollTo(0, 0);
    if (movesFocus || hadFocus) focusOn(main.querySelector("h1"));
  });
}

function stillThere() {
  const startAfresh = () => {
    discardDraft();
    fill(notice);
    draw({ movesFocus: true });
  };
  return html(
    "p",
    {},
    "What you entered here is still there. ",
    button("Start afresh", startAfresh, { class: "quiet" }),
  );
}

function drawFrame() {
  document.title = `${state.file} · obx workbench`;
  fill(byId("file"), state.file);
  for (const [name, word, steps] of [
    ["undo", "Undo", state.done],
    ["redo", "Redo", state.undone],
  ]) {
    Object.assign(byId(name), {
      disabled: !steps.length,
      title: steps.length ? `${word}: ${steps.at(-1)}` : "",
    });
  }
}

async function step(name, past, steps) {
  const title = steps.at(-1);
  try {
    adopt(await ask(name, { revision: state.revision }), `${past}: ${title}.`, true);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await attempt(notice, async () => adopt(await ask("state"), "", false));
    fill(notice, problemList(error.problems));
  }
}

async function watch() {
  await attempt(notice, async () => {
    const known = state.revision;
    if (document.hidden || (await ask("revision")).revision === known) return;
    const fresh = await ask("state");
    // An edit of this page may have been kept in the meantime.
    if (state.revision === known && !byId("preview").open) {
      adopt(fresh, `${fresh.file} was changed elsewhere, and has been read again.`, false);
    }
  });
  setTimeout(watch, WATCH_MILLISECONDS);
}

changes.addEventListener("change", ({ detail: { message, isOwn } }) => {
  drawFrame();
  fill(notice, message && html("p", {}, message));
  // Always, since what a view shows may no longer be true. Its input is in its draft.
  const isOnHeader = document.activeElement.matches("body > header :is(a, button:enabled)");
  draw({ movesFocus: isOwn && !isOnHeader });
});
addEventListener("hashchange", () => {
  if (!state.file) return;
  byId("preview").close();
  fill(notice);
  draw({ movesFocus: true });
});
// A click on a form's button may add or remove a part.
const isEntry = (kind, target) =>
  (kind === "input" || target.closest("button")) && target.closest("form");
for (const kind of ["input", "click"]) {
  main.addEventListener(kind, ({ target }) => isEntry(kind, target) && noteInput(), {
    capture: true,
  });
}
byId("undo").addEventListener("click", () => step("undo", "Undone", state.done));
byId("redo").addEventListener("click", () => step("redo", "Done again", state.undone));

await attempt(main, async () => {
  adopt(await ask("state"), "", false);
  watch();
});
