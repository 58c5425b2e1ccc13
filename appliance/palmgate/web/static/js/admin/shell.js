// What all admin pages share: their frame, the session's idle timer, and how errors show.

import { admin, Lapsed, session } from "../api.js";
import { closeDialogs, tell } from "../dialogs.js";
import { button, el, icon, notice } from "../dom.js";
import { t } from "../text.js";

const root = document.querySelector("#admin");
export const me = { id: null, role: null };
let afterSignOut, idleMs, idleTimer;
let reportedAt = 0;

export function onSignedOut(action) {
  afterSignOut = action;
}

export function startSession({ token, id, role, idle_s }) {
  Object.assign(me, { id, role });
  [session.token, idleMs, reportedAt] = [token, 1000 * idle_s, performance.now()];
  stayAwake();
}

export function signOut() {
  if (session.token) admin("DELETE", "session").catch(() => {});
  endSession();
}

function endSession() {
  if (!session.token) return;
  session.token = me.role = null;
  clearTimeout(idleTimer);
  closeDialogs();
  afterSignOut();
}
session.onLapse = endSession;

// The daemon keeps its own timer, and hears of touches a few times in each period.
export function stayAwake() {
  if (!session.token) return;
  clearTimeout(idleTimer);
  idleTimer = setTimeout(signOut, idleMs);
  if (performance.now() - reportedAt > idleMs / 10) {
    reportedAt = performance.now();
    admin("POST", "session").catch(() => {});
  }
}
for (const event of ["pointerdown", "keydown"]) addEventListener(event, stayAwake);

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (!(event.reason instanceof Lapsed)) tell(t("problem"), notice(event.reason.message, "bad"));
});

export function page(title, { back, actions, body, footer, isPublic }) {
  if (!session.token && !isPublic) return; // an answer that arrived after signing out
  const heading = el("h1", { tabindex: -1 }, title);
  const scrolled = root.querySelector("h1")?.textContent === title ? root.querySelector(".body").scrollTop : 0;
  const content = el("div", { class: "body", tabindex: 0, role: "group", "aria-label": title }, [body].flat(2));
  root.replaceChildren(
    el("header", {}, back && button(icon("back"), back, { "aria-label": t("back") }), heading, actions),
    content,
    footer ? el("footer", {}, footer) : "",
  );
  content.scrollTop = scrolled;
  heading.focus();
}

export const primary = (label, action) => button(label, action, { class: "primary" });

// An action that ends by showing a page afresh.
export const andThen = (action, show) => async () => {
  await action();
  await show();
};

// A list that fetches more on request. `fetchRows` returns the next rows, and whether more remain.
export async function pagedList(fetchRows) {
  const list = el("div", { class: "list" });
  const more = button(t("more"), load);
  async function load() {
    const [rows, hasMore] = await fetchRows(list.children.length);
    list.append(...rows);
    more.hidden = !hasMore;
  }
  await load();
  return list.children.length ? [list, more] : el("p", { class: "soft" }, t("nothing"));
}

export function download(blob, name) {
  const url = URL.createObjectURL(blob);
  el("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
