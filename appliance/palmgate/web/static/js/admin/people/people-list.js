// A list of people, as the pages for people, visitors and a group's members show it.

import { admin, session } from "../../api.js";
import { isKiosk } from "../../dialogs.js";
import { button, el, row } from "../../dom.js";
import { t } from "../../text.js";
import { showMoment } from "../../times.js";
import { inBatches } from "../parts/batches.js";
import { badge, badges, number } from "../parts/cards.js";
import { listing, offsetPager } from "../parts/table.js";
import { go, link, refresh } from "../places.js";
import { groupsAndDoors, standing, stateBadge } from "../rights.js";
import { changesToMany } from "./many.js";

const PAGE_LENGTH = isKiosk ? 30 : 50;
const MOST_AT_ONCE = 1000; // that the daemon sends

// Ticks last while the admin pages through or sorts one search, and never reach into another.
const selected = new Map();
let selectedIn;

export async function findPeople(wanted, { offset, sort = "name", descending }) {
  const found = await admin("GET", "people", { query: { ...wanted, offset, sort, descending, count: PAGE_LENGTH } });
  return { ...found, wanted, sortedBy: { sort, descending } };
}

function who(person) {
  const initials = person.name
    .split(/\s+/)
    .slice(0, 2)
    .map((word) => [...word][0])
    .join("")
    .toUpperCase();
  const avatar = el("span", { class: "avatar", "aria-hidden": true }, initials);
  return el("span", { class: "who" }, avatar, link(person.name, "person", { id: person.id }), kindBadge(person));
}

const kindBadge = ({ role, is_visitor }) => (role ? badge(t(`role.${role}`)) : is_visitor && badge(t("visitor")));

function means({ hands, has_pin, card, is_visitor }) {
  const has = [
    hands.length && t("hands.count", { count: hands.length }),
    (has_pin || (is_visitor && !card)) && t("pin"),
    card && t("card"),
  ];
  return has.filter(Boolean).join(", ") || t("no_hands");
}

function asRow(person) {
  const notes = [!person.is_visitor && person.id, ...groupsAndDoors(person), means(person)];
  if (person.is_visitor && person.valid_until) notes.push(t("until", { time: showMoment(person.valid_until) }));
  const marks = badges(kindBadge(person), standing(person) !== "active" && stateBadge(person));
  return row(person.name, marks, () => go("person", { id: person.id }), notes.filter(Boolean).join(" · "));
}

function selection({ people, total, wanted }) {
  const search = JSON.stringify([session.token, wanted]);
  if (search !== selectedIn) selected.clear();
  selectedIn = search;
  const boxes = new Map(people.map((person) => [person, tickBox(t("select", person), [person])]));
  const wholePage = tickBox(t("select.page"), people);
  const count = el("strong", { role: "status" });
  const everyMatch = button(t("select.all", { number: number(total) }), selectEveryMatch);
  const bar = el("div", { class: "selection" }, count, everyMatch, changesToMany(selected));

  function tickBox(label, ticked) {
    function change({ target }) {
      for (const person of ticked) target.checked ? selected.set(person.id, person) : selected.delete(person.id);
      draw();
    }
    return el("input", { type: "checkbox", "aria-label": label, change });
  }

  async function selectEveryMatch() {
    await inBatches(t("people"), total, MOST_AT_ONCE, async (offset) => {
      const found = await admin("GET", "people", { query: { ...wanted, sort: "id", offset, count: MOST_AT_ONCE } });
      for (const person of found.people) selected.set(person.id, person);
    }).finally(refresh);
  }

  function draw() {
    for (const [person, box] of boxes) box.checked = selected.has(person.id);
    wholePage.checked = people.every((person) => selected.has(person.id));
    wholePage.indeterminate = !wholePage.checked && people.some((person) => selected.has(person.id));
    count.textContent = t("selected", { number: number(selected.size) });
    [bar.hidden, everyMatch.hidden] = [!selected.size, !wholePage.checked || selected.size >= total];
  }
  draw();
  return { column: { label: wholePage, style: "tick", cell: (person) => boxes.get(person) }, bar };
}

export function peopleList(found, { title, actions, empty } = {}) {
  const { column, bar } = isKiosk ? {} : selection(found);
  const limit = (sort) => ({ label: t(sort), sort, cell: (person) => person[sort] && el("time", {}, showMoment(person[sort])) });
  return listing(found.people, {
    title,
    actions,
    empty,
    columns: [
      column,
      { label: t("name"), sort: "name", cell: who },
      found.wanted.visitors ? limit("valid_from") : { label: t("id"), sort: "id", cell: (person) => person.id },
      limit("valid_until"),
      { label: t("person.groups"), sort: "groups", cell: (person) => badges(groupsAndDoors(person).map((name) => badge(name))) },
      { label: t("means"), cell: means },
      { label: t("state"), sort: "state", cell: stateBadge },
    ],
    asRow,
    rowStyle: (person) => (standing(person) === "active" ? undefined : "barred"),
    sortedBy: found.sortedBy,
    below: [offsetPager(found.total, PAGE_LENGTH), bar],
  });
}
