// The doors, live, and the alarms that nobody has acknowledged.

import { admin } from "../../api.js";
import { insist } from "../../dialogs.js";
import { button, el } from "../../dom.js";
import { site } from "../../site.js";
import { t } from "../../text.js";
import { briefly, entryRow } from "../log-entries.js";
import { card, danger, number, remark, someNames } from "../parts/cards.js";
import { changing } from "../places.js";
import { doorsTitle, EVERY_DOOR } from "../rights.js";
import { primary } from "../shell.js";
import { askHold, atAll, changeLockdown, doorCard } from "./door-card.js";
import { hasJoined, loadStanding, lock, takesOrders, unlock } from "./door-states.js";
import { invite } from "./invitations.js";

const SHOWN_ALARMS = 50;

// Acknowledging covers what this card shows, and no alarm that has come since.
export function alarmsCard(alarms) {
  const acknowledge = () => admin("DELETE", "alarms", { query: { through_seq: alarms.at(-1).seq } });
  const shown = alarms.filter((alarm, place) => place >= alarms.length - SHOWN_ALARMS || alarm.reason === "duress").reverse();
  const rest =
    shown.length < alarms.length && remark(t("first_of", { shown: number(shown.length), total: number(alarms.length) }));
  const rows = alarms.length ? [shown.map((alarm) => entryRow(alarm)), rest] : remark(t("alarms.none"));
  return card(t("alarms"), rows, alarms.length > 0 && button(t("acknowledge"), changing(acknowledge)));
}

export const doorCards = (doors) =>
  el(
    "div",
    { class: "cards" },
    doors.map((door) => doorCard(door)),
  );

export function controlsForAll({ status, doors }) {
  const joined = doors.filter(hasJoined);
  const willOpen = joined.filter(takesOrders).map((door) => door.name);
  async function unlockAll(until) {
    const words = t(until ? "all.hold.note" : "all.note", { names: someNames(willOpen), time: until && briefly(until) });
    await insist(t(until ? "all.hold" : "all.unlock"), words, t(until ? "hold" : "unlock"));
    await atAll(unlock(EVERY_DOOR, until));
  }
  const lockdownButton = (label, on) =>
    danger(
      label,
      changing(() => changeLockdown(EVERY_DOOR, on, label)),
    );
  const isAnyFree = joined.some((door) => !door.lockdown);
  return el(
    "div",
    { class: "toolbar" },
    willOpen.length > 0 && [
      button(
        t("all.unlock"),
        changing(() => unlockAll()),
      ),
      button(
        t("all.hold"),
        changing(() => askHold(t("hold.until"), unlockAll)),
      ),
      button(
        t("all.lock"),
        changing(() => atAll(lock(EVERY_DOOR))),
      ),
    ],
    isAnyFree && lockdownButton(t("all.lockdown"), true),
    (status.lockdown || joined.some((door) => door.lockdown)) && lockdownButton(t("all.lockdown.end"), false),
  );
}

function view(standing) {
  const { status, doors } = standing;
  const alarms = alarmsCard(status.alarms);
  return {
    title: doorsTitle(),
    actions: site.is_hub && primary(t("invite"), changing(invite)),
    body: [
      site.is_hub && controlsForAll(standing),
      status.alarms.length > 0 && site.is_hub && alarms,
      doors.length ? doorCards(doors) : card("", remark(t("doors.none"))),
      !site.is_hub && alarms,
    ],
  };
}

export const doorPage = { isLive: true, load: loadStanding, view };
