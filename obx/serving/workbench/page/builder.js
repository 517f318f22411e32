// Controls for a condition, as `ConditionForm` in obx/workbench/conditions.py holds it.

import { fill, grouped, html, percent } from "./shared/dom.js";
import { histogram, missingWords, modelCuts, numberControl } from "./distribution.js";
import { ask, coalesced } from "./server.js";
import { attributeNamed, state, termWithId } from "./state.js";
import {
  attempt,
  button,
  byClass,
  checkbox,
  classBar,
  classLegend,
  memberCheckbox,
  select,
  sum,
} from "./widgets.js";

const SIGNS = {
  low: [
    [">=", "at least"],
    [">", "over"],
  ],
  high: [
    ["<", "under"],
    ["<=", "at most"],
  ],
};

export const valuesPart = (attribute) => ({
  attribute,
  low: "",
  low_sign: ">=",
  high: "",
  high_sign: "<",
  categories: [],
  missing: false,
});

// The controls change the `condition` in place, and then call `onChange`.
export function conditionBuilder(condition, onChange = () => {}) {
  const [parts, joining, count] = ["parts", "joining", "count"].map((name) =>
    html("div", { class: name }),
  );
  count.setAttribute("aria-live", "polite");

  const recount = coalesced(async () => {
    const unchosen = condition.parts.find(isUnchosen);
    if (!condition.parts.length) fill(count);
    else if (unchosen)
      fill(count, html("p", { class: "soft" }, `Choose some values of ${unchosen.attribute}.`));
    else await attempt(count, async () => fill(count, fitting(await ask("count", { condition }))));
  });

  function changed() {
    recount();
    onChange();
  }

  function drawJoining() {
    const size = condition.parts.length;
    if (condition.needed >= size) condition.needed = null;
    const between = Array.from({ length: Math.max(size - 2, 0) }, (_, index) => [
      index + 2,
      `at least ${index + 2}`,
    ]);
    const oninput = ({ target }) => {
      condition.needed = Number(target.value) || null;
      changed();
    };
    const needed = select([["", "all"], [1, "at least one"], ...between], condition.needed, {
      oninput,
    });
    fill(joining, size > 1 && html("label", {}, "A case must fit ", needed, " of these:"));
  }

  function draw(part) {
    const name = part.term
      ? (termWithId(part.term)?.label ?? part.term)
      : (attributeNamed(part.attribute)?.title ?? part.attribute);
    const body = html("div", {});
    const remove = () => {
      condition.parts.splice(condition.parts.indexOf(part), 1);
      node.remove();
      drawJoining();
      changed();
      attributeChoice.focus();
    };
    const node = html(
      "div",
      { class: "part", role: "group", "aria-label": name },
      html(
        "div",
        { class: "part-title" },
        part.term ? termControls(part, name, changed) : html("b", {}, name),
        button("Remove", remove, { class: "quiet", "aria-label": `Remove ${name}` }),
      ),
      body,
    );
    parts.append(node);
    return attempt(body, async () => {
      if (!part.term) fill(body, await valuesControls(part, changed));
    }).then(() => node);
  }

  async function add(part) {
    condition.parts.push(part);
    drawJoining();
    changed();
    (await draw(part)).querySelector("input, select")?.focus();
  }

  const { attributes, terms } = state.outline;
  const attributeChoice = select(
    attributes.map(({ name, title }) => [name, title]),
    "",
    { "aria-label": "An attribute" },
  );
  const termChoice = select(
    terms.map(({ id, label }) => [id, label]),
    "",
    { "aria-label": "A term" },
  );
  const adding = html(
    "div",
    { class: "adding" },
    attributes.length > 0 &&
      html(
        "span",
        {},
        attributeChoice,
        button("Add attribute", () => add(valuesPart(attributeChoice.value))),
      ),
    terms.length > 0 &&
      html(
        "span",
        {},
        termChoice,
        button("Add term", () => add({ term: termChoice.value, has: true })),
      ),
  );

  condition.parts.forEach(draw);
  drawJoining();
  recount();
  return { node: html("div", { class: "builder" }, joining, parts, adding), count, add };
}

const isUnchosen = (part) =>
  !part.term && !part.low && !part.high && !part.categories.length && !part.missing;

function fitting({ rows, words }) {
  const all = sum(state.outline.rows);
  return [
    html("p", {}, words),
    classBar(rows, all),
    html("p", {}, html("b", {}, `${percent(sum(rows), all)} fit. `), byClass(rows)),
  ];
}

function termControls(part, label, changed) {
  const oninput = ({ target }) => {
    part.has = target.value === "has";
    changed();
  };
  const options = [
    ["has", "has"],
    ["lacks", "does not have"],
  ];
  return html(
    "label",
    {},
    select(options, part.has ? "has" : "lacks", { oninput }),
    " ",
    html("span", { class: "chip" }, label),
  );
}

async function valuesControls(part, changed) {
  const column = await ask("column", { attribute: part.attribute });
  const attribute = attributeNamed(part.attribute);
  const toggleMissing = (isChecked) => {
    part.missing = isChecked;
    changed();
  };
  return [
    column.bins && rangeControls(part, attribute, column, changed),
    // Those of a number are its special codes.
    attribute.categories.length > 0 && categoryControls(part, attribute, column, changed),
    attribute.may_be_missing && checkbox(`or ${missingWords(column)}`, part.missing, toggleMissing),
  ];
}

function categoryControls(part, attribute, column, changed) {
  const commonest = Math.max(...column.categories.map(sum));
  const lines = attribute.categories.map(({ id, text }, index) => {
    const box = memberCheckbox(text, part, "categories", id, changed);
    const rows = column.categories[index];
    const size = html("small", { title: byClass(rows) }, grouped(sum(rows)));
    return [box, classBar(rows, commonest), size];
  });
  return [html("div", { class: "chart categories" }, lines), classLegend()];
}

function rangeControls(part, attribute, column, changed) {
  const chart = histogram(attribute, column);
  const showBounds = () =>
    chart.show(
      ["low", "high"]
        .filter((end) => part[end])
        .map((end) => [part[`${end}_sign`], Number(part[end])]),
    );
  // A cut of the model goes to the end that was last in use.
  let lastUsed = part.high && !part.low ? "high" : "low";

  function endControls(end) {
    const name = `The ${end}est ${attribute.title}`;
    const sign = select(SIGNS[end], part[`${end}_sign`], {
      "aria-label": `${name}: whether it counts too`,
    });
    const update = (typed = part[end]) => {
      Object.assign(part, { [end]: typed, [`${end}_sign`]: sign.value });
      showBounds();
      changed();
    };
    const number = numberControl({ name, value: part[end], attribute, column, end }, update);
    number.input.placeholder = "any";
    sign.addEventListener("input", () => update());
    const node = html(
      "div",
      { class: "end", onfocusin: () => (lastUsed = end) },
      sign,
      number.input,
      number.slider,
    );
    const take = ([ownSign, at]) => {
      sign.value = ownSign;
      number.set(at);
    };
    return { node, take };
  }

  const ends = { low: endControls("low"), high: endControls("high") };
  showBounds();
  return [
    chart.node,
    ends.low.node,
    ends.high.node,
    modelCuts(column, (cut) => ends[lastUsed].take(cut[lastUsed])),
  ];
}
