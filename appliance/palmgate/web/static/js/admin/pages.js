// Every admin page by its name, and the touchscreen's way into them.

import { t } from "../text.js";
import { commission } from "./commission.js";
import { dataPage } from "./data.js";
import { clashesPage } from "./doors/clashes.js";
import { doorPage } from "./doors/door.js";
import { otherDoorPage } from "./doors/other-door.js";
import { healthPage } from "./health.js";
import { insidePage } from "./inside.js";
import { logPage } from "./log.js";
import { matchingPage } from "./matching.js";
import { groupPage } from "./people/group.js";
import { groupsPage } from "./people/groups.js";
import { importPage } from "./people/import.js";
import { passesPage } from "./people/passes.js";
import { peoplePage } from "./people/people.js";
import { personPage } from "./people/person.js";
import { follow, refresh } from "./places.js";
import { doorsTitle } from "./rights.js";
import { SETTINGS_PAGES } from "./settings/settings.js";
import { me } from "./shell.js";

export const PAGES = {
  people: peoplePage,
  person: personPage,
  import: importPage,
  visitors: passesPage,
  groups: groupsPage,
  group: groupPage,
  door: doorPage,
  "other-door": otherDoorPage,
  clashes: clashesPage,
  inside: insidePage,
  log: logPage,
  health: healthPage,
  matching: matchingPage,
  data: dataPage,
  ...SETTINGS_PAGES,
};

const PASS = "M3 6h18v13H3zM8.5 9.5a1.7 1.7 0 1 0 0 3.4a1.7 1.7 0 0 0 0-3.4M5.8 16c.6-2.2 4.8-2.2 5.4 0M14 11h4M14 14h3";
const HOUSE = "M3 11l9-8l9 8M5 9.5V21h14V9.5M12 10.5a2 2 0 1 0 0 4a2 2 0 0 0 0-4M8.5 21c0-5 7-5 7 0";

// [icon, label, name] for each page that a menu offers to whoever is signed in.
export function tiles() {
  const forAdmins = (...tile) => me.role === "admin" && tile;
  const all = [
    ["people", "people"],
    [PASS, "visitors"],
    forAdmins("calendar", "groups"),
    forAdmins("lock", "door"),
    [HOUSE, "inside"],
    forAdmins("log", "log"),
    forAdmins("health", "health"),
    forAdmins("data", "data"),
    forAdmins("settings", "settings"),
  ];
  return all.filter(Boolean).map(([symbol, name]) => [symbol, name === "door" ? doorsTitle() : t(name), name]);
}

// The touchscreen has no address bar, so its trail is a list. Going back from the first place calls `leave`.
export function openPlace(name, leave) {
  const places = [{ name, query: {} }];
  const scrolls = [];
  const trail = {
    current: () => places.at(-1),
    push: (place) => (scrolls[places.push(place)] = 0),
    replace: (place) => places.splice(-1, 1, place),
    hasPrevious: () => true,
    back: () => (places.length > 1 ? places.pop() && refresh() : leave()),
    get scroll() {
      return scrolls[places.length] ?? 0;
    },
    set scroll(pixels) {
      scrolls[places.length] = pixels;
    },
  };
  follow(trail, (wanted) => (wanted === "rig" ? { open: commission } : PAGES[wanted]));
  return refresh();
}
