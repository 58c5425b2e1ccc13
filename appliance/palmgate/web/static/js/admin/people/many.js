// Changes to many people at once. Each says first whom it affects, and is made to all of them or to none.

import { admin } from "../../api.js";
import { ask, busy, choose, insist } from "../../dialogs.js";
import { button, el, notice } from "../../dom.js";
import { t } from "../../text.js";
import { showMoment } from "../../times.js";
import { counted, danger, someNames } from "../parts/cards.js";
import { changing } from "../places.js";
import { groupOptions } from "../rights.js";

const names = (people) => someNames(people.map((person) => person.name));
const ids = (people) => people.map((person) => person.id);

export const editMany = (title, people, details) => busy(title, admin("PATCH", "people", { body: { ids: ids(people), details } }));

export function chooseOtherGroup(from, all) {
  const options = all.filter(([name]) => name !== from);
  return choose(t("move.to"), options, !options.length && t("nothing"));
}

// `selected` maps IDs to people. It is emptied by a change, and stays as it is after a refusal.
export function changesToMany(selected) {
  const everyone = () => [...selected.values()];
  const membersOf = (group) => everyone().filter((person) => person.groups.includes(group));

  function askFirst(title, tone, more, people = everyone()) {
    const whom = counted("many.affects", people.length, { names: names(people) });
    return insist(title, [el("p", {}, whom), more], title, tone);
  }

  async function edit(title, details, tone, more, people = everyone()) {
    await askFirst(title, tone, more, people);
    await editMany(title, people, details);
    selected.clear();
  }

  async function addToGroup() {
    const options = await groupOptions();
    const group = await choose(t("many.add_group"), options, !options.length && t("groups.none"));
    if (group) await edit(t("many.add_group.named", { group }), { add_groups: [group] }, "primary");
  }

  async function chooseTheirGroup(title) {
    const options = (await groupOptions()).filter(([name]) => membersOf(name).length);
    return choose(title, options, !options.length && t("nothing"));
  }

  async function takeFromGroup() {
    const group = await chooseTheirGroup(t("many.remove_group"));
    if (!group) return;
    const shutOut = membersOf(group).filter(({ memberships }) => memberships.every((each) => each.group === group));
    const warning = shutOut.length > 0 && notice(t("group.last", { names: names(shutOut) }));
    await edit(t("many.remove_group.named", { group }), { remove_groups: [group] }, "danger", warning);
  }

  // Whoever is ticked but not in the old group stays out of the new one.
  async function move() {
    const from = await chooseTheirGroup(t("move.from"));
    const to = from && (await chooseOtherGroup(from, await groupOptions()));
    if (!to) return;
    await edit(t("move.named", { from, to }), { move_groups: { [from]: to } }, "primary", undefined, membersOf(from));
  }

  async function setEnd() {
    const end = await ask(t("valid_until"), { kind: "moment", clearable: !everyone().some((person) => person.is_visitor) });
    if (end === null) return;
    await edit(
      t("many.valid_until"),
      { valid_until: end || null },
      "primary",
      el("p", {}, `${t("valid_until")}: ${end ? showMoment(end) : t("no_limit")}`),
    );
  }

  async function remove() {
    await askFirst(t("remove"), "danger", notice(t("remove.note"), "bad"));
    await busy(t("remove"), admin("DELETE", "people", { body: { ids: ids(everyone()) } }));
    selected.clear();
  }

  return [
    button(t("many.add_group"), changing(addToGroup)),
    button(t("many.remove_group"), changing(takeFromGroup)),
    button(t("many.move"), changing(move)),
    button(t("many.valid_until"), changing(setEnd)),
    button(
      t("resume"),
      changing(() => edit(t("resume"), { suspended: false }, "primary")),
    ),
    danger(
      t("suspend"),
      changing(() => edit(t("suspend"), { suspended: true }, "danger")),
    ),
    danger(t("remove"), changing(remove)),
  ];
}
