// Who is signed in, whether they have handed the screen over, and the idle timer that signs them out after a warning.

import { admin, session } from "../api.js";
import { closeDialogs } from "../dialogs.js";
import { button, el } from "../dom.js";
import { open, VISITORS } from "../input/frame.js";
import { t } from "../text.js";
import { drafts } from "./drafts.js";

const WARN_MS = 20_000;
const TICK_MS = 250;

export const me = { id: null, role: null };
// A page may name what signing out would lose, and the warning then says so.
export const atStake = { note: null };
let afterSignOut, idleMs, reportedAt, ticker, warning;

export function onSignedOut(action) {
  afterSignOut = action;
}

export function startSession({ token, id, role, idle_s }) {
  Object.assign(me, { id, role });
  [session.token, idleMs, reportedAt] = [token, 1000 * idle_s, performance.now()];
  clearInterval(ticker);
  ticker = setInterval(countDown, TICK_MS);
}

export function signOut() {
  if (session.token) admin("DELETE", "session").catch(() => {});
  endSession();
}

// From here on, the daemon refuses all but this person's enrollment.
export async function handOver(subject) {
  session.isHandedOver = true; // already, since the page that is leaving may still refresh itself
  try {
    await admin("POST", "enrollment/handover", { body: subject });
  } catch (error) {
    session.isHandedOver = error.code === "handed_over";
    throw error;
  }
}

export async function takeBack(password) {
  await admin("POST", "session/confirm", { body: { password } });
  session.isHandedOver = false;
}

function endSession() {
  if (!session.token) return;
  session.isHandedOver = false;
  session.token = me.role = atStake.note = null;
  drafts.clear();
  clearInterval(ticker);
  closeDialogs();
  afterSignOut();
}
session.onLapse = endSession;
session.onMissedHandover = signOut;

// The daemon keeps the real timer, and hears of touches every so often.
export function stayAwake() {
  if (!session.token || performance.now() - reportedAt < idleMs / 20) return;
  reportedAt = performance.now();
  admin("POST", "session").catch(() => {});
}
for (const name of ["pointerdown", "keydown"]) addEventListener(name, (event) => event.target.closest?.(`.${VISITORS}`) || stayAwake());

function countDown() {
  const leftMs = reportedAt + idleMs - performance.now();
  if (leftMs <= 0) return signOut();
  if (leftMs > Math.min(WARN_MS, idleMs / 4) || document.querySelector(`.${VISITORS}`)) return warning?.close();
  warning ??= warn();
  const [draft] = drafts.values();
  const lost = draft ? t("draft.note", draft) : atStake.note;
  warning.words.textContent = [t("idle_warning.note", { count: Math.ceil(leftMs / 1000) }), lost].filter(Boolean).join(" ");
}

function warn() {
  const shown = { words: el("p", { role: "timer" }) };
  open(t("idle_warning"), (close) => {
    shown.close = close;
    return { body: shown.words, below: el("footer", {}, button(t("idle_warning.stay"), stayAwake, { class: "primary" })) };
  }).then(() => (warning = null));
  return shown;
}
