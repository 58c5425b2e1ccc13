// Details, consent, placements, a test, the admin's password, and then the other hand or a PIN.
// While hands are placed the screen is in anyone's reach, so only that password leads on from there.

import { admin, pause } from "../api.js";
import { ask, confirm } from "../dialogs.js";
import { button, el, row } from "../dom.js";
import { coaching, kiosk, platformView } from "../platform.js";
import { play } from "../sounds.js";
import { t, translated } from "../text.js";
import { askPin, chooseGroup } from "./questions.js";
import { page, primary, signOut } from "./shell.js";

const WATCH_MS = 200;

export function enrollSomeoneNew(back, person = { id: "", name: "", group: "" }) {
  const edit = (field, question) => async () => enrollSomeoneNew(back, { ...person, [field]: (await question()) ?? person[field] });
  async function next() {
    const [first] = (await admin("GET", "people", { query: { q: person.id, count: 1 } })).people;
    if (first?.id !== person.id.trim()) return enrollHand({ ...person, is_new: true }, back);
    if (await confirm(t("enroll.known"), t("enroll.known.note", first), t("enroll.known.yes"))) await enrollHand(first, back);
  }
  const onward = primary(t("next"), next);
  onward.disabled = !person.id.trim();
  page(t("enroll"), {
    back,
    body: [
      row(t("id"), person.id, edit("id", () => ask(t("id"), { kind: "id", value: person.id }))),
      row(t("name"), person.name, edit("name", () => ask(t("name"), { kind: "name", value: person.name }))),
      row(t("group"), person.group || t("no_group"), edit("group", chooseGroup)),
    ],
    footer: onward,
  });
}

export async function enrollHand(person, back) {
  const agreed_to = (await admin("GET", "settings"))["privacy.consent_text"];
  page(t("consent"), {
    body: [el("p", { class: "soft" }, t("consent.for", { name: person.name || person.id })), el("p", { class: "quote" }, agreed_to)],
    footer: [button(t("consent.no"), back), primary(t("consent.yes"), () => collect({ ...person, agreed_to }, back))],
  });
}

async function collect(person, back) {
  const { id, agreed_to, is_new = false, name, group, side } = person;
  await admin("POST", "enrollment", { body: { id, agreed_to, is_new, side, ...(is_new && { name, group: group || null }) } });
  const [platform, words, buttons] = [platformView(), el("div", { role: "status" }), el("div", { class: "buttons" })];
  page(t("enroll.for", { name: name || id }), { body: el("div", { class: "stage" }, platform.frame, words), footer: buttons });

  const withPassword = (hint, path, body) =>
    ask(t("password"), { kind: "password", hint, submit: (password) => admin("POST", path, { body: { ...body, password } }) });

  function save({ side, replaces }) {
    const about = { name: name || id, hand: translated("hand", side) };
    return withPassword(t(replaces ? "enroll.replace.hint" : "enroll.save.hint", about), "enrollment/confirm", { replace: replaces });
  }

  async function leave() {
    await admin("DELETE", "enrollment");
    signOut();
  }

  function buttonsFor(view) {
    const { stage, wanted, struggling } = view;
    if (stage === "done") {
      const other = { ...person, is_new: false, side: view.side === "left" ? "right" : "left" };
      return [!side && button(t("enroll.other_hand"), () => collect(other, back)), button(t("set_pin"), () => askPin(id, false)), primary(t("finish"), back)];
    }
    const toMenu = async () => (await withPassword(t("enroll.back.hint"), "session/confirm")) !== null && back();
    return [
      (struggling || stage === "failed") && button(t("enroll.restart"), () => collect(person, back)),
      stage === "testing" && wanted < 5 && button(t("enroll.another"), () => admin("POST", "enrollment/another")),
      button(t("cancel"), leave),
      stage === "confirming" ? primary(t("save"), () => save(view)) : button(t("enroll.back"), toMenu),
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
      const [wording, offer] = [JSON.stringify([view, coaching()]), [view.stage, view.wanted, view.struggling].join()];
      if (wording !== drawn) words.replaceChildren(...describe(view));
      if (offer !== offered) buttons.replaceChildren(...buttonsFor(view).filter(Boolean));
      [drawn, offered] = [wording, offer];
      await pause(WATCH_MS);
    }
  } catch (error) {
    if (!words.isConnected) return;
    signOut();
    throw error;
  }
  if (!document.querySelector("#admin .picture")) await admin("DELETE", "enrollment");
}

function describe(view) {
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
    done: kiosk.state?.mode === "hand_then_pin" && t("enroll.needs_pin"),
  }[stage] ?? (feedback ? translated("retry", feedback) : view.error);
  const step = (_, n) => el("span", { class: n < taken ? "on" : "" }, n < taken ? "✓" : `${n + 1}`);
  return [
    el("div", { class: "steps", "aria-hidden": true }, Array.from({ length: wanted }, step)),
    el("p", { class: "headline" }, headline),
    el("p", { class: "detail" }, said),
    el("p", { class: "detail soft" }, struggling && stage !== "done" && t("enroll.struggling")),
  ];
}
