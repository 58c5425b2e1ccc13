// The desk's menu. It counts alarms and warnings, so that they show on every page.

import { emergencies, warnings } from "../admin/concerns.js";
import { loadStanding } from "../admin/doors/door-states.js";
import { drafts, offerToDiscard } from "../admin/drafts.js";
import { tiles } from "../admin/pages.js";
import { badge } from "../admin/parts/cards.js";
import { link } from "../admin/places.js";
import { me, signOut } from "../admin/shell.js";
import { button, el, icon, present } from "../dom.js";
import { site } from "../site.js";
import { t } from "../text.js";

const OVERVIEW = "M4 4h7v9H4zM15 4h5v5h-5zM15 13h5v7h-5zM4 17h7v3H4z";
const STARTS_A_SECTION = ["people", "door", "health"];
const sidebar = document.querySelector(".sidebar");
const counts = { door: el("span"), health: el("span") };
let drawnFor;

export const brand = () =>
  el("div", { class: "brand" }, icon("hand", "logo"), el("span", {}, el("strong", {}, "palmgate"), el("small", {}, site.name)));

async function leave() {
  const [draft] = drafts.values();
  if (!draft || (await offerToDiscard(draft))) signOut();
}

function draw() {
  const sections = [[]];
  for (const [symbol, label, name] of [...(me.role === "admin" ? [[OVERVIEW, t("overview"), "overview"]] : []), ...tiles()]) {
    if (STARTS_A_SECTION.includes(name) && sections[0].length) sections.push([]);
    sections
      .at(-1)
      .push(el("li", {}, link([icon(symbol), el("span", {}, label), counts[name]], name, {}, { "data-page": name })));
  }
  const account = el(
    "div",
    { class: "account" },
    el("span", {}, me.id, el("small", {}, t(`role.${me.role}`))),
    button(t("sign_out"), leave),
  );
  sidebar.replaceChildren(brand(), ...sections.map((items) => el("ul", {}, items)), account);
}

export function showSidebar(current) {
  sidebar.hidden = !me.role;
  const wanted = JSON.stringify([me, site.name, t("overview"), tiles()]);
  if (me.role && wanted !== drawnFor) draw();
  drawnFor = wanted;
  for (const each of sidebar.querySelectorAll("a")) each.ariaCurrent = each.dataset.page === current ? "page" : null;
}

export async function countConcerns() {
  const standing = await loadStanding();
  const show = (node, { length }, tone) => node.replaceChildren(...present(length > 0 && badge(`${length}`, tone)));
  show(counts.door, emergencies(standing), "bad");
  show(counts.health, warnings(standing), "warn");
}
