// One person: who they are, when they may come, and what they enter with.

import { admin } from "../../api.js";
import { ask, askNewSecret, busy, choose, insist, isKiosk, tell } from "../../dialogs.js";
import { button, notice, row } from "../../dom.js";
import { site } from "../../site.js";
import { t } from "../../text.js";
import { showMoment } from "../../times.js";
import { downloadFrom } from "../data.js";
import { entryRow } from "../log-entries.js";
import { buttons, card, columns, danger, leadingNotice, remark } from "../parts/cards.js";
import { adjust, changing, go, goBack, refresh } from "../places.js";
import { standing, stateBadge, usesPassback } from "../rights.js";
import { me } from "../shell.js";
import { changePin, manageHands, mayEnterWithoutHand, setEntryWithoutHand, showNoHand } from "./credentials.js";
import { enrollHand } from "./enroll.js";
import { cardRows, membershipRows, passRows } from "./holdings.js";

const RECENT_ENTRIES = 5;
const FIRM_SUSPENSIONS = ["admin", "clash"]; // which only an admin lifts, or gets round by a removal
const isAdmin = () => me.role === "admin";
const mayEdit = (person) => isAdmin() || !person.role;
const save = (person, body) => admin("PATCH", "person", { query: { id: person.id }, body });
const mayOverrule = (person) => isAdmin() || !person.suspended_by.some((by) => FIRM_SUSPENSIONS.includes(by));
const saverOf = (person) => mayEdit(person) && ((details) => save(person, details));
const editable = (person, label, value, action, note) => row(label, value, mayEdit(person) && changing(action), note);

// An answer that is unchanged is not sent, since another admin may have changed it meanwhile.
function field(person, name, options, shown = `${person[name] ?? ""}`, parse = (text) => text || null) {
  const submit = (text) => text === `${person[name] ?? ""}` || save(person, { [name]: parse(text) });
  return editable(person, t(name), shown, () => ask(t(name), { ...options, value: person[name], submit }));
}

function limitRow(person, name) {
  const options = { kind: "moment", clearable: !(person.is_visitor && name === "valid_until"), hint: t(`${name}.note`) };
  return field(
    { ...person, [name]: person[name]?.slice(0, 16) },
    name,
    options,
    person[name] ? showMoment(person[name]) : t("no_limit"),
  );
}

async function changeId(person) {
  let renamed;
  async function submit(new_id) {
    if (new_id !== person.id) renamed = await admin("PUT", "person/id", { query: { id: person.id }, body: { new_id } });
  }
  await ask(t("id"), {
    kind: "id",
    value: person.id,
    required: true,
    hint: t(person.source ? "id.note.listed" : "id.note"),
    submit,
  });
  if (renamed) await adjust({ id: renamed.id });
}

async function setRole(person, role, password) {
  const query = { id: person.id };
  if ((await admin("GET", "person", { query })).role !== person.role) throw new Error(t("changed_meanwhile"));
  await admin("PUT", "person/role", { query, body: { role, password } });
}

async function changeRole(person) {
  const options = ["none", "enroller", "admin"].map((each) => [each, t(`role.${each}`), t(`role.${each}.note`)]);
  const role = await choose(t("role"), options, "", person.role ?? "none");
  if (!role || role === (person.role ?? "none")) return;
  if (!person.role) return askNewSecret(t("password"), undefined, (password) => setRole(person, role, password));
  await insist(
    t("role"),
    t("role.change", { name: person.name, role: t(`role.${role}`), note: t(`role.${role}.note`) }),
    t("change"),
  );
  await setRole(person, role === "none" ? null : role);
}

async function toggleSuspension(person) {
  if (!person.suspended) await insist(t("suspend.who", person), t("suspend.note", person), t("suspend"));
  else await insist(t("resume.who", person), t("resume.note", person), t("resume"), "primary");
  await save(person, { suspended: !person.suspended });
}

async function remove(person) {
  await insist(t("remove.who", person), t("remove.note"), t("remove"));
  await busy(t("remove"), admin("DELETE", "person", { query: { id: person.id } }));
  await goBack();
}

async function resetPassback(person) {
  await admin("DELETE", "passback", { query: { id: person.id } });
  await tell(t("passback.reset"), notice(t("passback.done.person", person), "good"));
}

// A list other than the person's own adds its source, as in "status:gym".
function suspender(person, by) {
  const [, kind, source = person.source ?? "–"] = by.match(/^(\w+)(?::(.*))?/);
  return t(`suspended_by.${kind}`, { source });
}

