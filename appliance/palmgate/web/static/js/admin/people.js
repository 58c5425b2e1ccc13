import { admin } from "../api.js";
import { ask } from "../dialogs.js";
import { button, row } from "../dom.js";
import { t } from "../text.js";
import { personPage } from "./person.js";
import { page, pagedList } from "./shell.js";

export async function peoplePage(back, q = "") {
  const again = () => peoplePage(back, q);
  let total;
  const list = await pagedList(async (offset) => {
    const found = await admin("GET", "people", { query: { q, offset } });
    total = found.total;
    const rows = found.people.map((person) => row(person.name, summary(person), () => personPage(person.id, again), person.id));
    return [rows, offset + rows.length < total];
  });

  async function search() {
    async function suggest(typed) {
      const { people } = await admin("GET", "people", { query: { q: typed, count: 3 } });
      return typed ? people.map((person) => person.name) : [];
    }
    await peoplePage(back, (await ask(t("search"), { value: q, suggest })) ?? q);
  }

  async function add() {
    const submit = (id) => admin("POST", "person", { query: { id }, body: {} });
    const id = await ask(t("id"), { kind: "id", hint: t("people.add.note"), submit });
    if (id !== null) await personPage(id, again);
  }

  page(`${q ? `“${q}”` : t("people")} (${total})`, {
    back: q ? () => peoplePage(back) : back,
    actions: [button(t("search"), search), button(t("add"), add)],
    body: list,
  });
}

function summary(person) {
  const notes = [person.role && t(`role.${person.role}`), person.group, person.suspended && t("suspended"), !person.hands.length && t("no_hands")];
  return notes.filter(Boolean).join(" · ");
}
