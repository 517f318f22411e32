// A numeric attribute's rows by prediction, with the model's cuts, and a control for a bound on it.

import { grouped, html, RELATIONS } from "./shared/dom.js";
import { button, byClass, classColour, classLegend, numberField, styled, sum } from "./widgets.js";

const SLIDER_STEPS = 10;
const SPIKE = 5;

const short = (number) =>
  Number(Number(number).toPrecision(5)).toLocaleString("en", { maximumFractionDigits: 20 });

// `show` takes bounds as pairs of a sign and a number, and dims the rows outside them.
export function histogram(attribute, column) {
  const { bins } = column;
  const least = bins[0].from;
  const most = bins.at(-1).to;
  // One very common value, such as no payment at all, would flatten all the others.
  const [first, second] = bins.map((bin) => sum(bin.rows)).sort((a, b) => b - a);
  const tallest = second && first > SPIKE * second ? 2 * second : first || 1;
  const placed = (node, number) =>
    styled(node, { left: `${100 * Math.min(Math.max((number - least) / (most - least), 0), 1)}%` });
  const hasOneValueEach = attribute.kind === "integer" && bins[0].to - least === 1;

  const bars = bins.map((bin) => {
    const values = hasOneValueEach
      ? short(bin.from)
      : `${short(bin.from)} to under ${short(bin.to)}`;
    const whole = Math.max(tallest, sum(bin.rows));
    return html(
      "span",
      { class: whole > tallest ? "bin clipped" : "bin", title: `${values} · ${byClass(bin.rows)}` },
      bin.rows.map((count, predicted) =>
        styled(html("i", { class: classColour(predicted) }), {
          height: `${(100 * count) / whole}%`,
        }),
      ),
    );
  });
  const cuts = column.cuts.map((cut) =>
    styled(placed(html("i", { class: "model-cut" }), cut.at), {
      height: `${5 + 9 * cut.weight}px`,
    }),
  );
  const lines = html("span", {});
  const description = `The rows by ${attribute.title} and prediction, from ${short(least)} to ${short(most)}`;
  const node = html(
    "div",
    {},
    html("div", { class: "histogram", role: "img", "aria-label": description }, bars, cuts, lines),
    html(
      "div",
      { class: "axis soft" },
      html("span", {}, short(least), column.has_lower && " or less"),
      classLegend(),
      html("span", {}, short(hasOneValueEach ? most - 1 : most), column.has_higher && " or more"),
    ),
    first > tallest &&
      html("small", {}, `The tallest bar is cut short: it has ${grouped(first)} rows.`),
  );

  function show(bounds) {
    bars.forEach((own, index) => {
      const inside = hasOneValueEach ? bins[index].from : (bins[index].from + bins[index].to) / 2;
      own.classList.toggle(
        "outside",
        !bounds.every(([sign, number]) => RELATIONS[sign](inside, number)),
      );
    });
    const edge = (sign, number) =>
      hasOneValueEach && [">", "<="].includes(sign) ? number + 1 : number;
    lines.replaceChildren(
      ...bounds.map((bound) => placed(html("i", { class: "bound" }), edge(...bound))),
    );
  }

  return { node, show };
}

// A field for a number. With a `column`, a slider goes with it, which rests at one `end` while the
// field is empty.
export function numberControl({ name, value, attribute, column, end }, onInput) {
  const input = numberField(value, { "aria-label": name });
  let slider = null;
  if (column) {
    const [{ from, to }] = column.bins;
    const fine = Number(((to - from) / SLIDER_STEPS).toPrecision(1));
    const step = attribute.kind === "integer" ? Math.max(Math.round(fine), 1) : fine;
    const range = { min: from, max: column.bins.at(-1).to, step };
    slider = html("input", { type: "range", ...range, "aria-label": `${name}, as a slider` });
    slider.addEventListener("input", () => set(slider.value));
  }

  function set(typed) {
    if (input.value !== typed) input.value = typed;
    moveSlider(typed);
    onInput(typed);
  }

  function moveSlider(typed) {
    if (!slider) return;
    slider.value = typed || (end === "high" ? slider.max : slider.min);
    slider.classList.toggle("unset", !typed);
  }

  moveSlider(value);
  input.addEventListener("input", () => set(input.value));
  return { input, slider, set };
}

export const modelCuts = (column, onChoose) =>
  column.cuts.length > 0 &&
  html(
    "p",
    { class: "chips cuts" },
    html("span", { class: "soft" }, "▴ The model cuts at"),
    column.cuts.map((cut) => button(short(cut.at), () => onChoose(cut), { class: "chip raw" })),
  );

export const missingWords = (column) => `missing (${grouped(sum(column.missing))})`;
