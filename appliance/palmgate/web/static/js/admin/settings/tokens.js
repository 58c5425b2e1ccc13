// API tokens, by which programs sign in.

import { admin } from "../../api.js";
import { chooseMany, insist, tell } from "../../dialogs.js";
import { button, el, row } from "../../dom.js";
import { askForm } from "../../form.js";
import { t } from "../../text.js";
import { card, remark } from "../parts/cards.js";
import { changing } from "../places.js";

const SCOPES = ["read", "people", "door", "administer"];
const showScopes = (scopes) => SCOPES.filter((scope) => scopes.includes(scope)).map((scope) => t(`scope.${scope}`)).join(", ");
const chooseScopes = (chosen) => chooseMany(t("token.scopes"), SCOPES.map((scope) => [scope, t(`scope.${scope}`), t(`scope.${scope}.note`)]), chosen);

async function create() {
  let token;
  const submit = async (body) => ({ token } = await admin("POST", "tokens", { body }));
  const fields = [
    { name: "name", label: t("name"), required: true },
    { name: "scope", label: t("token.scopes"), required: true, question: chooseScopes, show: showScopes },
  ];
  if (!(await askForm(t("token.new"), fields, { values: { scope: ["read"] }, submit }))) return;
  await tell(t("token.new"), [el("p", {}, t("token.once")), el("p", { class: "secret" }, token)]);
}

async function revoke({ id, name }) {
  await insist(t("token.revoke"), t("token.revoke.effect", { name }), t("token.revoke"));
  await admin("DELETE", "tokens", { query: { id } });
}

const tokenRow = (token) => row(token.name, t("token.revoke"), changing(() => revoke(token)), `${showScopes(token.scopes)} · ${token.owner}`);

export const tokensPage = {
  parent: "settings",
  isLive: true,
  load: () => admin("GET", "tokens"),
  view: (tokens) => ({
    title: t("tokens"),
    actions: button(t("add"), changing(create)),
    body: [remark(t("tokens.note")), tokens.length > 0 && card(null, tokens.map(tokenRow))],
  }),
};
