// How well recognition is doing at this site.

import { admin } from "../api.js";
import { confirm } from "../dialogs.js";
import { button, el, row } from "../dom.js";
import { language, t } from "../text.js";
import { personPage } from "./person.js";
import { andThen, page } from "./shell.js";

const LEAST_CHANCE = 1e-9; // an extrapolation says nothing useful beyond this

export async function matchingPage(back) {
  const again = () => matchingPage(back);
  const now = await admin("GET", "matching");
  const odds = (1 / Math.max(now.stranger_chance, LEAST_CHANCE)).toLocaleString(language, { maximumSignificantDigits: 1 });
  const basis = t(now.comparisons ? "chance.estimated" : "chance.assumed", { count: now.comparisons.toLocaleString(language) });
  const check = (reset) => andThen(() => admin("POST", "matching/check", { body: { reset } }), again);

  async function undo() {
    if (await confirm(t("adapted.undo"), t("adapted.undo.note"), t("adapted.undo"), "danger")) await admin("DELETE", "adaptation", { query: { everyone: true } });
  }

  const slipping = now.slipping.map((each) => row(each.id, `${each.first_score.toFixed(1)} → ${each.recent_score.toFixed(1)}`, () => personPage(each.id, again)));
  page(t("matching"), {
    back,
    actions: [now.tightening > 0 && button(t("threshold.reset"), check(true)), button(t("threshold.check"), check(false))],
    body: [
      row(t("chance"), t("chance.odds", { odds }), null, basis),
      row(t("threshold"), now.threshold.toFixed(2), null, now.tightening > 0 && t("threshold.tightened", now)),
      row(t("adapted"), `${now.adapted_hands}`, now.adapted_hands > 0 && andThen(undo, again)),
      el("h2", {}, t("slipping")),
      slipping.length ? slipping : el("p", { class: "soft" }, t("nothing")),
    ],
  });
}
