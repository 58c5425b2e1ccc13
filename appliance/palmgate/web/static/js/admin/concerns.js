// Everything that needs an admin, most urgent first. Each leads to the place that puts it right.

import { isKiosk, tell } from "../dialogs.js";
import { el } from "../dom.js";
import { sentence, t, translated } from "../text.js";
import { hasJoined } from "./doors/door-states.js";
import { counted, leadingNotice, someNames } from "./parts/cards.js";
import { go } from "./places.js";
import { doorsTitle, hasManyDoors } from "./rights.js";

// By the part that a warning names: the page for it, whose name is also the key of its title.
const PLACES = {
  backup: "data",
  clock: "settings",
  limits: "settings",
  pins: "people",
  admins: "people",
  hands: "people",
  damage: "people",
  cards: "people",
  "odd cards": "people",
  panel: "door",
  doors: "door",
  passback: "door",
  clashes: "clashes",
  threshold: "matching",
  scores: "matching",
  check: "matching",
  ...(isKiosk && { rig: "rig", view: "rig", liveness: "rig" }),
};
// No page can mend these, so the admin is told what to do.
const ADVISED = [
  "arriving",
  "camera",
  "daemon",
  "disk",
  "door",
  "hub",
  "lens",
  "liveness",
  "memory",
  "mqtt",
  "offline",
  "pegs",
  "reader",
  "rig",
  "update",
  "version",
  "view",
];

const goTo = (place) => t("go_to", { page: place === "door" ? doorsTitle() : t(place) });

function warning({ part, message }) {
  const [title, words] = [sentence(translated("part", part)), sentence(message)];
  const advise = () => tell(title, [el("p", {}, words), el("p", {}, t(`advice.${ADVISED.includes(part) ? part : "other"}`))]);
  const place = PLACES[part];
  return { text: `${title}: ${words}`, where: place ? goTo(place) : t("advice"), action: place ? () => go(place) : advise };
}

// A duress alarm must not show itself to whoever stands beside the admin, so stored alarms are only counted.
export function emergencies({ status, doors }) {
  const at = (door, words) => (hasManyDoors() ? `${door.name}: ${words}` : words);
  const lockdowns = (those, words) => (those.length ? [at({ name: someNames(those.map((door) => door.name)) }, words)] : []);
  const texts = [
    ...doors.flatMap((door) => door.alarms.map((alarm) => at(door, translated("alarm", alarm)))),
    ...lockdowns(
      doors.filter((door) => door.in_lockdown),
      t("lockdown.now"),
    ),
    ...lockdowns(
      doors.filter((door) => door.lockdown && !door.in_lockdown && hasJoined(door)),
      t("lockdown.unconfirmed"),
    ),
    status.alarms.length > 0 && counted("alarms.open", status.alarms.length),
  ];
  return texts.filter(Boolean).map((text) => ({ text, tone: "bad", where: goTo("door"), action: () => go("door") }));
}

function warningsOfDoor({ name, warnings, unconfirmed }) {
  const texts = [...(unconfirmed.length ? [counted("door.unconfirmed", unconfirmed.length)] : []), ...warnings];
  return texts.map((text) => ({
    text: `${name}: ${sentence(text)}`,
    where: t("go_to", { page: name }),
    action: () => go("other-door", { name }),
  }));
}

export const warnings = ({ notices, doors }) => [...notices.map(warning), ...doors.flatMap(warningsOfDoor)];
export const concernNotice = ({ text, where, action, tone }) => leadingNotice(text, where, action, tone);
