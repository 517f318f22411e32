// The file as text. Each error is marked on its line, by a copy of the lines behind the text area.

import { fill, html } from "../shared/dom.js";
import { draft, noteFileSeen, seenText } from "../drafts.js";
import { preview } from "../preview.js";
import { ask, coalesced } from "../server.js";
import { state } from "../state.js";
import { attempt, button, form, problemList, submit } from "../widgets.js";

const PAUSE_MILLISECONDS = 300;
const CONFLICT =
  "Lines that you changed have also been changed in the file, which is not shown here. " +
  "Copy what you typed, and press “Start afresh”.";

export async function textView(_, signal) {
  const title = html("h1", {}, state.outline ? "The file as text" : `${state.file} has errors`);
  if (state.text === null) return [title, problemList(state.problems)];
  const entered = draft({ typed: state.text });
  const isMerged = seenText() === state.text || (await mergeIntoFile(entered));
  let found = { errors: state.problems, warnings: [] };
  let pause = null;
  const area = html("textarea", {
    spellcheck: "false",
    wrap: "off",
    "aria-label": state.file,
    oninput,
  });
  const backdrop = html("div", { class: "backdrop", "aria-hidden": "true" });
  const list = html("div", { "aria-live": "polite" });

  const check = coalesced(() =>
    attempt(list, async () => {
      found = await ask("check_text", { text: area.value }, signal);
      drawLines();
      fill(list, remarks(found, goTo));
    }),
  );

  function drawLines() {
    const line = (text, index) => {
      const onLine = (problems) => problems.filter((problem) => problem.line === index + 1);
      const [errors, warnings] = [onLine(found.errors), onLine(found.warnings)];
      const message = [...errors, ...warnings].map((own) => own.message.split("\n")[0]).join("; ");
      const node = html(
        "div",
        { class: errors.length ? "error" : warnings.length > 0 && "warning" },
        html("span", {}),
      );
      node.firstChild.textContent = text;
      if (message) node.append(html("em", {}, message));
      return node;
    };
    fill(backdrop, area.value.split("\n").map(line));
  }

  function oninput() {
    entered.typed = area.value;
    drawLines();
    clearTimeout(pause);
    pause = setTimeout(check, PAUSE_MILLISECONDS);
  }

  function goTo(line) {
    const start = area.value
      .split("\n")
      .slice(0, line - 1)
      .reduce((length, text) => length + text.length + 1, 0);
    area.focus({ preventScroll: true });
    area.setSelectionRange(start, start);
    backdrop.children[line - 1]?.scrollIntoView({ block: "center" });
  }

  area.value = entered.typed;
  drawLines();
  check();
  const propose = () => preview({ kind: "text", original: seenText(), typed: area.value });
  return form(
    propose,
    html("div", { class: "title" }, title, submit("See before and after")),
    !state.outline &&
      html(
        "p",
        { class: "lead" },
        "Mend them here or in any editor. The other pages wait until then.",
      ),
    !isMerged && problemList([{ message: CONFLICT }]),
    list,
    html("div", { class: "editor" }, html("div", {}, backdrop, area)),
  );
}

// Bring what was typed up to date with the file. Gives whether that was possible.
async function mergeIntoFile(entered) {
  const { text } = await ask("merge", {
    original: seenText(),
    typed: entered.typed,
    current: state.text,
  });
  if (text === null) return false;
  entered.typed = text;
  noteFileSeen();
  return true;
}

function remarks({ errors, warnings }, goTo) {
  const remark = ({ message, line }) =>
    html(
      "p",
      {},
      line && button(`Line ${line}`, () => goTo(line), { class: "quiet" }),
      " ",
      message,
    );
  return [
    errors.length > 0
      ? html("div", { class: "problems" }, errors.map(remark))
      : html("p", { class: "lead" }, "No errors."),
    warnings.length > 0 && html("div", { class: "note" }, warnings.map(remark)),
  ];
}
