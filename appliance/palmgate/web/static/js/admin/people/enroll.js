// Details, consent, placements, a test, the admin's password, and then the other hand or a PIN.
// From the consent on, the screen is in anyone's reach: each way out takes that password, or signs out.

import { admin, pause, session } from "../../api.js";
import { ask, choose, confirmingIfAsked, insist, tell } from "../../dialogs.js";
import { button, el, present } from "../../dom.js";
import { form } from "../../form.js";
import { coaching, kiosk, platformView } from "../../platform.js";
import { play } from "../../sounds.js";
import { sentence, t, translated } from "../../text.js";
import { describeDefault, groupOptions, showGroups } from "../rights.js";
import { handOver, takeBack } from "../session.js";
import { page, primary, signOut } from "../shell.js";
import { askPin } from "./credentials.js";

const WATCH_MS = 200;

const consentText = async () => (await admin("GET", "settings"))["privacy.consent_text"];

const askPassword = async (hint, submit) => (await ask(t("password"), { kind: "password", hint, submit })) !== null;

// The `subject` is who is enrolled, with the name and group that they are to be given, if any.
function start({ subject, agreed_to, guardian, side }, query) {
  return admin("POST", "enrollment", { query, body: { ...subject, agreed_to, side, guardian: guardian || undefined } });
}

async function find(id) {
  try {
    return await admin("GET", "person", { query: { id } });
  } catch (error) {
    if (error.status >= 400 && error.status < 500) return null;
    throw error;
  }
}

export async function enrollSomeoneNew(back, typed = {}) {
  const none = await describeDefault();
  const chooseGroup = async (current) => choose(t("group"), [["", none], ...(await groupOptions())], null, current ?? "");
  const fields = [
    { name: "id", label: t("id"), kind: "id", required: true },
    { name: "name", label: t("name"), kind: "name" },
    { name: "group", label: t("group"), none, question: chooseGroup },
  ];
  const { nodes, sending } = form(fields, typed);

  // Whatever is wrong with the details shows now, before the person has read and agreed.
  async function next() {
    const entered = { id: typed.id, is_new: true, name: typed.name?.trim() || undefined, group: typed.group || undefined };
    const known = await find(typed.id);
    const subject = known ? await agreeOnKnown(known, entered) : entered;
    const person = { subject, name: subject.name ?? known?.name ?? subject.id, guardian: known?.guardian, agreed_to: await consentText() };
    await confirmingIfAsked(t("enroll.unlisted"), t("enroll.anyway"), (confirm) => start(person, { confirm, dry_run: true }));
    await handOver(subject);
    askConsent(person, back, () => enrollSomeoneNew(back, typed));
  }
  page(t("enroll"), { back, body: nodes, footer: primary(t("next"), sending(next)) });
}

// Says what becomes of the form's name and group. Another name hints at a mistyped ID, so it renames nobody.
async function agreeOnKnown(known, { name, group }) {
  const isNameless = known.name === known.id && !known.hands.length;
  const isOtherName = name && name !== known.name;
  const isOtherGroup = group && !(known.groups.length === 1 && known.groups[0] === group);
  const notes = [
    t("enroll.known.note", known),
    isOtherName && (isNameless ? t("enroll.known.named", { name }) : t("enroll.known.name_stays", known)),
    isOtherGroup && t("enroll.known.group", { group, groups: showGroups(known.groups) }),
    !group && !known.memberships.length && t("state.no_group.note"),
  ];
  await insist(t("enroll.known"), notes.filter(Boolean).map((note) => el("p", {}, note)), t("enroll.known.yes"), "primary");
  return { id: known.id, is_new: false, name: isNameless ? name : undefined, group: isOtherGroup ? group : undefined };
}

export async function enrollHand({ id, name, guardian }, back) {
  const person = { subject: { id, is_new: false }, name, guardian, agreed_to: await consentText() };
  await handOver(person.subject);
  askConsent(person, back, back);
}

function askConsent(person, back, stepBack) {
  const { name, guardian, agreed_to } = person;
  async function nameGuardian() {
    const typed = await ask(t("consent.guardian"), { kind: "name", value: guardian, hint: t("consent.guardian.note") });
    if (typed !== null) askConsent({ ...person, guardian: typed.trim() }, back, stepBack);
  }
  page(t("consent"), {
    back: async () => (await askPassword(t("enroll.back.hint"), takeBack)) && stepBack(),
    actions: button(t("consent.guardian"), nameGuardian),
    body: [
      el("p", { class: "soft" }, t(guardian ? "consent.for_guardian" : "consent.for", { name, guardian })),
      el("p", { class: "quote" }, agreed_to),
    ],
    footer: [button(t("consent.no"), signOut), primary(t("consent.yes"), () => collect(person, back))],
  });
}

