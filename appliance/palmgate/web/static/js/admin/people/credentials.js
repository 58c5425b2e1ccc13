// What someone enters with: hands, a PIN and cards.

import { admin, pause } from "../../api.js";
import { ask, askTwice, busy, choose, insist, isKiosk } from "../../dialogs.js";
import { el, row } from "../../dom.js";
import { askForm } from "../../form.js";
import { cancelButton, open } from "../../input/frame.js";
import { t } from "../../text.js";
import { showDay, siteToday } from "../../times.js";
import { FOR_GOOD } from "../rights.js";
import { me } from "../shell.js";

const CARD_ASK_MS = 300;
const CARD_WAIT_MS = 30_000; // cards open no door meanwhile

const savePin = (id, pin, duress = false) => admin("PUT", "person/pin", { query: { id }, body: { pin, duress } });
export const mayEnterWithoutHand = (person) => person.no_hand_until >= siteToday();

export function showNoHand(person) {
  if (!mayEnterWithoutHand(person)) return t("no");
  return person.no_hand_until === FOR_GOOD ? t("for_good") : t("until", { time: showDay(person.no_hand_until) });
}

export function askPin(title, hint, save) {
  function submit(pin) {
    if (!/^\d{4,12}$/.test(pin)) throw new Error(t("pin.note"));
  }
  return askTwice(title, { kind: "pin", hint, submit, save });
}

export function pinField(label, none = t("not_set")) {
  return { name: "pin", label, none, kind: "pin", question: () => askPin(t("pin"), t("pin.note")) };
}

export async function changePin(person, duress) {
  const [title, isSet] = duress ? [t("duress"), person.has_duress_pin] : [t("pin"), person.has_pin];
  const wanted = isSet
    ? await choose(title, [
        ["change", t("change")],
        ["remove", t("remove")],
      ])
    : "change";
  if (wanted === "change") await askPin(title, t(duress ? "duress.note" : "pin.note"), (pin) => savePin(person.id, pin, duress));
  if (wanted !== "remove") return;
  await insist(title, t(duress ? "duress.remove.note" : "pin.remove.note", person), t("remove"));
  await savePin(person.id, null, duress);
}

// Resolves to the card that is held to the reader, to "" if it is to be typed, or to null.
async function catchCard() {
  const listen = () => admin("POST", "card");
  if ((await listen().catch(() => false)) === false) return ""; // there is no reader
  let answer,
    isOpen = true;
  const dialog = open(t("card"), (close) => {
    answer = close;
    return { actions: cancelButton(close), body: [el("p", {}, t("card.present")), row(t("card.type"), "", () => close(""))] };
  }).finally(() => (isOpen = false));
  for (let waited = 0; isOpen; waited += CARD_ASK_MS) {
    const card = waited < CARD_WAIT_MS ? await listen().catch(() => "") : "";
    if (card !== null) answer(card);
    await pause(isOpen ? CARD_ASK_MS : 0);
  }
  return dialog;
}

// Resolves to the card, to "" for none, or to null.
export async function askCard(value, submit) {
  const caught = await catchCard();
  if (caught) await submit?.(caught);
  return caught === "" ? ask(t("card"), { kind: "card", hint: t("card.note"), value, submit }) : caught;
}

export const cardField = (none, label = t("card")) => ({ name: "card", label, none, question: askCard });

// The permission and something to enter with, together: either alone opens nothing.
export async function setEntryWithoutHand(person) {
  const save = (body) => admin("PATCH", "person", { query: { id: person.id }, body });
  const isAllowed = mayEnterWithoutHand(person);
  const wanted = isAllowed
    ? await choose(t("no_hand"), [
        ["change", t("change")],
        ["end", t("no_hand.end")],
      ])
    : "change";
  if (wanted === "end") {
    await insist(t("no_hand"), t(person.hands.length ? "no_hand.end.note" : "no_hand.end.no_hands", person), t("no_hand.end"));
    await save({ no_hand_until: null });
  }
  if (wanted !== "change") return;
  const until = isAllowed && person.no_hand_until !== FOR_GOOD ? person.no_hand_until : "";
  const fields = [
    pinField(t("pin"), t(person.has_pin ? "is_set" : "not_set")),
    cardField(person.cards.join(", ") || t("none"), t(person.card ? "card.add" : "card")),
    { name: "no_hand_until", label: t("no_hand.until"), kind: "date", clearable: true, none: t("for_good") },
  ];
  async function submit({ pin, card, no_hand_until }) {
    const refuse = (field, words) => Object.assign(new Error(words), { field });
    if (!(pin || person.has_pin || card || person.card)) throw refuse("pin", t("no_hand.needs"));
    if (no_hand_until && no_hand_until < siteToday()) throw refuse("no_hand_until", t("no_hand.past"));
    await save({ no_hand_until: no_hand_until || FOR_GOOD, ...(pin && { pin }), ...(card && { add_cards: [card] }) });
  }
  await askForm(t("no_hand"), fields, { values: { no_hand_until: until }, hint: t("no_hand.note"), submit });
}

// Resolves to true if a hand is to be enrolled.
export async function manageHands(person) {
  if (!person.hands.length) return true;
  const query = { id: person.id };
  const wanted = await choose(
    t("hands"),
    [
      isKiosk && ["enroll", t("hands.enroll"), t("hands.note")],
      ...person.hands.map((side) => [side, t(`hands.erase.${side}`)]),
      person.hands.length > 1 && ["both", t("hands.erase.both"), t("hands.erase.both.note")],
      me.role === "admin" && ["undo", t("adapted.undo"), t("adapted.undo.note")],
    ].filter(Boolean),
  );
  if (wanted === "undo") {
    await insist(t("adapted.undo"), t("adapted.undo.note"), t("adapted.undo"));
    await admin("DELETE", "adaptation", { query });
  } else if (wanted && wanted !== "enroll") {
    await insist(t(`hands.erase.${wanted}`), t("hands.erase.note", person), t("erase"));
    await busy(t("hands"), admin("DELETE", "person/hands", { query: { ...query, side: wanted === "both" ? null : wanted } }));
  }
  return wanted === "enroll";
}
