// The run, and what the graph, the chart and the table share. Text enters the
// page only through append and textContent, which never parse it.
const byId = id => document.getElementById(id);
const run = JSON.parse(byId("run").textContent);
const inputs = run.nodes.filter(n => n.input);
inputs.forEach((input, i) => { input.look = i % 4; });

// visible spells out the characters that would hide or reorder the text around them.
const visible = text => text.replace(/[\0-\t\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, c => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.map(child => typeof child === "string" ? visible(child) : child));
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const tip = text => svg("title", {}, text);

const clamp = (v, least, most) => Math.max(least, Math.min(most, v));
const figure = n => n.toLocaleString("en-US");
const count = (n, noun) => `${figure(n)} ${noun}${n === 1 ? "" : "s"}`;
const effectsOf = step => step.effects ?? [];
const sentence = effect => `${run.nodes[effect.node].label}: ${effect.text}`;

// shorten keeps both ends of a text, since a step ends with its time.
function shorten(text, most) {
  const letters = [...visible(text)], tail = Math.floor(most * 0.42);
  return letters.length <= most ? text : letters.slice(0, most - tail - 1).join("") + "…" + letters.slice(letters.length - tail).join("");
}

// Inputs differ by shape and dash as well as colour, and the other marks by shape.
const dashes = ["none", "7 4", "2 3", "10 3 2 3"];
const shapes = {
  sent0: "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
  sent1: "M-4.5-4.5h9v9h-9z",
  sent2: "M0-6L6 0 0 6-6 0z",
  sent3: "M0-6L6 5H-6z",
  fired: "M0-9L2.4-3.2 8.6-2.8 3.8 1.2 5.3 7.3 0 4-5.3 7.3-3.8 1.2-8.6-2.8-2.4-3.2z",
  output: "M-4-5L5 0-4 5z",
  dropped: "M-8-5.5l2.5-2.5L0-2.5 5.5-8 8-5.5 2.5 0 8 5.5 5.5 8 0 2.5-5.5 8-8 5.5-2.5 0z",
};

// mark is the symbol for a kind of effect. look tells inputs' records apart.
function mark(kind, look, x, y, scale = 1) {
  const sent = kind === "sent";
  return svg("path", {
    class: `mark ${kind}${sent ? ` input${look}` : ""}${scale < 0.6 ? " small" : ""}`,
    d: shapes[sent ? kind + look : kind],
    transform: `translate(${x.toFixed(1)} ${y.toFixed(1)}) scale(${scale})`,
  });
}

const icon = (width, ...children) => svg("svg", { width, height: 16, "aria-hidden": true }, ...children);
