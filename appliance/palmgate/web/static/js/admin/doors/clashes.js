// People about whom the hub and a door that joined disagree. Nothing is merged unasked.

import { admin } from "../../api.js";
import { ask, busy, insist } from "../../dialogs.js";
import { button, row } from "../../dom.js";
import { sentence, t } from "../../text.js";
import { inBatches } from "../parts/batches.js";
import { buttons, card, danger, number, remark, someNames } from "../parts/cards.js";
import { offsetPager } from "../parts/table.js";
import { changing, go } from "../places.js";
import { EVERY_DOOR } from "../rights.js";

const PAGE_LENGTH = 20;
const STILL_LET_IN = ["id", "card"];

const send = ({ id }, how, new_id) => admin("POST", "clashes", { query: { id }, body: { how, new_id } });
const settle = (...how) => busy(t("clashes"), send(...how));

function keep(clash) {
  const submit = (id) => settle(clash, "keep", id === clash.id ? null : id);
  return ask(t("id"), { kind: "id", value: clash.id, required: true, hint: t("clash.keep.note", clash), submit });
}

async function admit(clash) {
  await insist(t("clash.admit"), t("clash.admit.note", clash), t("clash.admit"));
  await settle(clash, "keep");
}

async function merge(clash) {
  await insist(t("clash.merge"), t("clash.merge.note", clash), t("clash.merge"));
  await settle(clash, "merge");
}

async function remove(clash) {
  await insist(t("remove.who", clash), t("remove.note"), t("remove"));
  await settle(clash, "remove");
}

// One person may clash in several ways, and is settled at once. A merge follows the hand, if that is one of them.
function clashCard(clashes) {
  const withOther = clashes.filter((each) => each.other_id);
  const clash = withOther.find((each) => each.kind === "hand") ?? withOther[0] ?? clashes[0];
  const personRow = (id, name, note) => row(`${name} (${id})`, "", () => go("person", { id }), note);
  // Someone whom one side had shut out may be the hub's own, and may have no double.
  const isWithdrawn = clashes.every((each) => each.kind === "withdrawn");
  const origin = clash.door === EVERY_DOOR ? "clash.with_several" : isWithdrawn ? "clash.with" : "clash.from";
  return card(clash.name, [
    personRow(clash.id, clash.name, t(origin, clash)),
    clashes.map((each) =>
      each.other_id ? personRow(each.other_id, each.other_name, sentence(each.words)) : row(sentence(each.words)),
    ),
    clashes.some((each) => !STILL_LET_IN.includes(each.kind)) && remark(t("clash.refused", clash)),
    buttons(
      button(
        t(isWithdrawn ? "clash.admit" : "clash.keep"),
        changing(() => (isWithdrawn ? admit : keep)(clash)),
      ),
      clash.other_id &&
        button(
          t("clash.merge"),
          changing(() => merge(clash)),
        ),
      danger(
        t("remove"),
        changing(() => remove(clash)),
      ),
    ),
  ]);
}

// Someone who was enrolled at both kiosks: their hand, their ID and any other clash point to one person.
function isEnrolledTwice(clashes) {
  const kinds = clashes.map((each) => each.kind);
  return kinds.includes("hand") && kinds.includes("id") && clashes.every((each) => each.other_id === clashes[0].other_id);
}

async function mergeAll(clashes) {
  const names = someNames(clashes.map((each) => each.other_name));
  await insist(t("clash.merge"), t("clash.merge_all.note", { names }), t("clash.merge"));
  await inBatches(t("clash.merge"), clashes.length, 1, (place) => send(clashes[place], "merge"));
}

function view(clashes, { offset = 0 }) {
  const byPerson = [...Map.groupBy(clashes, (clash) => clash.id).values()];
  const cards = byPerson.slice(offset, Number(offset) + PAGE_LENGTH).map(clashCard);
  const twice = byPerson.filter(isEnrolledTwice).map(([first]) => first);
  return {
    title: t("clashes"),
    toolbar: twice.length > 1 && buttons(button(t("clash.merge_all", { number: number(twice.length) }), changing(() => mergeAll(twice)))),
    body: [remark(t(clashes.length ? "clashes.note" : "clashes.none")), cards, offsetPager(byPerson.length, PAGE_LENGTH)],
  };
}

export const clashesPage = { parent: "health", load: () => admin("GET", "clashes"), view };
