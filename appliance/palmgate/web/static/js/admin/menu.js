// The touchscreen's menu, with whatever needs an admin's attention above it.

import { admin } from "../api.js";
import { button, el, icon } from "../dom.js";
import { t } from "../text.js";
import { openPlace, tiles } from "./pages.js";
import { leadingNotice } from "./parts/cards.js";
import { enrollSomeoneNew } from "./people/enroll.js";
import { live, me, page, signOut } from "./shell.js";

// The most pressing concern, as [text, name of the page that deals with it, tone].
async function loadConcern() {
  if (me.role !== "admin") return null;
  const { alarms, lockdown, warnings } = (await admin("GET", "health")).status;
  // A duress alarm must not show itself to whoever stands beside the admin, so none is named here.
  if (alarms.length) return [t("see_alarms"), "door", ""];
  if (lockdown) return [t("denied.lockdown"), "door", "bad"];
  if (warnings.rig || warnings.view) return [t("rig.needed"), "rig", ""];
  return Object.keys(warnings).length ? [t("see_health"), "health", ""] : null;
}

const concernNotice = ([text, place, tone]) => leadingNotice(text, "", () => openPlace(place, menu), tone);
const tile = (symbol, label, action) => button([icon(symbol), label], action);

export function menu() {
  return live(loadConcern, (concern) => {
    const others = tiles().map(([symbol, label, place]) => tile(symbol, label, () => openPlace(place, menu)));
    page(t("admin"), {
      actions: button(t("sign_out"), signOut),
      body: [concern && concernNotice(concern), el("div", { class: "tiles" }, tile("add", t("enroll"), () => enrollSomeoneNew(menu)), others)],
    });
  });
}
