// The door with its alarms, and the kiosk's health.

import { admin } from "../api.js";
import { confirm, isKiosk, tell } from "../dialogs.js";
import { button, el, notice, row } from "../dom.js";
import { siteTime, t, translated } from "../text.js";
import { commission } from "./commission.js";
import { entryRow } from "./log.js";
import { matchingPage } from "./matching.js";
import { andThen, page, primary, signOut } from "./shell.js";

export async function doorPage(back) {
  const again = () => doorPage(back);
  const { status, door, has_panel } = await admin("GET", "health");

  async function unlock() {
    await admin("POST", "unlock", { body: {} });
    await tell(t("door"), notice(t("door.unlocked"), "good"));
  }

  async function pair() {
    if (await confirm(t("panel.pair"), t("panel.pair.note"), t("panel.pair"), "danger")) await admin("POST", "panel/pairing");
  }

  async function toggleLockdown() {
    const on = !status.lockdown;
    if (!on || (await confirm(t("lockdown"), t("lockdown.note"), t("lockdown.start"), "danger"))) await admin("PUT", "lockdown", { body: { on } });
  }

  const acknowledge = () => admin("DELETE", "alarms", { query: { through_seq: status.alarms.at(-1).seq } });
  page(t("door"), {
    back,
    body: [
      status.lockdown && notice(t("lockdown"), "bad"),
      door.alarms.map((alarm) => notice(translated("reason", alarm), "bad")),
      el(
        "div",
        { class: "buttons" },
        has_panel && button(t("panel.pair"), andThen(pair, again)),
        !status.lockdown && !has_panel && primary(t("unlock"), andThen(unlock, again)),
        button(t(status.lockdown ? "lockdown.end" : "lockdown.start"), andThen(toggleLockdown, again), { class: "danger" }),
        status.alarms.length > 0 && button(t("acknowledge"), andThen(acknowledge, again)),
      ),
      el("h2", {}, t("alarms")),
      status.alarms.length ? status.alarms.toReversed().map(entryRow) : el("p", { class: "soft" }, t("nothing")),
    ],
  });
}

export async function healthPage(back) {
  const { status, free_bytes, version } = await admin("GET", "health");
  const warnings = Object.entries(status.warnings).map(([part, text]) => notice(`${translated("part", part)}: ${text}`));

  async function reboot() {
    if (!(await confirm(t("reboot"), t("reboot.note"), t("reboot"), "danger"))) return;
    await admin("POST", "reboot");
    signOut();
  }

  page(t("health"), {
    back,
    actions: [isKiosk && button(t("rig"), () => commission(() => healthPage(back))), button(t("reboot"), reboot)],
    body: [
      warnings.length ? warnings : notice(t("health.good"), "good"),
      row(t("matching"), "", () => matchingPage(() => healthPage(back))),
      row(t("people"), `${status.people}`),
      row(t("hands"), `${status.hands}`),
      row(t("door.mode"), t(`mode.${status.mode}`)),
      row(t("clock"), `${siteTime(status.time)} · ${t(status.clock_trusted ? "trusted" : "not_trusted")}`),
      row(t("backup.last"), status.backup.last_at ? `${siteTime(status.backup.last_at)} UTC` : t("not_set")),
      row(t("free_space"), `${(free_bytes / 1e9).toFixed(1)} GB`),
      row(t("version"), version),
    ],
  });
}
