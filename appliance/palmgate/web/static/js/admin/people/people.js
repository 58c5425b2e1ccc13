// Finding people, and adding someone.

import { admin } from "../../api.js";
import { isKiosk } from "../../dialogs.js";
import { button } from "../../dom.js";
import { askForm } from "../../form.js";
import { t } from "../../text.js";
import { filterBar } from "../parts/filters.js";
import { go } from "../places.js";
import { describeDefault, FOR_GOOD, groupsField, unlessEmpty } from "../rights.js";
import { me, primary } from "../shell.js";
import { pinField } from "./credentials.js";
import { findPeople, peopleList } from "./people-list.js";

const STATES = ["active", "suspended", "expired", "not_yet_valid"];

async function suggest(q) {
  return q ? (await admin("GET", "people", { query: { q, count: 3 } })).people.map((person) => person.name) : [];
}

async function add() {
  const fields = [
    { name: "id", label: t("id"), kind: "id", required: true },
    { name: "name", label: t("name"), kind: "name" },
    groupsField(await describeDefault()),
    pinField(t("people.add.pin")),
  ];
  let added;
  async function submit({ id, name, groups, pin }) {
    const body = { name: name || undefined, groups: unlessEmpty(groups), ...(pin && { pin, no_hand_until: FOR_GOOD }) };
    added = await admin("POST", "person", { query: { id }, body });
  }
  await askForm(t("people.add"), fields, { hint: t("people.add.note"), yes: t("add"), submit });
  if (added) await go("person", { id: added.id });
}

export const peoplePage = {
  load: (query) =>
    Promise.all([findPeople({ q: query.q, group: query.group, state: query.state }, query), admin("GET", "groups")]),
  view: ([found, groups]) => ({
    title: t("people"),
    actions: [!isKiosk && me.role === "admin" && button(t("import.title"), () => go("import")), primary(t("people.add"), add)],
    toolbar: filterBar([
      { name: "q", label: t("search"), suggest },
      groups.length > 0 && { name: "group", label: t("group"), options: groups.map(({ name }) => [name, name]) },
      { name: "state", label: t("state"), options: STATES.map((state) => [state, t(`state.${state}`)]) },
    ]),
    body: peopleList(found, { empty: t("people.none") }),
  }),
};
