import { admin } from "../api.js";
import { ask, choose, confirm, tell } from "../dialogs.js";
import { button, el, row } from "../dom.js";
import { siteTime, t, useLanguage } from "../text.js";
import { describeHours, hoursRows } from "./hours.js";
import { andThen, page } from "./shell.js";

const LANGUAGES = { en: "English", de: "Deutsch" };
export const MODES = ["auto", "hand_then_pin", "id_then_hand", "hand"];

// A row for each setting, by its name.
export async function settingRows(path, again) {
  const values = await admin("GET", "settings");
  await useLanguage(values["site.language"]);
  async function save(name, value) {
    const body = { [name]: value };
    await admin("PATCH", path, { body }).catch(async (error) => {
      if (error.status !== 409 || !(await confirm(t(name), error.message, t("erase_now"), "danger"))) throw error;
      await admin("PATCH", path, { body, query: { confirm: true } });
    });
  }
  const setting = (name, shown, edit) => [name, row(t(name), shown, andThen(edit, again))];

  function typed(name, kind, parse = String, options = {}) {
    const submit = (text) => save(name, parse(text));
    return setting(name, `${values[name] ?? t("not_set")}`, () => ask(t(name), { kind, value: values[name], submit, ...options }));
  }

  function chosen(name, options, hint) {
    const shown = options.find(([value]) => value === values[name])[1];
    return setting(name, shown, async () => {
      const value = await choose(t(name), options, hint);
      if (value !== null) await save(name, value);
    });
  }

  let zones;
  async function suggest(text) {
    zones ??= admin("GET", "time-zones");
    const wanted = text.toLowerCase().replaceAll(" ", "_");
    return (await zones).filter((zone) => zone.toLowerCase().includes(wanted)).slice(0, 3);
  }

  const hours = values["door.open_hours"];
  return Object.fromEntries([
    typed("site.name", "name"),
    chosen("site.language", Object.entries(LANGUAGES)),
    typed("site.time_zone", "text", String, { suggest, hint: t("site.time_zone.note") }),
    chosen("door.mode", MODES.map((mode) => [mode, t(`mode.${mode}`), t(`mode.${mode}.note`)]), t("mode.advice")),
    chosen("liveness.enforce", [[true, t("liveness.enforced")], [false, t("liveness.logged")]], t("liveness.note")),
    chosen("recognition.adapt", [[true, t("yes")], [false, t("no")]], t("recognition.adapt.note")),
    typed("door.unlock_s", "number", Number),
    ["door.open_hours", row(t("door.open_hours"), hours.length ? describeHours(hours) : t("no"), () => openHoursPage(again))],
    chosen("site.sounds", [[true, t("yes")], [false, t("no")]]),
    typed("privacy.purge_unused_days", "number", Number),
    typed("log.keep_days", "number", Number),
    typed("privacy.consent_text", "text"),
  ]);
}

export function clockRow(status, again) {
  const [today, now] = siteTime(status.time).split(" ");
  async function set() {
    const day = await ask(t("date"), { kind: "date", value: today });
    // Unchanged, the time is only vouched for, which keeps its seconds.
    const submit = (time) => admin("PUT", "clock", { body: day === today && time === now ? {} : { local_time: `${day}T${time}` } });
    if (day) await ask(t("time"), { kind: "time", value: now, submit });
  }
  return row(t("clock"), `${today} ${now}`, andThen(set, again), status.clock_trusted ? "" : t("not_trusted"));
}

export async function settingsPage(back) {
  const again = () => settingsPage(back);
  const [rows, { status }] = await Promise.all([settingRows("settings", again), admin("GET", "health")]);
  page(t("settings"), { back, body: [clockRow(status, again), Object.values(rows), row(t("tokens"), "", () => tokensPage(again))] });
}

async function openHoursPage(back) {
  const hours = (await admin("GET", "settings"))["door.open_hours"];
  const save = (changed) => admin("PATCH", "settings", { body: { "door.open_hours": changed } });
  const rows = hoursRows(hours, save, () => openHoursPage(back), t("door.open_hours.none"));
  page(t("door.open_hours"), { back, body: [el("p", { class: "soft" }, t("door.open_hours.note")), rows] });
}

async function tokensPage(back) {
  const again = () => tokensPage(back);
  const tokens = await admin("GET", "tokens");

  async function create() {
    const name = await ask(t("name"));
    if (name === null) return;
    const { token } = await admin("POST", "tokens", { body: { name } });
    await tell(t("tokens"), [el("p", {}, t("token.once")), el("p", { class: "quote" }, token)]);
  }

  const revoke = ({ id, name }) => async () => {
    if (await confirm(t("token.revoke"), name, t("token.revoke"), "danger")) await admin("DELETE", "tokens", { query: { id } });
  };

  page(t("tokens"), {
    back,
    actions: button(t("add"), andThen(create, again)),
    body: [el("p", { class: "soft" }, t("tokens.note")), tokens.map((token) => row(token.name, t("token.revoke"), andThen(revoke(token), again), token.owner))],
  });
}
