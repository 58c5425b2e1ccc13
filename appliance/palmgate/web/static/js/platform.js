// What the kiosk sees: its state, and a picture of the platform with the pegs that are touched.

import { pause, request } from "./api.js";
import { el, icon } from "./dom.js";
import { rigPicture } from "./door/rig-picture.js";
import { language, t } from "./text.js";

const SILENCE_MS = 2500; // the daemon answers every second
const PREVIEW_MS = 150;

export const kiosk = { state: null, now: null };

// `state` is null whenever the daemon does not answer, so nothing old stays on the screen.
export async function watchKiosk(onUpdate) {
  let seen;
  const follow = async () => {
    const update = await request("GET", "/api/screen", { query: { seen }, timeoutMs: SILENCE_MS });
    [seen, kiosk.state, kiosk.now] = [update.version, update.state, update.now];
    await onUpdate();
  };
  for (;;) {
    try {
      // A daemon can also hang in the middle of an answer, or on what `onUpdate` asks of it.
      await Promise.race([follow(), new Promise((_, giveUp) => setTimeout(giveUp, 2 * SILENCE_MS))]);
    } catch {
      [seen, kiosk.state] = [null, null];
      await onUpdate();
      await pause(500);
    }
  }
}

export function coaching() {
  const { placement } = kiosk.state ?? {};
  return { partial: t("coach.partial"), steady: t("coach.steady"), judged: t("coach.lift") }[placement];
}

export function platformView() {
  const [frame, pegs] = [el("div", { class: "picture" }), el("div", { class: "pegs", role: "img" })];
  const preview = el("img", { alt: "" });
  let shown;
  const reload = () => shown === "live" && preview.isConnected && (preview.src = `/api/screen/preview.jpg?at=${Date.now()}`);
  for (const event of ["load", "error"]) {
    preview.addEventListener(event, () => {
      preview.style.visibility = event === "load" ? "visible" : "hidden";
      setTimeout(reload, PREVIEW_MS);
    });
  }

  function update(symbol) {
    const { pegs: touched = [], sensors_mm: sensors = [] } = kiosk.state ?? {};
    const wanted = symbol ?? ((kiosk.state?.placement ?? "none") !== "none" ? "live" : `${language} ${sensors}`);
    if (wanted !== shown) {
      shown = wanted;
      preview.style.visibility = "hidden"; // until the first new frame: the last was someone else's
      frame.replaceChildren(...(shown === "live" ? [preview, pegs] : [symbol ? icon(symbol, "art") : rigPicture(sensors, t("rig_picture"))]));
      reload();
    }
    pegs.ariaLabel = t("pegs", { touched: touched.filter(Boolean).length, all: touched.length });
    pegs.replaceChildren(...touched.map((on) => el("span", { class: on ? "on" : "" }, on && "✓")));
  }
  return { frame, update };
}
