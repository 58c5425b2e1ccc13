import { admin, pause } from "../api.js";
import { ask, askNewSecret, choose, closeDialogs, confirm, isKiosk } from "../dialogs.js";
import { button, el, notice, row } from "../dom.js";
import { t } from "../text.js";
import { enrollHand } from "./enroll.js";
import { askPin, chooseGroup } from "./questions.js";
import { andThen, download, me, page } from "./shell.js";

const FOR_GOOD = "9999-12-31";
const [CARD_ASKS, CARD_ASK_MS] = [100, 300];

// Resolves to "" for no group.
export async function personPage(id, back) {
  const query = { id };
  const person = await admin("GET", "person", { query });
  const again = () => personPage(id, back);
  const mayEdit = me.role === "admin" || !person.role;
  const save = (body) => admin("PATCH", "person", { query, body });
  const editable = (label, value, action) => row(label, value, mayEdit && andThen(action, again));

  function field(name, kind, parse = (text) => text || null) {
    const submit = (text) => save({ [name]: parse(text) });
    return editable(t(name), `${person[name] ?? ""}`, () => ask(t(name), { kind, value: person[name], submit }));
  }

  function pinRow(duress, isSet) {
    const label = t(duress ? "duress" : "pin");
    return editable(label, t(isSet ? "is_set" : "not_set"), async () => {
      const wanted = isSet ? await choose(label, [["change", t("change")], ["remove", t("remove")]]) : "change";
      if (wanted === "change") await askPin(id, duress);
      if (wanted === "remove") await admin("PUT", "person/pin", { query, body: { duress } });
    });
  }

  async function setCard() {
    const type = () => ask(t("card"), { kind: "card", hint: t("card.note"), value: person.card, submit: (card) => save({ card: card || null }) });
    const listen = () => admin("POST", "card");
    if ((await listen().catch(() => false)) === false) return type(); // there is no reader
    let card, wanted;
    choose(t("card"), [["type", t("card.type")]], t("card.present")).then((answer) => (wanted = answer));
    for (let asked = 0; wanted === undefined && !card && asked < CARD_ASKS; asked++) card = await pause(CARD_ASK_MS).then(listen);
    if (wanted === "type") return type();
    const isCancelled = wanted === null;
    closeDialogs();
    if (card && !isCancelled) await save({ card });
  }

  async function undoAdaptation() {
    if (await confirm(t("adapted.undo"), t("adapted.undo.note"), t("adapted.undo"))) await admin("DELETE", "adaptation", { query });
  }

  async function setGroup() {
    const group = await chooseGroup();
    if (group !== null) await save({ group: group || null });
  }

  async function setNoHand() {
    const options = [["never", t("no")], [FOR_GOOD, t("for_good")], ["until", t("until_a_date")]];
    const wanted = await choose(t("no_hand"), options, t("no_hand.note"));
    if (wanted === "until") await ask(t("valid_until"), { kind: "date", submit: (day) => save({ no_hand_until: day || null }) });
    else if (wanted) await save({ no_hand_until: wanted === FOR_GOOD ? wanted : null });
  }

  async function setRole() {
    const role = await choose(t("role"), ["none", "enroller", "admin"].map((each) => [each, t(`role.${each}`), t(`role.${each}.note`)]));
    const password = role && role !== "none" && !person.role ? await askNewSecret(t("password")) : undefined;
    if (role && password !== null) await admin("PUT", "person/role", { query, body: { role: role === "none" ? null : role, password } });
  }

  async function setPassword() {
    const password = await askNewSecret(t("password"));
    if (password !== null) await admin("PUT", "person/role", { query, body: { role: person.role, password } });
  }

  async function remove() {
    if (!(await confirm(t("remove.who", person), t("remove.note"), t("remove"), "danger"))) return;
    await admin("DELETE", "person", { query });
    await back();
  }

  async function enroll() {
    if (!person.hands.length || (await confirm(t("hands"), t("hands.note"), t("next")))) await enrollHand(person, again);
  }

  const hands = person.hands.map((side) => t(`hand.${side}`)).join(", ") || t("no_hands");
  const noHand = person.no_hand_until === FOR_GOOD ? t("for_good") : (person.no_hand_until ?? t("no"));
  const exportData = async () => download(await admin("GET", "person/data", { query, raw: true }), "person.zip");
  page(person.name, {
    back,
    actions: mayEdit && button(t(person.suspended ? "resume" : "suspend"), andThen(() => save({ suspended: !person.suspended }), again)),
    body: [
      person.suspended && notice(t("suspended")),
      row(t("id"), person.id),
      field("name", "name", (text) => text),
      row(t("hands"), hands, isKiosk && mayEdit && enroll),
      pinRow(false, person.has_pin),
      person.has_pin && pinRow(true, person.has_duress_pin),
      editable(t("card"), person.card ?? "", setCard),
      editable(t("group"), person.group ?? t("no_group"), setGroup),
      field("valid_from", "date"),
      field("valid_until", "date"),
      editable(t("no_hand"), noHand, setNoHand),
      field("extra_unlock_s", "number", Number),
      me.role === "admin" && editable(t("role"), t(`role.${person.role ?? "none"}`), setRole),
      me.role === "admin" && person.role && editable(t("password"), t("is_set"), setPassword),
      me.role === "admin" && person.hands.length > 0 && row(t("adapted.undo"), "", andThen(undoAdaptation, again)),
      me.role === "admin" && !isKiosk && row(t("person_data"), "", exportData),
      mayEdit && el("div", { class: "buttons" }, button(t("remove"), remove, { class: "danger" })),
    ],
  });
}
