// One of a hub's doors in full: what it has yet to confirm, and replacing or revoking its kiosk.

import { admin } from "../../api.js";
import { insist, isKiosk, tell } from "../../dialogs.js";
import { button, el, notice, row } from "../../dom.js";
import { sentence, t } from "../../text.js";
import { showMoment } from "../../times.js";
import { buttons, card, columns, counted, number, remark } from "../parts/cards.js";
import { changing, go, goBack } from "../places.js";
import { download } from "../shell.js";
import { doorCard } from "./door-card.js";
import { hasJoined, otherDoors } from "./door-states.js";
import { chooseAudience, showAudience, showInvitation } from "./invitations.js";

const LISTED_PEOPLE = 100;

async function load({ name }) {
  const door = (await otherDoors()).find((each) => each.name === name);
  if (!door) throw new Error(t("door.gone", { name }));
  return door;
}

async function changeAudience(door) {
  const everyone = await chooseAudience(door.everyone);
  if (everyone === null || everyone === door.everyone) return;
  await insist(door.name, t(everyone ? "invite.everyone.note" : "invite.granted.note"), t("change"));
  await admin("PATCH", "doors", { query: { name: door.name }, body: { everyone } });
}

async function inviteAgain(door) {
  if (hasJoined(door)) await insist(t("door.replace"), t("door.replace.note", door), t("invite.make"), "primary");
  await showInvitation(door.name, door.everyone);
}

// Revoking again changes nothing, and says the same.
async function revoke({ name }) {
  const held = await admin("DELETE", "doors", { query: { name } });
  const nameOf = (person) => person.name ?? t("log.removed", person);
  const lines = held.map((person) => `${person.id}\t${nameOf(person)}\t${person.has_hands ? t("hands") : ""}\n`);
  await tell(t("door.held_data"), [
    el("p", {}, counted("door.held_data.note", held.length)),
    !isKiosk && buttons(button(t("list.download"), () => download(new Blob(lines), `held-by-${name}.txt`))),
    held.slice(0, LISTED_PEOPLE).map((person) => row(nameOf(person), person.has_hands && t("hands"), null, person.id)),
    held.length > LISTED_PEOPLE && remark(t("first_of", { shown: number(LISTED_PEOPLE), total: number(held.length) })),
  ]);
}

async function askToRevoke(door) {
  await insist(t("door.revoke.which", door), t("door.revoke.note"), t("door.revoke"));
  await revoke(door);
}

async function withdrawInvitation({ name }) {
  await insist(t("invite.withdraw"), t("invite.withdraw.note"), t("invite.withdraw"));
  await admin("DELETE", "doors", { query: { name } });
  await goBack();
}

function view(door) {
  const { name, state, unconfirmed } = door;
  const facts = card(t("details"), [
    row(t("door.last_contact"), door.last_contact ? showMoment(door.last_contact) : t("never")),
    hasJoined(door) && row(t("door.pending"), number(door.pending)),
    row(t("invite.audience"), showAudience(door.everyone), changing(() => changeAudience(door))),
    row(t("log"), "", () => go("log", { door: name })),
  ]);
  const upkeep = card(t("administration"), [
    row(
      t(hasJoined(door) ? "door.replace" : "invite.again"),
      "",
      changing(() => inviteAgain(door)),
    ),
    hasJoined(door) &&
      row(
        t("door.revoke"),
        "",
        changing(() => askToRevoke(door)),
        t("door.revoke.when"),
      ),
    state === "invited" && row(t("invite.withdraw"), "", () => withdrawInvitation(door)),
    state === "revoked" && row(t("door.held_data"), "", () => revoke(door)),
  ]);
  return {
    title: name,
    body: [
      doorCard(door, false),
      unconfirmed.length > 0 && notice(t("door.unconfirmed.note", { ids: unconfirmed.join(", ") }), "bad"),
      door.warnings.map((warning) => notice(sentence(warning))),
      columns(facts, upkeep),
    ],
  };
}

export const otherDoorPage = { parent: "door", isLive: true, load, view };
