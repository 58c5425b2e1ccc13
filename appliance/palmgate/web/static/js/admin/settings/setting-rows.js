// A row for each setting, which the settings page and the first run share.

import { admin } from "../../api.js";
import { ask, choose, confirmingIfAsked, insist } from "../../dialogs.js";
import { row } from "../../dom.js";
import { askTimeZone, showZone } from "../../input/time-zone.js";
import { refreshSite, site } from "../../site.js";
import { language, t, useLanguage } from "../../text.js";
import { local, showMoment } from "../../times.js";

const LANGUAGES = { en: "English", de: "Deutsch", es: "Español", fr: "Français" };
export const MODES = ["auto", "hand_then_pin", "id_then_hand", "hand"];
const USUAL_UNLOCK_S = 15;

const andThen = (action, show) => async () => {
  await action();
  await show();
};

// What the rows show. It changes with the minute, and not more often.
export async function loadSettings() {
  const [values, { status }] = await Promise.all([admin("GET", "settings"), admin("GET", "health"), refreshSite()]);
  await useLanguage(values["site.language"]);
  const { mode, enforces_liveness, clock_trusted, hands } = status;
  return { values, mode, enforces_liveness, clock_trusted, hands, now: local(status.time) };
}

// Why a change should be thought over, if it should. The daemon adds what it would erase, or whom it would shut out.
function caution(name, value, { values, enforces_liveness, hands }) {
  if (value === values[name]) return null;
  const needsNoPin = ["hand", "id_then_hand"].includes(value);
  return {
    "door.mode": hands > 0 && needsNoPin && `${t(`mode.${value}.effect`)} ${enforces_liveness ? "" : t("mode.fooled")}`,
    "door.unlock_s": value > USUAL_UNLOCK_S && value > values[name] && t("door.unlock_s.effect", { seconds: value }),
    "door.way": t(`way.${value}.effect`),
    "cards.bits": t("cards.bits.effect", { bits: value }),
    "passback.minutes": value > 0 && t("passback.minutes.effect", { minutes: value }),
    "passback.in_before_out": value && t("passback.in_before_out.effect"),
    "liveness.enforce": !value && t("liveness.logged.effect"),
    "site.time_zone": hands > 0 && t("site.time_zone.effect", { zone: showZone(`${value}`) }),
  }[name];
}

export async function saveSetting(path, name, value, loaded) {
  const words = caution(name, value, loaded);
  if (words) await insist(t(name), words, t("change"));
  await confirmingIfAsked(t(name), t("change_anyway"), (confirm) => admin("PATCH", path, { body: { [name]: value }, query: { confirm } }));
}

export function settingRows(path, loaded, again) {
  const { values, mode, enforces_liveness } = loaded;
  const save = (name, value) => saveSetting(path, name, value, loaded);
  const setting = (name, shown, edit, note) => [name, row(t(name), shown, andThen(edit, again), note)];

  function typed(name, kind, hint) {
    const submit = (text) => save(name, kind === "number" ? Number(text) : text);
    const edit = () => ask(t(name), { kind, hint, value: values[name], submit, required: true });
    return kind === "long" ? setting(name, "", edit, values[name]) : setting(name, values[name].toLocaleString(language), edit);
  }

  function picked(name, shown, question, note) {
    async function edit() {
      const value = await question();
      if (value !== null) await save(name, value);
    }
    return setting(name, shown, edit, note);
  }

  function chosen(name, options, { hint, note, shown = options.find(([value]) => value === values[name])[1] } = {}) {
    return picked(name, shown, () => choose(t(name), options, hint, values[name]), note);
  }

  const yesOrNo = [[true, t("yes")], [false, t("no")]];
  const zone = values["site.time_zone"];
  const askZone = async () => askTimeZone(await admin("GET", "time-zones"), zone);
  const isInVain = values["liveness.enforce"] && !enforces_liveness;
  return Object.fromEntries([
    chosen("site.language", Object.entries(LANGUAGES)),
    typed("site.name", "name"),
    picked("site.time_zone", zone ? showZone(zone) : t("not_set"), askZone, site.has_hub && t("site.time_zone.by_hub")),
    ["clock", clockRow(loaded, again)],
    chosen("site.sounds", yesOrNo),
    chosen("door.mode", MODES.map((each) => [each, t(`mode.${each}`), t(`mode.${each}.note`)]), {
      hint: t("mode.advice"),
      note: values["door.mode"] === "auto" && t("mode.now", { mode: t(`mode.${mode}`) }),
    }),
    chosen("liveness.enforce", [[true, t("liveness.enforced")], [false, t("liveness.logged")]], {
      hint: t("liveness.note"),
      ...(isInVain && { shown: t("liveness.in_vain"), note: t("liveness.in_vain.note") }),
    }),
    typed("door.unlock_s", "number"),
    chosen("door.way", ["in", "out"].map((way) => [way, t(`way.${way}`)])),
    typed("passback.minutes", "number", t("passback.minutes.note")),
    chosen("passback.in_before_out", yesOrNo),
    typed("cards.bits", "number", t("cards.bits.note")),
    chosen("recognition.adapt", yesOrNo, { hint: t("recognition.adapt.note") }),
    typed("privacy.purge_unused_days", "number"),
    typed("log.keep_days", "number"),
    typed("privacy.consent_text", "long"),
  ]);
}

function clockRow({ now, clock_trusted, hands }, again) {
  async function submit(local_time) {
    if (hands > 0 && local_time !== now) await insist(t("clock"), t("clock.effect", { time: showMoment(local_time) }), t("change"));
    // Unchanged, the time is only vouched for, which keeps its seconds.
    await admin("PUT", "clock", { body: local_time === now ? {} : { local_time } });
  }
  const edit = () => ask(t("clock"), { kind: "moment", needsTime: true, value: now, submit });
  return row(t("clock"), showMoment(now), andThen(edit, again), !clock_trusted && t("clock.doubted"));
}
