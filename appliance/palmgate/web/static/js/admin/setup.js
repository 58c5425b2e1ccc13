// The first run. With people already there, the same steps get an admin back in.

import { admin, request } from "../api.js";
import { ask, askNewSecret, busy, confirmingIfAsked, insist } from "../dialogs.js";
import { el, icon, notice, row } from "../dom.js";
import { form } from "../form.js";
import { refreshSite } from "../site.js";
import { t } from "../text.js";
import { showMoment } from "../times.js";
import { chooseFromStick } from "./data.js";
import { joinRow } from "./doors/invitations.js";
import { menu } from "./menu.js";
import { card, number, remark } from "./parts/cards.js";
import { awaitRestart } from "./restarting.js";
import { loadSettings, MODES, saveSetting, settingRows } from "./settings/setting-rows.js";
import { live, page, primary, signOut, startSession } from "./shell.js";

const LISTED_LINES = 50;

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
  await refreshSite();
  const { people } = (await admin("GET", "health")).status;
  page(t("setup"), {
    back: signOut,
    body: [
      people > 0 && row(t("setup.recover"), "", () => firstAdmin(start, t("setup.admin")), t("setup.recover.note")),
      row(t("setup.new"), "", site, t("setup.new.note")),
      joinRow(),
      row(t("setup.restore"), "", () => restore(people), t("setup.restore.note")),
    ],
  });
}

function site() {
  async function next() {
    await admin("PUT", "clock", { body: {} });
    await mode();
  }
  return live(loadSettings, (loaded) => {
    const rows = settingRows("setup/settings", loaded, site);
    page(t("setup.step", { n: 1, title: t("setup.site") }), {
      back: start,
      body: ["site.language", "site.name", "site.time_zone", "clock"].map((name) => rows[name]),
      footer: primary(t("setup.time_is_right"), next),
    });
  });
}

function mode() {
  const pick = (name) => async () => {
    await saveSetting("setup/settings", "door.mode", name, await loadSettings());
    firstAdmin(mode, t("setup.step", { n: 3, title: t("setup.admin") }));
  };
  page(t("setup.step", { n: 2, title: t("door.mode") }), {
    back: site,
    body: [
      notice(t("mode.advice")),
      MODES.map((name) => row(t(`mode.${name}`), "", pick(name), t(`mode.${name}.note`))),
    ],
  });
}

function firstAdmin(back, title) {
  const fields = [
    { name: "id", label: t("id"), required: true },
    { name: "name", label: t("name"), kind: "name" },
    { name: "password", label: t("password"), kind: "password", required: true, question: () => askNewSecret(t("password")) },
  ];
  const { nodes, sending } = form(fields, { name: "" });
  async function finish(person) {
    await admin("POST", "setup/admin", { body: person });
    startSession(await request("POST", "/api/session", { body: { id: person.id, password: person.password } }));
    await menu();
  }
  page(title, { back, body: [el("p", { class: "soft" }, t("setup.admin.note")), nodes], footer: primary(t("finish"), sending(finish)) });
}

async function restore(people) {
  const file = await chooseFromStick("backups");
  if (!file) return;
  if (people) await insist(t("setup.restore"), t("setup.restore.effect", { count: people }), t("next"));
  let manifest;
  async function submit(passphrase) {
    const send = (confirm) => busy(t("setup.restore"), admin("POST", "setup/restore", { query: { confirm }, body: { file, passphrase } }));
    manifest = await confirmingIfAsked(t("setup.restore"), t("setup.restore.anyway"), send);
  }
  if ((await ask(t("passphrase"), { kind: "password", submit })) === null) return;
  await awaitRestart(t("setup.restored"), [
    el("p", {}, t("setup.restored.note", { count: manifest.people, at: showMoment(manifest.made_at) })),
    manifest.lockdown && notice(t("lockdown.now"), "bad"),
    manifest.knows_withdrawals ? el("p", {}, t("setup.restored.kept")) : notice(t("setup.restored.unknown")),
    !manifest.is_same_site && el("p", {}, t("setup.restored.tokens")),
    listed(t("setup.restored.given_back"), manifest.given_back),
    listed(t("setup.restored.withdrawn"), manifest.withdrawn),
  ]);
}

function listed(title, lines) {
  const rest = lines.length > LISTED_LINES && remark(t("first_of", { shown: number(LISTED_LINES), total: number(lines.length) }));
  return lines.length > 0 && card(title, [lines.slice(0, LISTED_LINES).map((line) => remark(line)), rest]);
}
