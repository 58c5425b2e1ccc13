// The settings, and the pages that they lead to.

import { admin } from "../../api.js";
import { insist, isKiosk } from "../../dialogs.js";
import { row } from "../../dom.js";
import { site } from "../../site.js";
import { t } from "../../text.js";
import { joinRow } from "../doors/invitations.js";
import { describeHours, hoursRows } from "../hours.js";
import { card, columns, remark } from "../parts/cards.js";
import { go, refresh } from "../places.js";
import { loadSettings, settingRows } from "./setting-rows.js";
import { tokensPage } from "./tokens.js";
import { upgradePage } from "./upgrade.js";

function view(loaded) {
  const rows = settingRows("settings", loaded, refresh);
  const named = (...names) => names.map((name) => rows[name]);
  const leadingTo = (place, label, value) => row(label, value, () => go(place));
  const hours = loaded.values["door.open_hours"];
  const door = [
    named("door.mode", "liveness.enforce", "door.unlock_s"),
    leadingTo("open-hours", t("door.open_hours"), hours.length ? describeHours(hours) : t("no")),
    named("recognition.adapt", "site.sounds"),
  ];
  const system = [
    named("cards.bits"),
    isKiosk && leadingTo("rig", t("rig")),
    isKiosk && joinRow(),
    leadingTo("tokens", t("tokens")),
    leadingTo("upgrade", t("upgrade")),
  ];
  const body = columns(
    [card(t("setup.site"), named("site.language", "site.name", "site.time_zone", "clock")), site.has_door && card(t("door"), door)],
    [
      card(t("settings.in_and_out"), [site.has_door && named("door.way"), named("passback.minutes", "passback.in_before_out")]),
      card(t("settings.privacy"), named("privacy.purge_unused_days", "log.keep_days", "privacy.consent_text")),
      card(t("settings.system"), system),
    ],
  );
  return { title: t("settings"), body };
}

const openHoursPage = {
  parent: "settings",
  isLive: true,
  load: async () => (await admin("GET", "settings"))["door.open_hours"],
  view(hours) {
    async function save(changed) {
      const added = changed.filter((each) => !hours.includes(each));
      if (added.length) await insist(t("door.open_hours"), t("door.open_hours.effect", { hours: describeHours(added) }), t("save"));
      await admin("PATCH", "settings", { body: { "door.open_hours": changed, expected: { "door.open_hours": hours } } });
    }
    return { title: t("door.open_hours"), body: [remark(t("door.open_hours.note")), hoursRows(hours, save, refresh, t("door.open_hours.none"))] };
  },
};

export const SETTINGS_PAGES = {
  settings: { isLive: true, load: loadSettings, view },
  "open-hours": openHoursPage,
  tokens: tokensPage,
  upgrade: { parent: "settings", open: upgradePage },
};
