// What the other scripts share. All of them are joined into one module, this one first.
// The user's text only ever enters the page as a text node, never as markup.

const DATA = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function linkButton(text, onclick) {
  return element("button", { type: "button", className: "link", onclick }, text);
}

/** Returns a value as people read it. Counts are given whole, other numbers to three digits. */
function format(value, isCount = false) {
  if (value === null) return "–";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return value;
  const size = Math.abs(value);
  let text = value.toPrecision(3);
  if (isCount || size >= 999.5 || size === 0) text = Math.round(value).toLocaleString("en");
  else if (size >= 1 && size < 2)
    text = value.toFixed(3); // An intercept, for one.
  else if (size < 0.001) text = value.toExponential(1);
  return text.replaceAll("-", "−");
}

function shorten(name, most) {
  const letters = [...name];
  return letters.length <= most ? name : `${letters.slice(0, most - 1).join("")}…`;
}

/** Returns the position of the name that best fits what was typed, or -1. */
function findName(names, typed) {
  if (names.includes(typed)) return names.indexOf(typed);
  const wanted = typed.trim().toLowerCase();
  const lower = names.map((name) => name.toLowerCase());
  return lower.includes(wanted)
    ? lower.indexOf(wanted)
    : lower.findIndex((n) => n.includes(wanted));
}

function suggestNames(list, names) {
  list.append(...names.map((value) => element("option", { value })));
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

byId("copy-methods").onclick = async ({ target }) => {
  const parts = [...document.querySelectorAll("#methods p, #methods li")];
  try {
    await navigator.clipboard.writeText(parts.map((part) => part.textContent).join("\n\n"));
    target.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(parts[0]);
    target.textContent = "Selected";
  }
};
