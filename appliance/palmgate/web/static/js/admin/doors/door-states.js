// How the site and its doors stand, and the orders that a door takes.

import { admin } from "../../api.js";
import { site } from "../../site.js";
import { local } from "../../times.js";

// `lockdown` says that one is ordered, and `in_lockdown` that the door has confirmed it.
function ownDoor({ status, door, has_panel, is_trial }) {
  const { lockdown, held_until, open_hours } = status;
  const asOnAHub = {
    name: status.door,
    state: "online",
    lockdown,
    in_lockdown: lockdown,
    held_until,
    warnings: [],
    unconfirmed: [],
  };
  return { ...door, ...asOnAHub, is_own: true, open_hours, has_panel, is_trial };
}

export async function otherDoors() {
  const doors = site.is_hub ? await admin("GET", "doors") : [];
  return doors.map((door) => ({ ...door, last_contact: door.last_contact && local(door.last_contact) }));
}

// Without what changes all the time, such as the seconds, so that a live page is seldom drawn anew.
export async function loadStanding() {
  const [health, others] = await Promise.all([admin("GET", "health"), otherDoors()]);
  return {
    status: { ...health.status, time: local(health.status.time) },
    notices: health.notices,
    version: health.version,
    free_gb: Math.round(health.free_bytes / 1e8) / 10,
    doors: [...(health.door ? [ownDoor(health)] : []), ...others],
  };
}

export async function doorNames() {
  return [...(site.has_door ? [site.door] : []), ...(await otherDoors()).map((door) => door.name)];
}

export const hasJoined = (door) => door.state === "online" || door.state === "offline";
export const takesOrders = (door) => door.state === "online" && !door.lockdown && !door.has_panel && !door.is_trial;

// `door` is a name, or EVERY_DOOR.
export const unlock = (door, until) => admin("POST", "unlock", { query: { door }, body: { until } });
export const lock = (door) => admin("POST", "lock", { query: { door }, body: {} });
export const setLockdown = (door, on) => admin("PUT", "lockdown", { query: { door }, body: { on } });
