// Visitors' passes: a name, a period, doors and uses, and then a PIN or a card.

import { admin } from "../../api.js";
import { chooseMany, tell } from "../../dialogs.js";
import { el, notice } from "../../dom.js";
import { askForm } from "../../form.js";
import { site } from "../../site.js";
import { t } from "../../text.js";
import { showMoment, siteToday } from "../../times.js";
import { otherDoors } from "../doors/door-states.js";
import { changing } from "../places.js";
import { describeDefault, doorName, EVERY_DOOR, groupsField, unlessEmpty } from "../rights.js";
import { me, primary } from "../shell.js";
import { cardField } from "./credentials.js";
import { passRows } from "./holdings.js";
import { findPeople, peopleList } from "./people-list.js";

// An enroller may not list the doors, and so is offered those that a group names.
async function chooseDoors(chosen) {
  const others =
    me.role === "admin"
      ? (await otherDoors()).filter((door) => door.state !== "revoked").map((door) => door.name)
      : (await admin("GET", "groups")).flatMap((group) => Object.keys(group.doors)).filter((door) => door !== EVERY_DOOR);
  const options = [...new Set([...(site.has_door ? [site.door] : []), ...others])].map((name) => [name, name]);
  return chooseMany(t("doors"), [...options, [EVERY_DOOR, t("door.every"), t("door.every.note")]], chosen);
}

async function issue() {
  const showUses = (uses) => (Number(uses) ? uses : t("no_limit"));
  const fields = [
    { name: "name", label: t("name"), kind: "name", required: true },
    { name: "valid_from", label: t("valid_from"), kind: "moment", clearable: true, none: t("now") },
    { name: "valid_until", label: t("valid_until"), kind: "moment", required: true },
    site.is_hub && { name: "doors", label: t("doors"), none: t("not_chosen"), question: chooseDoors, show: (doors) => doors.map(doorName).join(", ") },
    groupsField(t("not_chosen")),
    { name: "uses", label: t("pass.uses"), kind: "number", hint: t("pass.uses.note"), none: t("no_limit"), show: showUses },
    cardField(t("pass.no_card")),
  ];
  const hint = site.is_hub ? t("pass.note.hub", { otherwise: site.has_door ? site.door : await describeDefault() }) : t("pass.note");
  let issued;
  async function submit({ name, valid_from, valid_until, doors, groups, uses, card }) {
    const limits = { valid_from: valid_from || null, valid_until, uses: Number(uses) || null };
    const body = { name, ...limits, doors: unlessEmpty(doors), groups: unlessEmpty(groups), card: card || null };
    issued = await admin("POST", "passes", { body });
  }
  if (!(await askForm(t("pass.new"), fields, { values: { valid_until: siteToday() }, hint, yes: t("pass.issue"), submit }))) return;
  const { person, pin } = issued;
  await tell(t("pass.for", person), [
    notice(t("pass.valid", { time: showMoment(person.valid_until) }), "good"),
    pin && el("p", { class: "secret short" }, pin.replace(/\d{3}(?=\d\d)/g, "$& ")),
    el("p", {}, t(pin ? "pass.pin.note" : "pass.card.note")),
    passRows(person),
  ]);
}

export const passesPage = {
  load: (query) => findPeople({ visitors: true }, query.sort ? query : { ...query, sort: "valid_until", descending: true }),
  view: (found) => ({
    title: t("visitors"),
    actions: primary(t("pass.new"), changing(issue)),
    body: peopleList(found, { empty: t("visitors.none") }),
  }),
};
