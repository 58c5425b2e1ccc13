import { admin } from "../api.js";
import { ask, confirm } from "../dialogs.js";
import { button, el, row } from "../dom.js";
import { t } from "../text.js";
import { describeHours, hoursRows } from "./hours.js";
import { andThen, page } from "./shell.js";

export async function groupsPage(back) {
  const again = () => groupsPage(back);
  const [groups, holidays] = await Promise.all([admin("GET", "groups"), admin("GET", "holidays")]);

  async function addGroup() {
    function submit(name) {
      if (groups.some((group) => group.name.toLowerCase() === name.trim().toLowerCase())) throw new Error(t("group.taken"));
      return admin("PUT", "groups", { query: { name }, body: { hours: [] } });
    }
    const name = await ask(t("name"), { kind: "name", submit });
    if (name !== null) await groupPage(name.trim().normalize(), again);
  }

  async function addHoliday() {
    const day = await ask(t("holiday"), { kind: "date" });
    const name = day ? await ask(t("name"), { kind: "name" }) : null;
    if (name !== null) await admin("PUT", "holidays", { query: { day, name } });
  }

  const removeHoliday = ({ day, name }) => async () => {
    if (await confirm(t("holiday"), `${day} ${name}`, t("remove"), "danger")) await admin("DELETE", "holidays", { query: { day } });
  };

  page(t("groups"), {
    back,
    actions: [button(t("group.add"), addGroup), button(t("holiday.add"), andThen(addHoliday, again))],
    body: [
      groups.map((group) => row(group.name, t("members", group), () => groupPage(group.name, again), describeHours(group.hours))),
      !groups.length && el("p", { class: "soft" }, t("groups.none")),
      el("h2", {}, t("holidays")),
      holidays.map((holiday) => row(holiday.day, holiday.name, andThen(removeHoliday(holiday), again))),
      !holidays.length && el("p", { class: "soft" }, t("nothing")),
    ],
  });
}

async function groupPage(name, back) {
  const query = { name };
  const { hours } = (await admin("GET", "groups")).find((group) => group.name === name);
  const save = (changed) => admin("PUT", "groups", { query, body: { hours: changed } });
  page(name, {
    back,
    actions: button(t("group.remove"), andThen(() => admin("DELETE", "groups", { query }), back), { class: "danger" }),
    body: hoursRows(hours, save, () => groupPage(name, back), t("group.any_time")),
  });
}