async function choosePin() {
  let needsPassword = false;
  const send = (pin, password) => admin("PUT", "enrollment/pin", { body: { pin, password } });
  function sendAsFirst(pin) {
    return send(pin).catch((error) => {
      needsPassword = error.code === "pin_needs_password";
      if (!needsPassword) throw error;
    });
  }
  const pin = await askPin(t("pin"), t("pin.note"), sendAsFirst);
  if (pin === null) return;
  if (needsPassword && !(await askPassword(t("enroll.pin.hint"), (password) => send(pin, password)))) return;
  await tell(t("pin"), t("enroll.pin.done"));
}

async function collect(person, back) {
  const { subject, name, side } = person;
  await start(person, { confirm: true });
  let takingBack, isElsewhere;
  const toAdmin = async () => (await askPassword(t("enroll.back.hint"), (password) => (takingBack = takeBack(password)))) && back();
  const [platform, words, buttons] = [platformView(), el("div", { role: "status" }), el("div", { class: "buttons" })];
  page(t("enroll.for", { name }), {
    actions: button(t("enroll.back"), toAdmin),
    body: el("div", { class: "stage" }, platform.frame, words),
    footer: buttons,
  });

  function save({ side, replaces }) {
    const hint = t(replaces ? "enroll.replace.hint" : "enroll.save.hint", { name, hand: translated("hand", side) });
    return askPassword(hint, async (password) => {
      const saved = await admin("POST", "enrollment/confirm", { body: { replace: replaces, password } });
      isElsewhere = !saved.is_known_here;
    });
  }

  function buttonsFor(view) {
    const { stage, wanted, struggling } = view;
    if (stage === "done") {
      const other = { ...person, subject: { id: subject.id, is_new: false }, side: view.side === "left" ? "right" : "left" };
      return [!side && button(t("enroll.other_hand"), () => collect(other, back)), button(t("set_pin"), choosePin), primary(t("finish"), signOut)];
    }
    return [
      (struggling || stage === "failed") && button(t("enroll.restart"), () => collect(person, back)),
      stage === "testing" && wanted < 5 && button(t("enroll.another"), () => admin("POST", "enrollment/another")),
      button(t("cancel"), signOut),
      stage === "confirming" && primary(t("save"), () => save(view)),
    ];
  }

  let [tries, drawn, offered] = [0];
  try {
    while (words.isConnected) {
      const view = await admin("GET", "enrollment");
      if (view.tries !== tries) {
        tries = view.tries;
        if (kiosk.state?.sounds) play(view.feedback === "good" ? "good" : "warn");
      }
      platform.update({ confirming: "good", done: "good", failed: "bad" }[view.stage]);
      const [wording, offer] = [JSON.stringify([view, coaching(), isElsewhere]), [view.stage, view.wanted, view.struggling].join()];
      if (wording !== drawn) words.replaceChildren(...describe(view, isElsewhere));
      if (offer !== offered) buttons.replaceChildren(...present(buttonsFor(view)));
      [drawn, offered] = [wording, offer];
      await pause(WATCH_MS);
    }
  } catch (error) {
    await takingBack?.catch(() => {}); // which ends the enrollment, perhaps before its own answer is here
    if (!words.isConnected || !session.isHandedOver) return;
    signOut();
    throw error;
  }
}

function describe(view, isElsewhere) {
  const { stage, taken, wanted, feedback, struggling } = view;
  const headline = {
    collecting: coaching() ?? t("enroll.place", { n: taken + 1, wanted }),
    testing: coaching() ?? t("enroll.test"),
    confirming: t("enroll.confirm"),
    done: t("enroll.done", { hand: translated("hand", view.side) }),
    failed: t("enroll.failed"),
  }[stage];
  const said = {
    confirming: view.replaces && t("enroll.replaces", { hand: translated("hand", view.side) }),
    done: isElsewhere ? t("enroll.elsewhere") : kiosk.state?.mode === "hand_then_pin" && t("enroll.needs_pin"),
  }[stage] ?? (feedback ? translated("retry", feedback) : sentence(view.error ?? ""));
  const step = (_, n) => el("span", { class: n < taken ? "on" : "" }, n < taken ? "✓" : `${n + 1}`);
  return [
    el("div", { class: "steps", "aria-hidden": true }, Array.from({ length: wanted }, step)),
    el("p", { class: "headline" }, headline),
    el("p", { class: "detail" }, said),
    el("p", { class: "detail soft" }, struggling && stage !== "done" && t("enroll.struggling")),
  ];
}
