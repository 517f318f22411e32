// One term: who has it, what depends on it, and the ways to change it.

import { html } from "../shared/dom.js";
import { conditionBuilder } from "../builder.js";
import { draft } from "../drafts.js";
import { classPicker } from "../picker.js";
import { goingTo, preview } from "../preview.js";
import { ask } from "../server.js";
import { address, className, state } from "../state.js";
import {
  button,
  byClass,
  card,
  classBar,
  field,
  form,
  submit,
  sum,
  termLinks,
  textField,
} from "../widgets.js";
import { meaning } from "./terms.js";

export async function termView({ id }, signal) {
  const term = await ask("term", { term: id }, signal);
  return [
    html("h1", {}, term.label),
    term.definition && html("p", { class: "lead" }, term.definition),
    html(
      "div",
      { class: "columns" },
      html(
        "div",
        {},
        card("Who has it", whoHasIt(term)),
        card("What depends on it", dependents(term)),
      ),
      card("Change it", renaming(term), parenting(term), deleting(term)),
    ),
  ];
}

function whoHasIt(term) {
  const cutLink = (cut, index) =>
    html(
      "li",
      {},
      `${cut.before} ${cut.number} ${cut.after} `,
      html("a", { href: address("cut", { id: term.id, index }) }, "Move this cut"),
    );
  return [
    html("p", {}, meaning(term)),
    classBar(term.rows, sum(state.outline.rows)),
    html(
      "p",
      {},
      byClass(term.rows),
      ". ",
      html("a", { href: address("rows", { term: term.id }) }, "List them"),
    ),
    term.cuts.length > 0 && html("ul", {}, term.cuts.map(cutLink)),
    html(
      "p",
      { class: "buttons" },
      term.form &&
        html(
          "a",
          { class: "button", href: address("redefine", { id: term.id }) },
          "Change who has it",
        ),
      html(
        "a",
        { class: "button", href: address("belief", { term: term.id }) },
        "Test a belief about it",
      ),
    ),
  ];
}

function dependents(term) {
  const sharing = term.cuts
    .flatMap((cut) => cut.uses.flatMap((use) => use.terms))
    .filter(({ id }) => id !== term.id);
  const entries = [
    ["It is a kind of", term.parents],
    ["Kinds of it", term.kinds],
    ["Built from it", term.built_from_it],
    ["They share a cut with it", [...new Map(sharing.map((own) => [own.id, own])).values()]],
  ]
    .filter(([, terms]) => terms.length)
    .map(([words, terms]) => [words, termLinks(terms)]);
  if (term.reason_for.length)
    entries.push(["It is a listed reason for", term.reason_for.map(className).join(", ")]);
  if (!entries.length) return html("p", {}, "Nothing.");
  return html(
    "dl",
    {},
    entries.map(([words, content]) => [html("dt", {}, words), html("dd", {}, content)]),
  );
}

function renaming(term) {
  if (!term.can_rename) {
    return html(
      "p",
      { class: "soft" },
      "Its name is made of two names in the ontology. As a reason, it can have any wording.",
    );
  }
  const entered = draft({ label: term.label });
  return form(
    () => preview({ kind: "rename", term: term.id, label: entered.label }),
    html(
      "div",
      { class: "inline" },
      field("Its name", textField(entered, "label")),
      html("button", { type: "submit" }, "Rename"),
    ),
  );
}

function parenting(term) {
  if (!term.is_own) return null;
  const removal = (parent) =>
    html(
      "p",
      {},
      "It is a kind of ",
      html("span", { class: "chip" }, parent.label),
      button("Remove", () => preview({ kind: "remove parent", term: term.id, parent: parent.id }), {
        class: "quiet",
        "aria-label": `Remove ${parent.label}`,
      }),
    );
  const add = (parent) => parent && preview({ kind: "add parent", term: term.id, parent });
  return [
    term.parents.map(removal),
    classPicker({ words: "Make it a kind of", canCreate: true, showsChoice: false }, add).node,
  ];
}

const deleting = (term) =>
  term.can_delete &&
  html(
    "p",
    {},
    button(
      "Delete it",
      () => preview({ kind: "delete", term: term.id }, goingTo(address("terms"))),
      { class: "danger" },
    ),
    html("small", {}, " You see what changes first."),
  );

export async function redefiningView({ id }, signal) {
  const term = await ask("term", { term: id }, signal);
  const entered = draft({ condition: term.form ?? { parts: [], needed: null }, label: term.label });
  const builder = conditionBuilder(entered.condition);
  return [
    html("h1", {}, `Who has “${term.label}”?`),
    form(
      () => preview({ kind: "redefine", term: id, ...entered }, goingTo(address("term", { id }))),
      html(
        "div",
        { class: "columns wide-left" },
        card(null, builder.node),
        html(
          "div",
          { class: "sticky" },
          card(
            null,
            builder.count,
            term.can_rename && field("Its name", textField(entered, "label")),
            submit("See before and after"),
          ),
        ),
      ),
    ),
  ];
}