function warnings(person) {
  const hasMeans = person.hands.length || (mayEnterWithoutHand(person) && (person.has_pin || person.card || person.is_visitor));
  const [from, until] = [person.valid_from, person.valid_until].map((limit) => limit && showMoment(limit));
  const state = standing(person);
  const why = [
    t(`state.${state}.note`, { from, until }),
    ...person.suspended_by.map((by) => suspender(person, by)),
    !mayOverrule(person) && t("suspended_by.firmly"),
  ];
  return [
    state !== "active" && notice(why.filter(Boolean).join(" "), state === "not_yet_valid" ? "" : "bad"),
    state !== "no_group" && !person.memberships.length && notice(t("state.no_group.note"), "bad"),
    !hasMeans &&
      mayEdit(person) &&
      leadingNotice(
        t("person.no_means"),
        t("no_hand.set_up"),
        changing(() => setEntryWithoutHand(person)),
      ),
  ];
}

function detailsCard(person) {
  return card(t("details"), [
    field(person, "name", { kind: "name", required: true }),
    row(t("id"), person.id, mayEdit(person) && (() => changeId(person))),
    field(person, "guardian", { kind: "name", hint: t("guardian.note") }),
    person.source && row(t("import.source"), person.source, null, t("person.source.note")),
  ]);
}

function meansCard(person) {
  async function hands() {
    await ((await manageHands(person)) ? enrollHand(person, refresh) : refresh());
  }
  const sides = person.hands.map((side) => t(`hand.${side}`)).join(", ") || t("no_hands");
  return card(t("means"), [
    row(
      t("hands"),
      sides,
      mayEdit(person) && (isKiosk || person.hands.length > 0) && hands,
      !isKiosk && !person.hands.length && t("hands.at_kiosk"),
    ),
    editable(person, t("pin"), t(person.has_pin ? "is_set" : "not_set"), () => changePin(person, false)),
    person.has_pin &&
      editable(person, t("duress"), t(person.has_duress_pin ? "is_set" : "not_set"), () => changePin(person, true)),
    cardRows(person, saverOf(person)),
    editable(person, t("no_hand"), showNoHand(person), () => setEntryWithoutHand(person)),
  ]);
}

function accessCard(person, hasPassback) {
  const rows = [
    passRows(person),
    membershipRows(person, saverOf(person)),
    limitRow(person, "valid_from"),
    limitRow(person, "valid_until"),
    field(person, "extra_unlock_s", { kind: "number" }, undefined, Number),
    hasPassback && row(t("passback.reset"), "", () => resetPassback(person)),
  ];
  return card(t("access"), rows, !isKiosk && stateBadge(person));
}

function adminCard(person) {
  const setPassword = () => askNewSecret(t("password"), undefined, (password) => setRole(person, person.role, password));
  const role = t(`role.${person.role ?? "none"}`);
  return card(t("administration"), [
    site.has_hub
      ? row(t("role"), role, null, t("role.at_the_hub"))
      : editable(person, t("role"), role, () => changeRole(person)),
    person.role && !site.has_hub && editable(person, t("password"), t("is_set"), setPassword),
    !isKiosk && row(t("person_data"), "", () => downloadFrom("person/data", "person.zip", { id: person.id })),
  ]);
}

async function load({ id }) {
  const [person, entries, hasPassback] = await Promise.all([
    admin("GET", "person", { query: { id } }),
    isAdmin() && admin("GET", "log", { query: { person: id, count: RECENT_ENTRIES } }),
    isAdmin() && usesPassback(),
  ]);
  return { person, entries, hasPassback };
}

function view({ person, entries, hasPassback }) {
  const wholeLog = button(t("log.whole"), () => go("log", { person: person.id }));
  const recent =
    entries && card(t("log.recent"), entries.length ? entries.map((entry) => entryRow(entry, false)) : remark(), wholeLog);
  const mayDecide = mayEdit(person) && mayOverrule(person);
  const removal = mayDecide && danger(t("remove"), () => remove(person));
  return {
    title: person.name,
    actions: [
      mayDecide &&
        button(
          t(person.suspended ? "resume" : "suspend"),
          changing(() => toggleSuspension(person)),
        ),
      !isKiosk && removal,
    ],
    body: [
      warnings(person),
      columns([detailsCard(person), meansCard(person)], [accessCard(person, hasPassback), isAdmin() && adminCard(person)]),
      recent,
      isKiosk && buttons(removal),
    ],
  };
}

export const personPage = { parent: "people", isLive: true, load, view };
