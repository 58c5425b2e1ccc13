import { admin } from "../api.js";
import { isKiosk } from "../dialogs.js";
import { button, el, icon, notice, row } from "../dom.js";
import { t } from "../text.js";
import { commission } from "./commission.js";
import { dataPage } from "./data.js";
import { doorPage, healthPage } from "./door.js";
import { enrollSomeoneNew } from "./enroll.js";
import { groupsPage } from "./groups.js";
import { logPage } from "./log.js";
import { peoplePage } from "./people.js";
import { settingsPage } from "./settings.js";
import { me, page, signOut } from "./shell.js";

export async function menu() {
  const isAdmin = me.role === "admin";
  const status = isAdmin && (await admin("GET", "health")).status;
  const tiles = [
    [isKiosk, "add", t("enroll"), enrollSomeoneNew],
    [true, "people", t("people"), peoplePage],
    [isAdmin, "calendar", t("groups"), groupsPage],
    [isAdmin, "log", t("log"), logPage],
    [isAdmin, "lock", t("door"), doorPage],
    [isAdmin, "settings", t("settings"), settingsPage],
    [isAdmin, "health", t("health"), healthPage],
    [isAdmin, "data", t("data"), dataPage],
  ].filter(([shown]) => shown);
  const warnings = status ? Object.keys(status.warnings).length : 0;
  page(t("admin"), {
    actions: button(t("sign_out"), signOut),
    body: [
      // A duress alarm must not show itself to whoever stands beside the admin, so none is named here.
      (status.alarms?.length || warnings) && notice(t(status.alarms.length ? "see_alarms" : "see_health")),
      isKiosk && (status.warnings?.rig || status.warnings?.view) && row(t("rig"), "", () => commission(menu), t("rig.needed")),
      el("div", { class: "tiles" }, tiles.map(([, symbol, label, show]) => button([icon(symbol), label], () => show(menu)))),
    ],
  });
}
