// The on-screen keyboard: the kiosk's compositor has none.

import { el, icon } from "./dom.js";
import { t } from "./text.js";

const LAYERS = {
  letters: ["1234567890", "qwertyuiop", "asdfghjkl'", "zxcvbnm-."],
  accents: ["áàâäãåæçéè", "êëíìîïñóòô", "öõøœúùûüýÿ", "ßðþłšžčćř"],
  more: ["ăāąďđěēėęğ", "ģīįıķĺľļńň", "ņőōŕśşșťțū", "ůűųźżơưẽĩ"],
  symbols: ["1234567890", "!@#$%&*()?", "_+=/\\:;,\"~", "<>[]{}|^`"],
};
const CAPITALS = { ß: "ẞ", ı: "İ" };

export function keyboard(input, { digits, extra, capitalize }) {
  const node = el("div", { role: "group", "aria-label": t("keyboard"), mousedown: (event) => event.preventDefault() });
  let layer = digits ? "digits" : "letters";
  let shift = capitalize && !input.value;

  function type(text, erase = 0) {
    const { selectionStart: start, selectionEnd: end } = input;
    input.setRangeText(text, start === end ? Math.max(start - erase, 0) : start, end, "end");
    input.dispatchEvent(new Event("input"));
    const wasShifted = shift;
    shift = Boolean(capitalize) && /(^|[ -])$/.test(input.value);
    if (layer === "accents" || layer === "more") show("letters");
    else if (shift !== wasShifted) show(layer);
  }

  const key = (label, click, attributes) => el("button", { type: "button", click, ...attributes }, label);
  const switchTo = (label, next) => key(label, () => show(next), { class: "switch" });
  const erase = () => key(icon("erase"), () => type("", 1), { class: "switch", "aria-label": t("erase") });

  function keys(line) {
    const letters = [...line].map((letter) => (shift ? (CAPITALS[letter] ?? letter.toUpperCase()) : letter));
    return letters.map((letter) => key(letter, () => type(letter)));
  }

  function toggleShift() {
    shift = !shift;
    show(layer);
  }

  function show(next) {
    layer = next;
    let lines;
    if (layer === "digits") {
      const corner = extra === "letters" ? [switchTo("ABC", "letters")] : extra ? keys(extra) : [el("span")];
      lines = [...["123", "456", "789"].map(keys), [...corner, ...keys("0"), erase()]];
    } else {
      lines = LAYERS[layer].map(keys);
      lines[3].push(erase());
      lines.push([
        key(icon("shift"), toggleShift, { class: "switch", "aria-label": t("shift"), "aria-pressed": Boolean(shift) }),
        layer === "symbols" ? switchTo("abc", "letters") : switchTo("#+=", "symbols"),
        key(t("space"), () => type(" "), { class: "wide" }),
        layer === "accents" ? switchTo("abc", "letters") : switchTo("áüñ", "accents"),
        layer === "more" ? switchTo("abc", "letters") : switchTo("ąěş", "more"),
      ]);
    }
    node.className = `keyboard ${layer}`;
    node.replaceChildren(...lines.map((line) => el("div", {}, line)));
  }

  show(layer);
  return node;
}
