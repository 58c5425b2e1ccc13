// The first run. With people already there, the same steps get an admin back in.

import { admin, pause, request, session } from "../api.js";
import { ask, askNewSecret, tell } from "../dialogs.js";
import { el, icon, notice, row } from "../dom.js";
import { siteTime, t } from "../text.js";
import { chooseFromStick } from "./data.js";
import { menu } from "./menu.js";
import { clockRow, MODES, settingRows } from "./settings.js";
import { andThen, page, primary, signOut, startSession } from "./shell.js";

const LISTED_LINES = 50;
const RESTART_POLL_MS = 300;

export function welcome() {
  const words = [el("p", { class: "headline" }, t("setup.welcome")), el("p", { class: "detail soft" }, t("setup.code_hint"))];
  page("palmgate", {
    isPublic: true,
    body: el("div", { class: "stage" }, icon("hand", "art hand"), el("div", {}, words)),
    footer: primary(t("setup.have_code"), enterSetupCode),
  });
}

export async function enterSetupCode() {
  const submit = async (code) => startSession(await request("POST", "/api/setup-session", { body: { code } }));
  if ((await ask(t("setup.code"), { kind: "code", submit })) !== null) await start();
}

async function start() {
  const hasPeople = (await admin("GET", "health")).status.people > 0;
  page(t("setup"), {
    back: signOut,
    body: [
      hasPeople && row(t("setup.recover"), "", () => firstAdmin(start, t("setup.admin")), t("setup.recover.note")),
      row(t("setup.new"), "", site, t("setup.new.note")),
      row(t("setup.restore"), "", restore, t("setup.restore.note")),
    ],
  });
}

async function site() {
  const [rows, { status }] = await Promise.all([settingRows("setup/settings", site), admin("GET", "health")]);
  async function next() {
    await admin("PUT", "clock", { body: {} });
    await mode();
  }
  page(t("setup.step", { n: 1, title: t("setup.site") }), {
    back: start,
    body: [rows["site.language"], rows["site.name"], rows["site.time_zone"], clockRow(status, site)],
    footer: primary(t("setup.time_is_right"), next),
  });
}

function mode() {
  const last = () => firstAdmin(mode, t("setup.step", { n: 3, title: t("setup.admin") }));
  const pick = (name) => andThen(() => admin("PATCH", "setup/settings", { body: { "door.mode": name } }), last);
  page(t("setup.step", { n: 2, title: t("door.mode") }), {
    back: site,
    body: [
      notice(t("mode.advice")),
      MODES.map((name) => row(t(`mode.${name}`), "", pick(name), t(`mode.${name}.note`))),
    ],
  });
}

function firstAdmin(back, title, person = { id: "", name: "", password: "" }) {
  const edit = (field, question) => async () => firstAdmin(back, title, { ...person, [field]: (await question()) ?? person[field] });
  async function finish() {
    await admin("POST", "setup/admin", { body: person });
    startSession(await request("POST", "/api/session", { body: person }));
    await menu();
  }
  const done = primary(t("finish"), finish);
  done.disabled = !(person.id && person.password);
  page(title, {
    back,
    body: [
      el("p", { class: "soft" }, t("setup.admin.note")),
      row(t("id"), person.id, edit("id", () => ask(t("id"), { value: person.id }))),
      row(t("name"), person.name, edit("name", () => ask(t("name"), { kind: "name", value: person.name }))),
      row(t("password"), person.password && "••••••••", edit("password", () => askNewSecret(t("password")))),
    ],
    footer: done,
  });
}

async function restore() {
  const file = await chooseFromStick("backups");
  let manifest;
  const submit = async (passphrase) => (manifest = await admin("POST", "setup/restore", { body: { file, passphrase } }));
  if (!file || (await ask(t("passphrase"), { kind: "password", submit })) === null) return;
  await tell(t("setup.restored"), [
    el("p", {}, t("setup.restored.note", { people: manifest.people, at: siteTime(manifest.made_at) })),
    el("p", {}, t(manifest.is_same_site ? "setup.restored.same" : "setup.restored.new")),
    ...manifest.withdrawn.slice(0, LISTED_LINES).map((line) => el("p", { class: "soft" }, line)),
  ]);
  await awaitRestart();
}

// Until the daemon has started again, it answers for the site that was replaced.
// The new one does not know this session, and its refusal signs out.
async function awaitRestart() {
  page(t("setup.restored"), { body: notice(t("setup.restarting"), "good") });
  const { token } = session;
  while (token && session.token === token) {
    await admin("GET", "health").catch(() => {});
    await pause(RESTART_POLL_MS);
  }
}
