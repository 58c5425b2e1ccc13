import { admin } from "../api.js";
import { ask, choose, isKiosk, tell } from "../dialogs.js";
import { button, el, notice, row } from "../dom.js";
import { siteTime, t, translated } from "../text.js";
import { download, page, pagedList } from "./shell.js";

const PAGE_LENGTH = 30;
const EVENTS = ["granted", "passed", "denied", "retry", "alarm", "unlocked", "enrolled", "changed", "sign-in", "fault"];

export function entryRow(entry) {
  const what = [translated("event", entry.event), entry.person].filter(Boolean).join(": ");
  const when = `${siteTime(entry.at)}${entry.clock_trusted ? "" : " ?"}`;
  return row(what, translated("reason", entry.reason), null, entry.actor === "door" ? when : `${when} · ${entry.actor}`);
}

export async function logPage(back, wanted = {}) {
  let before_seq;
  const list = await pagedList(async () => {
    const entries = await admin("GET", "log", { query: { ...wanted, before_seq, count: PAGE_LENGTH } });
    before_seq = entries.at(-1)?.seq;
    return [entries.map(entryRow), entries.length === PAGE_LENGTH];
  });

  function filter(name, label, question, shown = wanted[name]) {
    async function change() {
      const answer = await question();
      if (answer !== null) await logPage(back, { ...wanted, [name]: answer || null });
    }
    return button(shown ? `${label}: ${shown}` : label, change, { "aria-pressed": Boolean(shown) });
  }

  async function check() {
    const problems = await admin("GET", "log/problems");
    await tell(t("log.check"), problems.length ? problems.slice(0, 20).map((each) => notice(each, "bad")) : notice(t("log.intact"), "good"));
  }

  const events = [["", t("all")], ...EVENTS.map((event) => [event, translated("event", event)])];
  const exportLog = async () => download(await admin("GET", "log.csv", { query: wanted, raw: true }), "log.csv");
  const filters = [
    filter("event", t("log.event"), () => choose(t("log.event"), events), translated("event", wanted.event)),
    filter("person", t("id"), () => ask(t("id"), { kind: "id", value: wanted.person })),
    filter("since", t("from"), () => ask(t("from"), { kind: "date", value: wanted.since })),
    filter("until", t("to"), () => ask(t("to"), { kind: "date", value: wanted.until })),
  ];
  page(t("log"), {
    back,
    actions: [!isKiosk && button("CSV", exportLog), button(t("log.check"), check)],
    body: [el("div", { class: "buttons" }, filters), list],
  });
}
