// Weekly hours, written as the daemon reads them: "mon,tue 08:00-18:00".

import { ask, confirm } from "../dialogs.js";
import { button, el, row } from "../dom.js";
import { t } from "../text.js";
import { andThen } from "./shell.js";

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun", "hol"];

export function describeHours(hours) {
  const named = hours.map((text) => text.replace(/[a-z]{3}/gi, (day) => t(`day.${day.toLowerCase()}`)).replace(/, */g, ", "));
  return named.join("; ") || t("any_time");
}

async function askWindow() {
  const days = new Set(DAYS.slice(0, 5));
  const times = { from: "08:00", to: "18:00" };
  function toggle(day) {
    const node = button("", () => (days.delete(day) || days.add(day), draw()));
    function draw() {
      node.ariaPressed = days.has(day);
      node.textContent = `${days.has(day) ? "✓ " : ""}${t(`day.${day}`)}`;
    }
    draw();
    return node;
  }
  function timeRow(end) {
    const node = row(t(end), times[end], async () => {
      node.querySelector(".value").textContent = times[end] = (await ask(t(end), { kind: "time", value: times[end] })) ?? times[end];
    });
    return node;
  }
  const form = [el("div", { class: "buttons" }, DAYS.map(toggle)), timeRow("from"), timeRow("to"), el("p", { class: "soft" }, t("hours.note"))];
  const saved = await confirm(t("hours"), form, t("save"));
  return saved && days.size ? `${DAYS.filter((day) => days.has(day))} ${times.from}-${times.to}` : null;
}

// `ifNone` says what having no hours means, since for a group that is any time.
export function hoursRows(hours, save, again, ifNone) {
  async function add() {
    const text = await askWindow();
    if (text) await save([...hours, text]);
  }
  const remove = (text) => async () => {
    const note = hours.length === 1 ? `${describeHours([text])}. ${t("hours.last", { ifNone })}` : describeHours([text]);
    if (await confirm(t("hours.remove"), note, t("remove"), "danger")) await save(hours.filter((each) => each !== text));
  };
  return [
    hours.length ? hours.map((text) => row(describeHours([text]), t("remove"), andThen(remove(text), again))) : [el("p", {}, ifNone)],
    [el("div", { class: "buttons" }, button(t("hours.add"), andThen(add, again), { class: "primary" }))],
  ].flat();
}
