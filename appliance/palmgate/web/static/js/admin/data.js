// Backups and member lists. Only a desk gets file pickers, which would open the kiosk's own disk.

import { admin } from "../api.js";
import { askNewSecret, choose, confirm, isKiosk, tell } from "../dialogs.js";
import { el, notice, row } from "../dom.js";
import { t } from "../text.js";
import { andThen, download, page } from "./shell.js";

const PREVIEW_LINES = 50;

export async function chooseFromStick(kind) {
  const names = await admin("GET", "stick", { query: { kind } });
  return choose(t("stick"), names.map((name) => [name, name]), !names.length && t("stick.empty"));
}

function preview({ result, ignored_columns }) {
  const [added, updated, suspended] = [result.added, Object.keys(result.updated), result.suspended];
  const listed = (label, ids) => row(label, `${ids.length}`, null, ids.slice(0, PREVIEW_LINES).join(", ") + (ids.length > PREVIEW_LINES ? " …" : ""));
  return [
    result.sweeping && notice(`${t("import.sweeping")}: ${result.sweeping}.`, "bad"),
    listed(t("import.added"), added),
    listed(t("import.updated"), updated),
    listed(t("suspended"), suspended),
    row(t("import.unchanged"), `${result.unchanged}`),
    result.spared.length > 0 && listed(t("import.spared"), result.spared),
    result.new_groups.length > 0 && listed(t("import.groups"), result.new_groups),
    ignored_columns.length > 0 && listed(t("import.ignored"), ignored_columns),
  ];
}

async function importList(name, body) {
  const suspend_missing = await choose(t("import.missing"), [[false, t("import.keep")], [true, t("import.suspend")]]);
  if (suspend_missing === null) return;
  const query = { name, suspend_missing, from_stick: !body };
  const run = (dry_run) => admin("POST", "import", { query: { ...query, dry_run }, body });
  const planned = await run(true).catch(async (error) => {
    if (!error.message.includes("--dates")) throw error;
    query.dates = await choose(t("import.dates"), [["dmy", t("import.dmy")], ["mdy", t("import.mdy")]], error.message.split(": write")[0]);
    return query.dates && run(true);
  });
  if (!planned) return;
  query.confirm = Boolean(planned.result.sweeping);
  const [yes, tone] = query.confirm ? [t("import.anyway"), "danger"] : [t("import")];
  if (!(await confirm(t("import.preview"), preview(planned), yes, tone))) return;
  await run(false);
  await tell(t("import"), notice(t("import.done"), "good"));
}

export async function dataPage(back) {
  const { backup } = (await admin("GET", "health")).status;

  const withPassphrase = (action) => async () => {
    const passphrase = await askNewSecret(t("passphrase"), t("passphrase.note"));
    if (passphrase !== null) await action({ body: { passphrase } });
  };
  const toStick = withPassphrase(async (options) => {
    await tell(t("backup"), notice(t("backup.done", await admin("POST", "backup/stick", options)), "good"));
  });
  const toComputer = withPassphrase(async (options) => download(await admin("POST", "backup", { ...options, raw: true }), "palmgate.backup"));
  const start = withPassphrase((options) => admin("PUT", "backup/automatic", options));

  async function stop() {
    if (await confirm(t("backup.automatic"), backup.folder, t("backup.stop"), "danger")) await admin("DELETE", "backup/automatic");
  }

  async function fromStick() {
    const name = await chooseFromStick("lists");
    if (name) await importList(name);
  }

  function upload() {
    const picker = el("input", { type: "file", accept: ".csv,.tsv,.txt", change: () => importList(picker.files[0].name, picker.files[0]) });
    picker.click();
  }

  const exportList = async () => download(await admin("GET", "people.csv", { raw: true }), "people.csv");
  page(t("data"), {
    back,
    body: [
      el("h2", {}, t("backup")),
      row(t("backup.stick"), "", toStick),
      row(t("backup.automatic"), t(backup.folder ? "yes" : "no"), andThen(backup.folder ? stop : start, () => dataPage(back))),
      !isKiosk && row(t("backup.download"), "", toComputer),
      el("h2", {}, t("list")),
      row(t("import.stick"), "", fromStick),
      !isKiosk && [row(t("import.upload"), "", upload), row(t("list.download"), "", exportList)],
    ],
  });
}
