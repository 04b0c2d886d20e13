// What every part of the page shares. Users' text enters the page only as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A labelled menu of [value, text] pairs. */
function menu(title, choices, chosen, onChange) {
  const options = choices.map(([value, text]) => element("option", { value }, text));
  const select = element("select", { name: title.toLowerCase() }, ...options);
  select.value = chosen;
  select.addEventListener("change", () => onChange(select.value));
  return element("label", {}, title, select);
}

/** A row of a `.lines` table. */
function lineRow(title, words, note = "") {
  return element(
    "tr", {},
    element("th", {}, title),
    element("td", { class: "text", dir: "auto" }, ...words),
    element("td", { class: "number" }, note));
}

function saveOnClick(button, name, content) {
  button.title = `Save ${name}`;
  button.addEventListener("click", () => {
    const address = URL.createObjectURL(new Blob([content()]));
    element("a", { href: address, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(address), 10000);
  });
  return button;
}

function figureButtons(name, svg, csv) {
  const svgText = () => new XMLSerializer().serializeToString(svg);
  return element(
    "span", { class: "save" },
    saveOnClick(element("button", {}, "SVG"), `${name}.svg`, svgText),
    saveOnClick(element("button", {}, "CSV"), `${name}.csv`, csv));
}

for (const button of document.querySelectorAll("button[data-file]")) {
  saveOnClick(button, button.dataset.file, () => data.files[button.dataset.file]);
}

for (const figure of document.querySelectorAll("figure[data-name]")) {
  const name = figure.dataset.name;
  figure.querySelector("figcaption").append(
    figureButtons(name, figure.querySelector("svg"), () => data.files[`${name}.csv`]));
}

// With several sets, a menu shows one at a time. A part under "name/" goes with all of a data set.
document.addEventListener("DOMContentLoaded", () => {
  const parts = [...document.querySelectorAll("[data-set]")].filter((part) => part.dataset.set);
  const sets = [...new Set(parts.map((part) => part.dataset.set))].filter((set) => !set.endsWith("/"));
  if (sets.length < 2) return;
  const show = (set) => {
    const shown = [set, set.slice(0, set.indexOf("/") + 1)];
    for (const part of parts) part.hidden = !shown.includes(part.dataset.set);
  };
  document.querySelector("nav").append(menu("Set", sets.map((set) => [set, set]), sets[0], show));
  show(sets[0]);
});
