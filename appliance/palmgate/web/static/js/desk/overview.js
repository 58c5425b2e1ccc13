// The desk's first page: doors, alarms and today's entries, live.

import { concernNotice, warnings } from "../admin/concerns.js";
import { alarmsCard, controlsForAll, doorCards } from "../admin/doors/door.js";
import { needsAttention } from "../admin/doors/door-card.js";
import { hasJoined, loadStanding } from "../admin/doors/door-states.js";
import { entryRow } from "../admin/log-entries.js";
import { card, number, remark } from "../admin/parts/cards.js";
import { adjust, link } from "../admin/places.js";
import { admin } from "../api.js";
import { button, el, icon } from "../dom.js";
import { site } from "../site.js";
import { t } from "../text.js";
import { showDay, siteToday } from "../times.js";
import { chart } from "./chart.js";

const AT_THE_DOOR = ["granted", "passed", "denied", "unlocked"];
const LATEST = 9;
const SHOWN_DOORS = 6;
const DAY_MS = 86_400_000;
let counted = {};

// Counting reads a whole day of the log, so it waits for a new entry or a new minute.
async function load({ day = siteToday() }) {
  const [standing, newest] = await Promise.all([
    loadStanding(),
    admin("GET", "log", { query: { event: AT_THE_DOOR, count: LATEST } }),
  ]);
  const latest = newest.filter((entry) => entry.at.startsWith(siteToday()));
  const asOf = [day, standing.status.time, latest[0]?.seq].join();
  if (asOf !== counted.asOf) {
    const hoursOf = (each) => admin("GET", "log/hours", { query: { day: each } });
    const [today, other, inside] = await Promise.all([
      hoursOf(siteToday()),
      day !== siteToday() && hoursOf(day),
      admin("GET", "inside"),
    ]);
    counted = { asOf, today, charted: other || today, inside: inside.length };
  }
  return { standing, latest, day, ...counted };
}

const figure = (label, count, name, query) =>
  link([el("span", {}, label), el("strong", {}, number(count))], name, query, { class: "card figure" });

function dayStepper(day) {
  function step(symbol, label, days) {
    const next = new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);
    const node = button(icon(symbol), () => adjust({ day: next !== siteToday() && next }), { "aria-label": label });
    node.disabled = next > siteToday();
    return node;
  }
  const name = day === siteToday() ? t("today") : showDay(day, { weekday: "short", day: "numeric", month: "short" });
  return el(
    "div",
    { class: "toolbar stepper" },
    el("span", { class: "soft" }, name),
    step("back", t("chart.earlier"), -1),
    step("next", t("chart.later"), 1),
  );
}

// Of many doors, only those that are not simply locked and well.
function someDoors(doors) {
  if (doors.length <= SHOWN_DOORS) return doorCards(doors);
  const notable = doors.filter(needsAttention);
  const counts = { well: number(doors.length - notable.length), total: number(doors.length) };
  return [notable.length > 0 && doorCards(notable.slice(0, SHOWN_DOORS)), el("p", {}, t("overview.doors", counts), " ", link(t("log.whole"), "door"))];
}

function view({ standing, latest, day, today, charted, inside }) {
  const { status, doors } = standing;
  const total = (kind) => today.reduce((sum, hour) => sum + hour[kind], 0);
  const span = { since: siteToday(), until: siteToday() };
  const concerns = warnings(standing);
  const left = [!site.is_hub && doorCards(doors), card(t("chart"), chart(charted, day), dayStepper(day))];
  const right = card(
    t("overview.latest"),
    latest.length ? latest.map((entry) => entryRow(entry)) : remark(t("overview.quiet")),
    link(t("log.whole"), "log", span),
  );
  return {
    title: t("overview"),
    actions: el("span", { class: "soft" }, `${showDay(status.time, { dateStyle: "full" })}, ${status.time.slice(11)}`),
    body: [
      status.alarms.length > 0 && alarmsCard(status.alarms),
      el(
        "div",
        { class: "figures" },
        figure(t("overview.entered"), total("entered"), "log", span),
        figure(t("overview.refused"), total("refused"), "log", { ...span, event: "denied" }),
        figure(t("overview.inside"), inside, "inside"),
        figure(t("people"), status.people, "people"),
      ),
      site.is_hub && [controlsForAll(standing), someDoors(doors.filter(hasJoined))],
      el(
        "div",
        { class: "columns wide-first" },
        el("div", { class: "stack" }, left, concerns.map(concernNotice)),
        el("div", { class: "stack" }, right),
      ),
    ],
  };
}

export const overviewPage = { isLive: true, load, view };
