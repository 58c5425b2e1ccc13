// What is wrong, if anything, and the facts about this machine.

import { admin } from "../api.js";
import { insist, isKiosk } from "../dialogs.js";
import { button, notice, row } from "../dom.js";
import { site } from "../site.js";
import { language, t } from "../text.js";
import { showMoment } from "../times.js";
import { concernNotice, emergencies, warnings } from "./concerns.js";
import { loadStanding } from "./doors/door-states.js";
import { card, columns, number } from "./parts/cards.js";
import { go } from "./places.js";
import { signOut } from "./shell.js";

async function reboot() {
  await insist(t("reboot"), t("reboot.note"), t("reboot"));
  await admin("POST", "reboot");
  signOut();
}

function view(standing) {
  const { status, free_gb, version } = standing;
  const concerns = [...emergencies(standing), ...warnings(standing)];
  return {
    title: t("health"),
    actions: site.has_door && [isKiosk && button(t("rig"), () => go("rig")), button(t("reboot"), reboot)],
    body: [
      concerns.length ? concerns.map(concernNotice) : notice(t("health.good"), "good"),
      columns(
        card(t("health.site"), [
          site.has_door && row(t("matching"), "", () => go("matching")),
          row(t("people"), number(status.people)),
          row(t("hands"), number(status.hands)),
          site.has_door && row(t("door.mode"), t(`mode.${status.mode}`)),
          site.has_door && row(t("liveness.enforce"), t(status.enforces_liveness ? "health.enforced" : "health.not_enforced")),
        ]),
        card(t("health.machine"), [
          row(t("clock"), `${showMoment(status.time)} · ${t(status.clock_trusted ? "trusted" : "not_trusted")}`),
          row(t("backup.last"), status.backup.last_at ? showMoment(status.backup.last_at) : t("never")),
          row(t("free_space"), free_gb.toLocaleString(language, { style: "unit", unit: "gigabyte" })),
          row(t("version"), version),
        ]),
      ),
    ],
  };
}

export const healthPage = { isLive: true, load: loadStanding, view };
