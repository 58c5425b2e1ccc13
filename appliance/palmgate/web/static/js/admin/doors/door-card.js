// One door as it stands, with what can be done to it.

import { admin } from "../../api.js";
import { ask, busy, insist, tell } from "../../dialogs.js";
import { button, el, icon, notice, present } from "../../dom.js";
import { t, translated } from "../../text.js";
import { showMoment, showTime, siteNow, siteToday } from "../../times.js";
import { briefly } from "../log-entries.js";
import { badge, badges, buttons, counted, danger } from "../parts/cards.js";
import { changing, go } from "../places.js";
import { EVERY_DOOR, hasManyDoors } from "../rights.js";
import { primary } from "../shell.js";
import { hasJoined, lock, setLockdown, takesOrders, unlock } from "./door-states.js";

const HOUR_MS = 3_600_000;
const nameOf = (door) => (hasManyDoors() ? door.name : t("door.this"));
const later = (localTime, hours) => new Date(Date.parse(`${localTime}Z`) + hours * HOUR_MS).toISOString().slice(0, 16);

// The symbol, its tone, and the words.
function stateOf(door) {
  if (door.state === "offline")
    return [
      "warning",
      "warn",
      door.last_contact ? t("door.offline_since", { time: briefly(door.last_contact) }) : t("door.offline"),
    ];
  if (door.state !== "online") return [door.state === "invited" ? "clock" : "bad", "", t(`door.${door.state}`)];
  if (door.is_trial) return ["warning", "warn", t("door.in_trial")];
  if (door.in_lockdown) return ["lock", "bad", t("lockdown")];
  if (door.has_panel) return ["keypad", "", t("door.by_panel")];
  if (!door.unlocked) return ["lock", "good", t("door.locked")];
  if (!door.held_until) return ["unlock", "warn", t(door.open_hours ? "door.in_open_hours" : "door.unlocked")];
  return ["unlock", "warn", t("door.held", { time: briefly(door.held_until) })];
}

// A time that has passed today means tomorrow. The admin is told so, since that is a long hold.
export function askHold(title, send) {
  async function submit(time) {
    const today = `${siteToday()}T${time}`;
    const until = today > siteNow() ? today : later(today, 24);
    if (until !== today) await insist(title, t("hold.tomorrow", { time: showMoment(until) }), t("hold"));
    await send(until);
  }
  return ask(title, { kind: "time", value: showTime(later(siteNow(), 1)), hint: t("hold.note"), submit });
}

// An order to every door that fails at one has still reached the others, and the admin must know that.
export async function atAll(order) {
  try {
    await busy(t("doors"), order);
  } catch (error) {
    if (!error.status) throw error;
    await tell(t("all.partly"), [notice(error.message, "bad"), el("p", {}, t("all.partly.note"))]);
  }
}

export async function changeLockdown(door, on, title) {
  await insist(title, t(on ? "lockdown.note" : "lockdown.end.note"), t(on ? "lockdown.start" : "lockdown.end"));
  await (door === EVERY_DOOR ? atAll(setLockdown(door, on)) : setLockdown(door, on));
}

async function pair() {
  await insist(t("panel.pair"), t("panel.pair.note"), t("panel.pair"));
  await admin("POST", "panel/pairing");
}

// A lockdown can be ordered while a door is offline: it follows as soon as it is back.
function controls(door) {
  const { name, lockdown } = door;
  const isStandingOpen = door.is_own ? door.held_until || door.open_hours : door.unlocked;
  const toggleLockdown = () => changeLockdown(name, !lockdown, `${t("lockdown")}: ${nameOf(door)}`);
  return buttons(
    takesOrders(door) && [
      isStandingOpen
        ? primary(
            t("door.lock"),
            changing(() => lock(name)),
          )
        : primary(
            t("unlock"),
            changing(() => unlock(name)),
          ),
      button(
        t("hold"),
        changing(() => askHold(t("hold.until"), (until) => unlock(name, until))),
      ),
    ],
    door.is_own && door.has_panel && button(t("panel.pair"), changing(pair)),
    (lockdown ? door.state !== "revoked" : hasJoined(door)) &&
      danger(t(lockdown ? "lockdown.end" : "lockdown.start"), changing(toggleLockdown)),
  );
}

function marks(door) {
  const all = [
    door.alarms.map((alarm) => badge(translated("alarm", alarm), "bad")),
    door.open && badge(t("door.is_open"), "warn"),
    door.lockdown && !door.in_lockdown && hasJoined(door) && badge(t("lockdown.unconfirmed"), "bad"),
    door.lockdown && door.state === "invited" && badge(t("lockdown"), "bad"),
    door.unconfirmed.length > 0 && badge(counted("door.unconfirmed", door.unconfirmed.length), "bad"),
    door.warnings.length > 0 && badge(counted("door.warnings", door.warnings.length), "warn"),
  ];
  return present(all).length > 0 && badges(all);
}

export const needsAttention = (door) => stateOf(door)[1] !== "good" || Boolean(marks(door));

export function doorCard(door, hasDetails = !door.is_own) {
  const [symbol, usualTone, words] = stateOf(door);
  const tone = door.alarms.length ? "bad" : usualTone;
  const version = door.version && el("small", { class: "soft" }, `${t("version")} ${door.version}`);
  const details =
    hasDetails && button(icon("next"), () => go("other-door", { name: door.name }), { "aria-label": t("door.details", door) });
  const summary = el("div", {}, el("h2", {}, nameOf(door)), el("p", {}, words), version);
  const state = el("div", { class: "state" }, el("span", { class: `symbol ${tone}` }, icon(symbol)), summary, details);
  return el("section", { class: "card door", "aria-label": nameOf(door) }, state, marks(door), controls(door));
}
