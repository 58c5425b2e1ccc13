// Elements are built here and nowhere else. Strings only ever become text nodes.

const ICONS = {
  hand: "M8.6 22.5v-2.3C7 18.9 6.2 17.3 6 14.6L4.1 6.9a.95 .95 0 0 1 1.85-.5L7.5 11.4 7.3 3.9a1 1 0 0 1 2-.1L10 10.5l.5-8.1a1.03 1.03 0 0 1 2.06 .1l-.1 8.1 1.5-6.7a1 1 0 0 1 1.97 .4L15 13.6c0 .7 .6 1 1.1 .5l2.4-2.2a1.1 1.1 0 0 1 1.6 1.5L16.5 18c-.7 1-1.5 1.7-2.2 2.2v2.3",
  good: "M12 2a10 10 0 1 0 0 20a10 10 0 0 0 0-20M7.5 12.5l3 3l6-7",
  bad: "M12 2a10 10 0 1 0 0 20a10 10 0 0 0 0-20M8.5 8.5l7 7M15.5 8.5l-7 7",
  again: "M20 12a8 8 0 1 1-2.6-5.9L20 8.5M20 3.5v5h-5",
  warning: "M12 3L2 20.5h20zM12 10v5M12 17.7v.1",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4M12 15v2",
  unlock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 7.8-1.3M12 15v2",
  keypad: "M5 4h2v2H5zM11 4h2v2h-2zM17 4h2v2h-2zM5 10h2v2H5zM11 10h2v2h-2zM17 10h2v2h-2zM5 16h2v2H5zM11 16h2v2h-2zM17 16h2v2h-2z",
  back: "M15 5l-7 7l7 7",
  next: "M9 5l7 7l-7 7",
  erase: "M9 5h12v14H9l-7-7zM12 9l6 6M18 9l-6 6",
  shift: "M12 4l8 9h-5v7H9v-7H4z",
  add: "M10 4a4 4 0 1 0 0 8a4 4 0 0 0 0-8M3 21c0-8 14-8 14 0M19 8v6M16 11h6",
  people: "M9 4a4 4 0 1 0 0 8a4 4 0 0 0 0-8M2 21c0-8 14-8 14 0M16 4.5a4 4 0 0 1 0 7M18.5 15.5c2 .8 3.5 2.5 3.5 5.5",
  calendar: "M4 5h16v16H4zM4 10h16M8 3v4M16 3v4",
  log: "M5 3h14v18H5zM8.5 8h7M8.5 12h7M8.5 16h4",
  settings: "M4 6h16M4 12h16M4 18h16M9 3.5v5M15 9.5v5M8 15.5v5",
  health: "M2 12h5l3-8l4 16l3-8h5",
  data: "M12 3v12M7 10l5 5l5-5M4 16v5h16v-5",
};

export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function icon(name, style = "icon") {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  path.setAttribute("d", ICONS[name]);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.setAttribute("class", style);
  svg.append(path);
  return svg;
}

// It rests while its action runs, so that a double tap does nothing twice.
export function button(label, action, attributes = {}) {
  let busy = false;
  async function click() {
    if (busy) return;
    busy = true;
    try {
      await action();
    } finally {
      busy = false;
    }
  }
  return el("button", { type: "button", ...attributes, click }, label);
}

export function row(label, value, action, note) {
  const parts = [
    el("span", {}, label, note && el("small", {}, note)),
    value && el("span", { class: "value" }, value),
  ];
  return action ? button([...parts, icon("next")], action, { class: "row" }) : el("div", { class: "row" }, parts);
}

export function notice(text, tone = "") {
  return el("p", { class: `notice ${tone}` }, icon(tone === "good" ? "good" : "warning"), el("span", {}, text));
}
