// The public screen.

import { request } from "./api.js";
import { ask, closeDialogs } from "./dialogs.js";
import { button, el, icon } from "./dom.js";
import { followPanel, lamp } from "./panel.js";
import { coaching, kiosk, platformView } from "./platform.js";
import { play } from "./sounds.js";
import { language, t } from "./text.js";

const root = document.querySelector("#walk-up");
const [site, time] = [el("h1", {}, "palmgate"), el("time")];
const [headline, detail] = [el("p", { class: "headline" }), el("p", { class: "detail soft" })];
const [platform, footer] = [platformView(), el("footer")];
root.append(
  el("header", {}, site, lamp, time),
  el("div", { class: "stage" }, platform.frame, el("div", { role: "status" }, headline, detail)),
  footer,
);
let sounded, buttonsShown, waitedFor;

const coachesNextHand = (state) => ["partial", "steady"].includes(state.placement);

// Returns the tone, the symbol, the headline and the detail.
function message(state) {
  if (!state || state.out_of_service) return ["warn", "warning", t("out_of_service"), t("out_of_service.next")];
  const { result, panel } = state;
  // A panel answers with its light, which outlasts the result, though not the next placement.
  const isAnswered = panel?.light.is_answer && (result ? result.outcome === "passed" : !state.waiting_for && !coachesNextHand(state));
  if (isAnswered && panel.light.on_color === "green") return ["good", "good", t("granted"), result?.name ?? ""];
  if (isAnswered && panel.light.on_color === "red") return ["bad", "bad", t("panel.refused"), t("denied.see_admin.next")];
  if (result?.outcome === "passed") return ["", "lock", t("panel.asked"), ""];
  if (result?.outcome === "accept") return ["good", "good", t("granted"), result.name];
  if (result?.outcome === "reject") return ["bad", "bad", t(`denied.${result.message}`), t(`denied.${result.message}.next`)];
  if (result?.outcome === "retry") return ["warn", "again", t("try_again"), t(`retry.${result.message}`)];
  if (result) return ["warn", "warning", t("fault"), t("out_of_service.next")];
  if (state.lockdown) return ["bad", "lock", t("denied.lockdown"), t("denied.lockdown.next")];
  if (state.enrolling) return ["warn", "add", t("enrolling"), t("denied.wait.next")];
  if (panel && !panel.online) return ["warn", "warning", t("denied.panel_offline"), t("denied.panel_offline.next")];
  if (state.open_hours) return ["", "unlock", t("open_hours"), t("open_hours.next")];
  if (state.camera_fault) return ["warn", "keypad", t("no_camera"), t("no_camera.next")];
  if (coaching()) return ["", null, coaching(), ""];
  if (state.mode === "id_then_hand" && !state.waiting_for) return ["", "keypad", t("idle.id"), t("idle.id.next")];
  return ["", null, t(state.waiting_for ? "idle.now" : "idle"), t("idle.next")];
}

// A failure shows as out of service anyway.
const send = (path, body) => request("POST", `/api/screen/${path}`, { body }).catch(() => {});

async function enterId(withPin) {
  const id = await ask(t("your_id"), { kind: "id" });
  const pin = id && withPin ? await ask(t("your_pin"), { kind: "pin" }) : undefined;
  if (id && pin !== null) await send("keypad", { id, pin });
}

async function enterPin() {
  closeDialogs();
  const pin = await ask(t("your_pin"), { kind: "pin" });
  if (pin !== null) await send("keypad", { pin });
  else if (kiosk.state?.waiting_for === "pin") await send("cancel");
}

function showButtons(state, openAdmin) {
  const wanted = state && [language, state.mode, state.waiting_for].join();
  if (wanted === buttonsShown) return;
  buttonsShown = wanted;
  if (!state) return footer.replaceChildren();
  const needsId = state.mode === "id_then_hand" && !state.waiting_for;
  footer.replaceChildren(
    button([icon("keypad"), t("id_and_pin")], () => enterId(true)),
    needsId ? button(t("enter_id"), () => enterId(false), { class: "primary" }) : "",
    state.waiting_for ? button(t("cancel"), () => send("cancel")) : "",
    button(icon("settings"), openAdmin, { "aria-label": t("admin") }),
  );
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text; // or a screen reader would repeat it
}

export function showWalkUp(openAdmin) {
  const { state, now } = kiosk;
  const [tone, symbol, ...texts] = message(state);
  root.className = tone;
  platform.update(symbol);
  [headline, detail].forEach((node, index) => setText(node, texts[index]));
  showButtons(state, openAdmin);
  followPanel(state?.panel);
  time.textContent = state ? now.toLocaleTimeString(language, { timeStyle: "short", timeZone: state.time_zone ?? undefined }) : "";
  if (state) setText(site, state.site);
  if (state?.result && state.result.number !== sounded && state.sounds && state.result.outcome !== "passed") play(tone);
  sounded = state?.result?.number;
  if (!root.hidden) {
    if (state?.waiting_for === "pin" && waitedFor !== "pin") enterPin();
    else if (!state || (waitedFor === "pin" && state.waiting_for !== "pin")) closeDialogs();
  }
  waitedFor = state?.waiting_for;
}
