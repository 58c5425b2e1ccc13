// The log, with its filters and exports.

import { admin } from "../api.js";
import { busy, isKiosk, tell } from "../dialogs.js";
import { button, el, notice } from "../dom.js";
import { language, t, translated } from "../text.js";
import { siteToday } from "../times.js";
import { exportTable } from "./data.js";
import { doorNames } from "./doors/door-states.js";
import { actor, entryRow, eventBadge, eventName, reason, when, whose, whoseLink } from "./log-entries.js";
import { number } from "./parts/cards.js";
import { filterBar, shortcut } from "./parts/filters.js";
import { listing, offsetPager, pager } from "./parts/table.js";
import { here } from "./places.js";
import { hasManyDoors } from "./rights.js";

const PAGE_LENGTH = isKiosk ? 30 : 50;
const SORTED_AT_MOST = 1000; // the daemon sorts only by time, since a log may have millions of entries
const SHOWN_PROBLEMS = 20;
const FILTERS = ["name", "person", "event", "door", "since", "until", "from_time", "to_time"];
const EVENTS = [
  "granted",
  "passed",
  "denied",
  "retry",
  "alarm",
  "unlocked",
  "lockdown",
  "door",
  "enrolled",
  "changed",
  "removed",
  "exported",
  "sign-in",
  "fault",
];
const SORT_KEYS = { event: eventName, name: whose, door: (entry) => entry.door, words: reason, actor };

const filtersOf = (query) => Object.fromEntries(FILTERS.map((name) => [name, query[name]]));

// `pages` holds the last entry of each page before this one, so new entries do not shift the pages.
async function pageByTime(query, descending) {
  const passed = query.pages?.split(",") ?? [];
  const from = descending ? { before_seq: passed.at(-1) } : { after_seq: passed.at(-1) ?? 0 };
  const found = await admin("GET", "log", { query: { ...filtersOf(query), ...from, count: PAGE_LENGTH + 1 } });
  const entries = found.slice(0, PAGE_LENGTH);
  const earlier = passed.length > 0 && { pages: passed.slice(0, -1).join() };
  const later = found.length > PAGE_LENGTH && { pages: [...passed, entries.at(-1).seq].join() };
  return { entries, below: (earlier || later) && pager(t("page.number", { number: passed.length + 1 }), earlier, later) };
}

async function pageByColumn(query, key) {
  const found = await admin("GET", "log", { query: { ...filtersOf(query), count: SORTED_AT_MOST } });
  const { compare } = new Intl.Collator(language, { numeric: true });
  found.sort((a, b) => !key(a) - !key(b) || (query.descending ? -1 : 1) * compare(key(a), key(b))); // blanks last
  const offset = Number(query.offset ?? 0);
  return {
    entries: found.slice(offset, offset + PAGE_LENGTH),
    caveat: found.length === SORTED_AT_MOST && notice(t("log.sorted_some", { number: number(SORTED_AT_MOST) })),
    below: offsetPager(found.length, PAGE_LENGTH),
  };
}

async function load(query) {
  const sortedBy = query.sort ? query : { sort: "at", descending: true };
  const key = SORT_KEYS[sortedBy.sort];
  const [found, doors] = await Promise.all([
    key ? pageByColumn(query, key) : pageByTime(query, sortedBy.descending),
    doorNames(),
  ]);
  return { ...found, sortedBy, doors };
}

async function check() {
  const problems = await busy(t("log.check"), admin("GET", "log/problems"));
  await tell(
    t("log.check"),
    problems.length ? problems.slice(0, SHOWN_PROBLEMS).map((each) => notice(each, "bad")) : notice(t("log.intact"), "good"),
  );
}

function view({ entries, caveat, below, sortedBy, doors }) {
  const filters = [
    { name: "name", label: t("name") },
    { name: "person", label: t("id"), isHidden: true },
    { name: "event", label: t("log.event"), options: EVENTS.map((event) => [event, translated("event", event)]) },
    hasManyDoors() && { name: "door", label: t("door"), options: doors.map((door) => [door, door]) },
    { name: "since", label: t("log.since"), kind: "date" },
    { name: "until", label: t("log.until"), kind: "date" },
    { name: "from_time", label: t("log.from_time"), kind: "time" },
    { name: "to_time", label: t("log.to_time"), kind: "time" },
  ];
  const columns = [
    { label: t("time"), sort: "at", cell: (entry) => el("time", { title: entry.at }, when(entry)) },
    { label: t("log.event"), sort: "event", cell: eventBadge },
    { label: t("name"), sort: "name", cell: whoseLink },
    hasManyDoors() && { label: t("door"), sort: "door", cell: (entry) => entry.door },
    { label: t("details"), sort: "words", cell: reason },
    { label: t("log.actor"), sort: "actor", cell: actor },
  ];
  return {
    title: t("log"),
    actions: [
      button(t("log.check"), check),
      button(t(isKiosk ? "export.stick" : "export.download"), () => exportTable("log", filtersOf(here().query))),
    ],
    toolbar: filterBar(filters, shortcut(t("today"), { since: siteToday(), until: siteToday() })),
    body: [caveat, listing(entries, { columns, asRow: (entry) => entryRow(entry), sortedBy, below, empty: t("log.none") })],
  };
}

export const logPage = { load, view };
