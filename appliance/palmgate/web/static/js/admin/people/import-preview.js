// What an import would change. The daemon puts first whatever widens someone's access.

import { el, notice, row } from "../../dom.js";
import { sentence, t } from "../../text.js";
import { showMoment } from "../../times.js";
import { badge, badges, card, counted, number, remark, someNames } from "../parts/cards.js";
import { listing } from "../parts/table.js";

const LISTED = 200;

function shown(field, value) {
  if (field === "suspended") return t(value ? "yes" : "no");
  if (field === "groups") return value?.join(", ") || t("no_group");
  if (field.startsWith("valid_")) return value ? showMoment(value) : t("no_limit");
  return value || "–";
}

function fieldChange(kind, { field, old, new: next }) {
  return el(
    "span",
    { class: "line" },
    `${t(`import.field.${field}`)}: `,
    kind !== "add" && `${shown(field, old)} → `,
    shown(field, next),
  );
}

const fieldChanges = ({ kind, fields }) =>
  fields.filter(({ field }) => kind !== "add" || field !== "name").map((field) => fieldChange(kind, field));
const kindOf = ({ kind, widens }) =>
  badges(
    badge(t(`import.kind.${kind}`), kind === "suspend" ? "bad" : ""),
    widens && kind !== "add" && badge(t("import.widens"), "warn"),
  );

const firstOf = (all, most) => all.length > most && remark(t("first_of", { shown: number(most), total: number(all.length) }));

// `needs` is "yes" or "give_back".
export const heldFor = (needs, held) => held.filter((each) => each.needs === needs);

export function heldRows(held, most = LISTED) {
  return [held.slice(0, most).map(({ id, name, why }) => row(`${name} (${id})`, "", null, sentence(why))), firstOf(held, most)];
}

export function withoutGroup({ without_group: ids, changes }) {
  const names = new Map(changes.map(({ id, name }) => [id, `${name} (${id})`]));
  const whom = someNames(ids.map((id) => names.get(id) ?? id));
  return ids.length > 0 && notice(counted("import.without_group", ids.length, { names: whom }));
}

// The counts, and then each change.
export function preview(result) {
  const tally = (label, names) => names.length > 0 && row(label, number(names.length), null, someNames(names));
  const summary = card(t("import.preview"), [
    result.sweeping_message && notice(`${t("import.sweeping")}: ${result.sweeping_message}`, "bad"),
    withoutGroup(result),
    ["add", "update", "suspend", "adopt"].map((kind) =>
      tally(
        t(`import.kind.${kind}`),
        result.changes.filter((change) => change.kind === kind).map((change) => change.name),
      ),
    ),
    row(t("import.unchanged"), number(result.unchanged)),
    tally(
      t("import.left_alone"),
      result.left_alone.map((each) => each.name),
    ),
    tally(t("import.spared"), result.spared),
    tally(t("import.groups"), result.new_groups),
  ]);
  const details = listing(result.changes.slice(0, LISTED), {
    title: t("import.changes"),
    columns: [
      { label: t("name"), cell: (change) => change.name },
      { label: t("id"), cell: (change) => change.id },
      { label: t("import.change"), cell: kindOf },
      { label: t("details"), cell: fieldChanges },
    ],
    asRow: (change) => row(`${change.name} (${change.id})`, kindOf(change), null, fieldChanges(change)),
    below: firstOf(result.changes, LISTED),
  });
  return [summary, result.changes.length > 0 && details];
}
