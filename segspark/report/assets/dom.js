// Building elements. Strings only ever become text nodes, so no document or label can turn into markup.

function build(element, content) {
  const [attributes, ...children] = content[0]?.constructor === Object ? content : [{}, ...content];
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

// h("p.note.wide", {title: "…"}, child, …), where the attributes are optional.
function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = build(document.createElement(tag), content);
  if (classes.length) element.classList.add(...classes);
  return element;
}

function svg(tag, ...content) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), content);
}

const note = (...children) => h("p.note", children);
const button = (text, onclick) => h("button.plain", { onclick }, text);
const panel = (title, ...children) => h("section.panel", h("h2", title), children);
const bar = (part, colour) => h("span.bar", { style: { "--part": part, "--c": colour ?? "var(--accent)" } });

const each = (selector, contents) => contents.map((content) => h(selector, content));
const dotted = (facts) => facts.filter(Boolean).map((fact, i) => [i > 0 && " · ", h("bdi.fact", fact)]);

function table(head, rows) {
  const body = rows.map((row) => h("tr", each("td", row)));
  return h("table", head && h("thead", h("tr", each("th", head))), h("tbody", body));
}

function searchBox(label, oninput) {
  return h("input", { type: "search", placeholder: label, "aria-label": label, oninput });
}

function menu(label, names, onchange) {
  return h("select", { "aria-label": label, onchange }, each("option", names));
}

// A long list, a page at a time.
function paged(list, items, size, draw) {
  const more = h("button.more", { onclick: () => extend().querySelector("button")?.focus() });
  function extend() {
    const added = items.slice(list.children.length, list.children.length + size).map(draw);
    list.append(...added);
    const left = items.length - list.children.length;
    more.hidden = !left;
    more.textContent = `Show more (${count(left)} left)`;
    return added[0];
  }
  extend();
  return [list, more];
}

// A list of buttons is one stop for the Tab key; the arrow keys move within it.
function arrowKeys(list) {
  const buttons = () => [...list.querySelectorAll("button")];
  const stopAt = (stop) => buttons().forEach((button) => (button.tabIndex = button === stop ? 0 : -1));
  new MutationObserver(() =>
    stopAt(buttons().find((button) => button === document.activeElement) ?? buttons()[0]),
  ).observe(list, { childList: true });
  stopAt(buttons()[0]);
  list.addEventListener("focusin", (event) => stopAt(event.target));
  list.addEventListener("keydown", (event) => {
    const all = buttons();
    const at = all.indexOf(event.target);
    const next = all[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: all.length - 1 }[event.key]];
    if (next) event.preventDefault();
    next?.focus();
  });
  return list;
}
