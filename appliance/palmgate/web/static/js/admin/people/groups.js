// All groups, the default one, and the site's holidays.

import { admin } from "../../api.js";
import { ask, busy, choose, confirmingIfAsked, insist } from "../../dialogs.js";
import { button, el, row } from "../../dom.js";
import { askForm } from "../../form.js";
import { t } from "../../text.js";
import { showDay } from "../../times.js";
import { badge, badges, card, columns, counted, remark } from "../parts/cards.js";
import { changing, go } from "../places.js";
import { asOptions, describeGrants, EVERY_DOOR } from "../rights.js";
import { primary } from "../shell.js";
import { chooseOtherGroup } from "./many.js";

async function addGroup() {
  let added;
  async function submit(name) {
    added = await admin("PUT", "groups", { query: { name }, body: { doors: { [EVERY_DOOR]: [] }, expected: null } }).catch(
      (error) => {
        throw error.code === "stale" ? new Error(t("group.taken")) : error;
      },
    );
  }
  await ask(t("name"), { kind: "name", required: true, submit });
  if (added) await go("group", { name: added.name });
}

async function chooseDefault(groups, current) {
  const options = [...asOptions(groups), ["", t("none"), t("group.default.none")]];
  const name = await choose(t("group.default"), options, t("group.default.note"), current);
  if (name !== null && name !== current) await admin("PUT", "groups/default", { body: { name: name || null } });
}

async function moveMembers(groups) {
  const from = await choose(t("move.from"), asOptions(groups.filter((group) => group.members)));
  const to = from && (await chooseOtherGroup(from, asOptions(groups)));
  if (!to) return;
  const [before, after] = [from, to].map((name) => groups.find((group) => group.name === name));
  const change = [
    el("p", {}, counted("move.all.note", before.members)),
    row(t("before"), describeGrants(before.doors)),
    row(t("after"), describeGrants(after.doors)),
  ];
  await insist(t("move.named", { from, to }), change, t("move"), "primary");
  await busy(t("move.all"), admin("POST", "groups/move", { query: { name: from, to } }));
}

function changeHolidays(method, query) {
  return confirmingIfAsked(t("holiday"), t("change_anyway"), (confirm) => admin(method, "holidays", { query: { ...query, confirm } }));
}

function addHoliday() {
  const fields = [
    { name: "day", label: t("date"), kind: "date", required: true },
    { name: "name", label: t("name"), kind: "name" },
  ];
  return askForm(t("holiday.add"), fields, { hint: t("holidays.note"), submit: (query) => changeHolidays("PUT", query) });
}

async function removeHoliday({ day, name }) {
  await insist(name || t("holiday"), t("holiday.remove.note", { day: showDay(day) }), t("remove"));
  await changeHolidays("DELETE", { day });
}

function groupRow({ name, members, doors, is_default }) {
  const marks = badges(is_default && badge(t("group.default.mark"), "good"), counted("people.count", members));
  return row(name, marks, () => go("group", { name }), describeGrants(doors));
}

function groupCards(groups) {
  const usual = groups.find((group) => group.is_default)?.name ?? "";
  const canMove = groups.length > 1 && groups.some((group) => group.members);
  return [
    card(
      t("person.groups"),
      [remark(t(groups.length ? "person.groups.note" : "groups.none")), groups.map(groupRow)],
      primary(t("group.add"), addGroup),
    ),
    card(t("members"), [
      row(t("group.default"), usual || t("none"), changing(() => chooseDefault(groups, usual)), t("group.default.note")),
      canMove && row(t("move.all"), "", changing(() => moveMembers(groups))),
    ]),
  ];
}

export const groupsPage = {
  load: () => Promise.all([admin("GET", "groups"), admin("GET", "holidays")]),
  view: ([groups, holidays]) => ({
    title: t("groups"),
    body: columns(
      groupCards(groups),
      card(
        t("holidays"),
        [
          remark(t("holidays.note")),
          holidays.map((holiday) =>
            row(
              showDay(holiday.day),
              holiday.name,
              changing(() => removeHoliday(holiday)),
            ),
          ),
        ],
        button(t("holiday.add"), changing(addHoliday)),
      ),
    ),
  }),
};
