// What a person holds, a row for each thing, with who gave it: memberships and cards.

import { insist } from "../../dialogs.js";
import { row } from "../../dom.js";
import { askForm } from "../../form.js";
import { t } from "../../text.js";
import { showMoment } from "../../times.js";
import { actor } from "../log-entries.js";
import { badge, number } from "../parts/cards.js";
import { changing } from "../places.js";
import { chooseGroups, isCurrent, ownDoors, showGroups } from "../rights.js";
import { askCard } from "./credentials.js";

const LIST = "list:";

function giver({ given_by }) {
  if (given_by === "default" || given_by === "admin") return t(`giver.${given_by}`);
  if (given_by.startsWith(LIST)) return t("giver.list", { source: given_by.slice(LIST.length) });
  return t("giver", { who: actor({ actor: given_by }) });
}

function period(membership) {
  const { valid_from: from, valid_until: until } = membership;
  const limits = [from && t("since", { time: showMoment(from) }), until && t("until", { time: showMoment(until) })];
  const text = limits.filter(Boolean).join(" · ") || t("membership.undated");
  return isCurrent(membership) ? text : badge(text, "bad");
}

// Only the difference is sent, so that a group which another admin has just added or taken away stays so.
function changeGroups(person, save) {
  return chooseGroups(person.groups, t("person.groups.note"), async (chosen) => {
    if (person.groups.length && !chosen.length)
      await insist(t("person.groups"), t("group.last", { names: person.name }), t("save"));
    const missingFrom = (names) => (name) => !names.includes(name);
    await save({ add_groups: chosen.filter(missingFrom(person.groups)), remove_groups: person.groups.filter(missingFrom(chosen)) });
  });
}

function changeDates(membership, save) {
  const names = ["valid_from", "valid_until"];
  const fields = names.map((name) => ({ name, label: t(name), kind: "moment", clearable: true, none: t("no_limit") }));
  const values = Object.fromEntries(names.map((name) => [name, membership[name]?.slice(0, 16) ?? ""]));
  async function submit(chosen) {
    if (names.every((name) => chosen[name] === values[name])) return;
    await save({ add_groups: [membership.group], groups_from: chosen.valid_from || null, groups_until: chosen.valid_until || null });
  }
  return askForm(t("membership", membership), fields, { values, hint: t("membership.note"), submit });
}

// `save` sends details, and is left out for someone who may only look.
export function membershipRows(person, save) {
  function membershipRow(membership) {
    const mayDate = save && !membership.doors.length; // which would lift the limit to those doors
    return row(membership.group, period(membership), mayDate && changing(() => changeDates(membership, save)), giver(membership));
  }
  const groups = person.memberships.length && !person.groups.length ? t("none") : showGroups(person.groups);
  return [
    row(t("person.groups"), groups, save && changing(() => changeGroups(person, save))),
    person.memberships.filter((each) => each.group).map(membershipRow),
  ];
}

export function passRows(person) {
  const { uses, used, is_visitor } = person;
  const doors = ownDoors(person).join(", ") || (person.groups.length && t("pass.doors.of_groups"));
  return [
    is_visitor && row(t("doors"), doors || t("none")),
    is_visitor && row(t("pass.uses"), uses ? t("pass.used", { used: number(used), uses: number(uses) }) : t("no_limit")),
  ];
}

export function cardRows(person, save) {
  const add = () => askCard("", (card) => card && save({ add_cards: [card] }));
  async function remove(card) {
    await insist(t("card.remove"), t("card.remove.note", { card, name: person.name }), t("remove"));
    await save({ remove_cards: [card] });
  }
  const cardRow = (each) => row(t("card"), each.card, save && changing(() => remove(each.card)), giver(each));
  return [person.credentials.filter((each) => each.card).map(cardRow), save && row(t("card.add"), "", changing(add))];
}
