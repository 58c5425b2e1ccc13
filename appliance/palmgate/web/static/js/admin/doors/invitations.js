// Inviting a door on a hub, and joining with that invitation on a kiosk.

import { admin } from "../../api.js";
import { ask, busy, choose, insist, isKiosk, tell } from "../../dialogs.js";
import { button, el, notice, row } from "../../dom.js";
import { askForm } from "../../form.js";
import { site } from "../../site.js";
import { t } from "../../text.js";
import { chooseFromStick } from "../data.js";
import { buttons } from "../parts/cards.js";
import { awaitRestart } from "../restarting.js";
import { download } from "../shell.js";

export const showAudience = (everyone) => t(everyone ? "invite.everyone" : "invite.granted");

export function chooseAudience(everyone) {
  const options = [false, true].map((each) => [
    each,
    showAudience(each),
    t(each ? "invite.everyone.note" : "invite.granted.note"),
  ]);
  return choose(t("invite.audience"), options, "", everyone);
}

// Unless `wanted` says whether it is for everyone, it is for whom the kiosk before it was.
export async function showInvitation(name, wanted) {
  const { invitation, everyone } = await admin("POST", "doors", { query: { name }, body: { everyone: wanted } });
  const copy = button(t("copy"), async () => {
    await navigator.clipboard.writeText(invitation);
    copy.textContent = t("copied");
  });
  const save = button(t("invite.download"), () => download(new Blob([invitation]), `invitation-${name}.txt`));
  await tell(t("invite.for", { name }), [
    el("p", {}, t("invite.note")),
    el("p", { class: "secret" }, invitation),
    row(t("invite.audience"), showAudience(everyone)),
    !isKiosk && buttons(copy, save),
  ]);
}

export async function invite() {
  const taken = (await admin("GET", "doors")).filter((door) => door.state !== "revoked").map((door) => door.name.toLowerCase());
  const fields = [
    { name: "name", label: t("name"), required: true, hint: t("invite.name.note") },
    { name: "everyone", label: t("invite.audience"), none: t("invite.as_before"), question: chooseAudience, show: showAudience },
  ];
  function submit({ name, everyone }) {
    // Under a name that is taken, the new kiosk would silently replace the old one.
    if (taken.includes(name.trim().toLowerCase())) throw Object.assign(new Error(t("invite.taken")), { field: "name" });
    return showInvitation(name.trim(), everyone);
  }
  await askForm(t("invite"), fields, { hint: t("invite.as_before.note"), yes: t("invite.make"), submit });
}

// Also on a door that has a hub, since one that was revoked or whose hub has moved must join again.
export const joinRow = () => !site.is_hub && row(t("join"), "", joinHub, t(site.has_hub ? "join.again" : "join.note"));

async function joinHub() {
  let joined;
  async function send(body) {
    await insist(t("join"), t("join.effect"), t("join"));
    joined = await busy(t("join"), admin("POST", "join", { body }));
  }
  const way = await choose(
    t("join"),
    [
      ["stick", t("join.stick")],
      ["typed", t("join.type")],
    ],
    t("join.how"),
  );
  if (way === "typed") await ask(t("invitation"), { required: true, hint: t("join.format"), submit: (invitation) => send({ invitation }) });
  const file = way === "stick" && (await chooseFromStick("invitations"));
  if (file) await send({ file });
  if (joined) await awaitRestart(t("join"), notice(t("join.done", joined), "good"));
}
