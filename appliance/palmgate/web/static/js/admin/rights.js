// What people and groups may do, in words, and the questions that change it.

import { admin } from "../api.js";
import { chooseMany } from "../dialogs.js";
import { site } from "../site.js";
import { t } from "../text.js";
import { siteNow } from "../times.js";
import { describeHours } from "./hours.js";
import { badge } from "./parts/cards.js";

export const EVERY_DOOR = "*";
export const FOR_GOOD = "9999-12-31";
const STATE_TONES = { active: "good", not_yet_valid: "warn" };

export const hasManyDoors = () => site.is_hub || site.has_hub;
export const doorsTitle = () => t(site.is_hub ? "doors" : "door");
export const doorName = (door) => (door === EVERY_DOOR ? t(hasManyDoors() ? "door.every" : "door.this") : door);
export const showGroups = (names) => names.join(", ") || t("no_group");

// A last day counts whole.
export function isCurrent({ valid_from, valid_until }) {
  const end = valid_until && `${valid_until}T24:00`.slice(0, 16);
  return (!valid_from || valid_from.slice(0, 16) <= siteNow()) && (!end || siteNow() < end);
}

// The daemon's `state` goes by suspensions and dates. Someone who is active may still have no way in.
export function standing({ state, memberships, uses, used }) {
  if (state !== "active") return state;
  if (uses && used >= uses) return "used_up";
  return memberships.some(isCurrent) ? state : memberships.length ? "no_current_group" : "no_group";
}

export const stateBadge = (person) => badge(t(`state.${standing(person)}`), STATE_TONES[standing(person)] ?? "bad");

// A pass may be for only some doors, with or without a group.
export const ownDoors = ({ memberships }) => [...new Set(memberships.flatMap((each) => each.doors))].map(doorName);

export function groupsAndDoors(person) {
  return person.memberships.length ? [...person.groups, ...ownDoors(person)] : [t("no_group")];
}

export function describeGrants(doors) {
  const grants = Object.entries(doors);
  const describe = ([door, hours]) =>
    (door === EVERY_DOOR && !hasManyDoors() ? "" : `${doorName(door)}: `) + describeHours(hours);
  return grants.map(describe).join(" · ") || t("group.no_doors");
}

export async function usesPassback() {
  const settings = await admin("GET", "settings");
  return Boolean(settings["passback.minutes"] || settings["passback.in_before_out"]);
}

export const asOptions = (groups) => groups.map(({ name, doors }) => [name, name, describeGrants(doors)]);
export const groupOptions = async () => asOptions(await admin("GET", "groups"));

// What someone gets who is added without a choice of group.
export async function describeDefault() {
  const group = (await admin("GET", "groups")).find((each) => each.is_default);
  return group ? t("group.default.named", group) : t("no_group");
}

// Resolves to the names, or null.
export async function chooseGroups(chosen, hint, submit) {
  return chooseMany(t("person.groups"), await groupOptions(), chosen, { hint, submit });
}

// `none` says what applies while no group is chosen.
export const groupsField = (none) => ({
  name: "groups",
  label: t("person.groups"),
  none,
  question: (chosen) => chooseGroups(chosen),
  show: showGroups,
});

// An empty list would ask for no group at all, where leaving it out asks for the default.
export const unlessEmpty = (list) => (list?.length ? list : undefined);
