// One group: the doors that it grants, with their hours, and its members.

import { admin } from "../../api.js";
import { ask, choose, chooseMany, confirmingIfAsked, insist } from "../../dialogs.js";
import { button, el, notice, row } from "../../dom.js";
import { t } from "../../text.js";
import { doorNames } from "../doors/door-states.js";
import { drafts } from "../drafts.js";
import { hoursRows } from "../hours.js";
import { card, counted, danger, someNames } from "../parts/cards.js";
import { changing, goBack, refresh } from "../places.js";
import { describeGrants, doorName, EVERY_DOOR, hasManyDoors } from "../rights.js";
import { primary } from "../shell.js";
import { editMany } from "./many.js";
import { findPeople, peopleList } from "./people-list.js";

const OFFERED_PEOPLE = 50;

async function load(query) {
  const [groups, members, doors] = await Promise.all([
    admin("GET", "groups"),
    findPeople({ group: query.name }, query),
    doorNames(),
  ]);
  const group = groups.find(({ name }) => name === query.name);
  if (!group) throw new Error(t("group.gone", query));
  return { group, members, doors };
}

// The daemon refuses the change unless the group is still as this page shows it.
async function save(group, change) {
  const body = { ...change, expected: group.doors };
  const send = (confirm) => admin("PUT", "groups", { query: { name: group.name, confirm }, body });
  try {
    await confirmingIfAsked(t("group.change", group), t("change_anyway"), send);
  } catch (error) {
    if (error.code === "stale") await refresh();
    throw error;
  }
}

async function grant({ group, members }, doors) {
  if (members.total > 0) {
    const names = someNames(
      members.people.map((person) => person.name),
      members.total,
    );
    const change = [
      el("p", {}, counted("many.affects", members.total, { names })),
      row(t("before"), describeGrants(group.doors)),
      row(t("after"), describeGrants(doors)),
    ];
    await insist(t("group.change", group), change, t("change"), "primary");
  }
  await save(group, { doors });
}

function doorCard(loaded, door, hours) {
  const { doors } = loaded.group;
  const others = Object.fromEntries(Object.entries(doors).filter(([name]) => name !== door));
  const rows = hoursRows(hours, (changed) => grant(loaded, { ...doors, [door]: changed }), refresh, t("group.any_time"), door);
  return card(
    doorName(door),
    rows,
    danger(
      t("group.door.remove"),
      changing(() => grant(loaded, others).then(() => drafts.delete(door))),
    ),
    "grant",
  );
}

async function addDoor(loaded, offered) {
  const options = offered.map((door) => [door, doorName(door), door === EVERY_DOOR && t("door.every.note")]);
  const door = offered.length === 1 ? offered[0] : await choose(t("group.door.add"), options);
  const [usualHours = []] = Object.values(loaded.group.doors); // no hours would mean any time
  if (door) await grant(loaded, { ...loaded.group.doors, [door]: usualHours });
}

async function setOffline(group) {
  const offline = await choose(
    t("group.offline"),
    [
      [false, t("no")],
      [true, t("yes")],
    ],
    t("group.offline.note"),
    group.offline,
  );
  if (offline !== null) await save(group, { offline });
}

async function addMembers(group) {
  let found;
  async function search(q) {
    const { people } = await admin("GET", "people", { query: { q, count: OFFERED_PEOPLE } });
    found = people.filter((person) => !person.groups.includes(group.name));
    if (!found.length) throw new Error(t("people.none"));
  }
  if ((await ask(t("search"), { hint: t("group.members.search"), submit: search })) === null) return;
  const chosen = await chooseMany(
    t("group.members.add"),
    found.map((person) => [person, person.name, person.id]),
  );
  if (chosen?.length) await editMany(t("group.members.add"), chosen, { add_groups: [group.name] });
}

async function remove(group) {
  const effect = [el("p", {}, t("group.remove.note", group)), group.is_default && notice(t("group.remove.default"))];
  if (!group.members) await insist(t("group.remove"), effect, t("remove"));
  await admin("DELETE", "groups", { query: { name: group.name } }); // refused, with the reason, while it has members
  drafts.clear();
  await goBack();
}

function view(loaded) {
  const { group, members, doors } = loaded;
  const granted = Object.entries(group.doors);
  const offered = (hasManyDoors() ? [EVERY_DOOR, ...doors] : granted.length ? [] : [EVERY_DOOR]).filter(
    (door) => !(door in group.doors),
  );
  return {
    title: group.name,
    actions: [
      offered.length > 0 &&
        button(
          t("group.door.add"),
          changing(() => addDoor(loaded, offered)),
        ),
      danger(t("group.remove"), () => remove(group)),
    ],
    body: [
      granted.length ? granted.map(([door, hours]) => doorCard(loaded, door, hours)) : notice(t("group.no_doors.note")),
      hasManyDoors() &&
        row(
          t("group.offline"),
          t(group.offline ? "yes" : "no"),
          changing(() => setOffline(group)),
        ),
      peopleList(members, {
        title: t("members"),
        actions: primary(
          t("group.members.add"),
          changing(() => addMembers(group)),
        ),
        empty: t("members.none"),
      }),
    ],
  };
}

export const groupPage = { parent: "groups", load, view };
