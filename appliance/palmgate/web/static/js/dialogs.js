// Questions, one to a screen. Each resolves to null if it is dismissed.

import { button, el, notice, row } from "./dom.js";
import { keyboard } from "./keyboard.js";
import { t } from "./text.js";

export const isKiosk = document.documentElement.classList.contains("kiosk");

const KINDS = {
  text: {},
  name: { capitalize: true },
  password: { secret: true },
  id: { digits: true, extra: "letters" },
  card: { digits: true, extra: ":" },
  pin: { digits: true, secret: true },
  number: { digits: true, extra: ".", pattern: /^\d+(\.\d+)?$/, example: "5" },
  code: { digits: true },
  date: { digits: true, extra: "-", pattern: /^(\d{4}-\d\d-\d\d)?$/, example: "2027-12-31" },
  time: { digits: true, extra: ":", pattern: /^(([01]\d|2[0-3]):[0-5]\d|24:00)$/, example: "08:30" },
};

function open(title, build) {
  return new Promise((resolve) => {
    const dialog = el("dialog", { "aria-label": title });
    function close(answer) {
      dialog.remove();
      resolve(answer);
    }
    dialog.addEventListener("close", () => close(null));
    const { actions, body, below } = build(close);
    dialog.append(
      el("header", {}, el("h1", {}, title), actions),
      el("div", { class: "body", tabindex: 0, role: "group", "aria-label": title }, body),
      below ?? "",
    );
    document.body.append(dialog);
    dialog.showModal();
    dialog.querySelector("input")?.select();
    dialog.querySelector("input")?.focus();
  });
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.dispatchEvent(new Event("close"));
}

const cancel = (close) => button(t("cancel"), () => close(null));
const primary = (label, action, tone = "primary") => button(label, action, { class: tone });

// If `submit` throws, its message shows and what was typed stays.
export function ask(title, { kind = "text", value = "", hint, submit, suggest } = {}) {
  const { secret, pattern, example, ...layout } = KINDS[kind];
  return open(title, (close) => {
    const input = el("input", {
      type: secret ? "password" : "text",
      "aria-label": title,
      autocomplete: "off",
      spellcheck: "false",
      inputmode: isKiosk ? "none" : undefined,
      placeholder: example,
      maxlength: 2000,
    });
    input.value = value ?? "";
    const problem = el("div", { role: "alert" });
    const help = el("div", { class: suggest ? "buttons" : "soft" }, hint);
    const done = primary(t("ok"), async () => {
      try {
        if (pattern && !pattern.test(input.value)) throw new Error(t("write_like", { example }));
        await submit?.(input.value);
        close(input.value);
      } catch (error) {
        help.hidden = true;
        problem.replaceChildren(notice(error.message, "bad"));
        if (secret) input.value = "";
      }
    });
    input.addEventListener("keydown", (event) => event.key === "Enter" && (event.preventDefault(), done.click()));
    input.addEventListener("input", async () => {
      help.hidden = false;
      problem.replaceChildren();
      const typed = input.value;
      const found = await suggest?.(typed);
      if (!found || typed !== input.value) return;
      const pick = (each) => button(each, () => ((input.value = each), done.click()));
      help.replaceChildren(...found.map(pick));
    });
    const body = [input, problem, help];
    return { actions: [cancel(close), done], body, below: isKiosk ? keyboard(input, layout) : "" };
  });
}

export async function askTwice(title, options) {
  const first = await ask(title, options);
  if (first === null) return null;
  function submit(second) {
    if (second !== first) throw new Error(t("not_the_same"));
  }
  return ask(t("repeat", { what: title }), { kind: options.kind, submit });
}

export function askNewSecret(title, hint = t("eight_characters")) {
  function submit(secret) {
    if (secret.length < 8) throw new Error(t("eight_characters"));
  }
  return askTwice(title, { kind: "password", hint, submit });
}

// Options are [value, label, note].
export function choose(title, options, hint) {
  return open(title, (close) => ({
    actions: cancel(close),
    body: [hint && el("p", {}, hint), options.map(([value, label, note]) => row(label, "", () => close(value), note))].flat(),
  }));
}

export function confirm(title, body, yes, tone) {
  return open(title, (close) => ({
    body: typeof body === "string" ? el("p", {}, body) : body,
    below: el("footer", {}, cancel(close), primary(yes, () => close(true), tone)),
  }));
}

export function tell(title, body) {
  return open(title, (close) => ({ body, below: el("footer", {}, primary(t("ok"), () => close(true))) }));
}
