// Commissioning: one page for each step, beside the camera's picture.

import { admin, pause } from "../api.js";
import { ask, tell } from "../dialogs.js";
import { button, el, notice } from "../dom.js";
import { t, translated } from "../text.js";
import { page, primary, stayAwake } from "./shell.js";

const WATCH_MS = 150;
const METER = { min: 0.1, low: 0.275, high: 0.36, optimum: 0.6, max: 0.6 }; // low and high are the quality check's
const post = (name) => () => admin("POST", `commissioning/${name}`);
const good = (text) => notice(text, "good");

function marks(states, label) {
  const mark = (on, n) => el("span", { class: on ? "on" : "" }, on ? "✓" : `${n + 1}`);
  return el("div", { class: "steps", role: "img", "aria-label": label }, states.map(mark));
}

// Each step has its buttons, what it shows of the daemon's view, and whether it may be left.
function steps(points) {
  async function setScale() {
    if (points.length < 2) throw new Error(t("rig.pegs.note"));
    const submit = (mm) => admin("PUT", "commissioning/pegs", { body: { points, first_to_last_mm: Number(mm) } });
    await ask(t("rig.pegs.distance"), { kind: "number", submit });
  }
  return [
    {
      name: "aim",
      actions: [[t("rig.autofocus"), post("focus")]],
      show: ({ focus, best_focus, aim }) => [
        el("meter", { ...METER, value: focus, "aria-label": t("rig.focus") }),
        el("p", {}, t("rig.focus.is", { now: Math.round(100 * focus), best: Math.round(100 * best_focus) })),
        aim ? notice(translated("reason", aim)) : good(t("rig.aim.good")),
      ],
    },
    {
      name: "light",
      actions: [[t("rig.measure"), post("light")]],
      show: (view) => [view.has_light && (view.has_lamps ? good(t("rig.light.good")) : notice(t("rig.light.no_lamps")))],
      isDone: (view) => view.has_light,
    },
    {
      name: "background",
      actions: [[t("rig.measure"), post("background")]],
      show: (view) => [view.has_background && good(t("rig.background.good"))],
      isDone: (view) => view.has_background,
    },
    {
      name: "pegs",
      actions: [[t("erase"), () => points.splice(0)], [t("rig.pegs.scale"), setScale]],
      show: ({ view_width_mm }) => [view_width_mm && good(t("rig.pegs.good", { mm: Math.round(view_width_mm) }))],
      isDone: (view) => view.view_width_mm,
    },
    {
      name: "touch",
      show: ({ pegs_tested: tested }) => [
        marks(tested, t("pegs", { touched: tested.filter(Boolean).length, all: tested.length })),
        tested.every(Boolean) && good(t(tested.length ? "rig.touch.good" : "rig.touch.none")),
      ],
    },
    {
      name: "hands",
      actions: [[t("rig.measure"), post("hand")]],
      show: ({ hands, hands_wanted }) => [
        marks(Array.from({ length: Math.max(hands, hands_wanted) }, (_, n) => n < hands), t("rig.hands.are", { hands })),
        el("p", {}, t("rig.hands.are", { hands })),
      ],
      isDone: (view) => view.hands >= view.hands_wanted,
    },
    {
      name: "door",
      actions: [[t("rig.door.pulse"), () => admin("POST", "unlock", { body: { why: "commissioning" } })]],
      show: ({ door_open, door_tested }) => [
        door_open === null ? notice(t("rig.door.no_contact")) : el("p", {}, t(door_open ? "rig.door.open" : "rig.door.shut")),
        door_tested && good(t("rig.door.good")),
      ],
    },
    {
      name: "time",
      show: ({ time_sources: sources }) => [
        ...sources.map((source) => good(t(`rig.time.${source}`))),
        !sources.length && notice(t("rig.time.none")),
      ],
    },
  ];
}

function cameraView(points, isMarking) {
  const picture = el("img", { alt: t("rig.picture") });
  const frame = el("div", { class: "marked" }, picture);
  picture.addEventListener("click", ({ offsetX, offsetY }) => {
    if (isMarking()) points.push([offsetX / picture.width, offsetY / picture.height].map((share) => Math.min(Math.max(share, 0), 1)));
  });

  function drawPoints() {
    frame.replaceChildren(picture);
    for (const [n, [x, y]] of points.entries()) {
      const mark = el("span", { "aria-hidden": true }, `${n + 1}`);
      Object.assign(mark.style, { left: `${100 * x}%`, top: `${100 * y}%` });
      frame.append(mark);
    }
  }

  async function refresh() {
    const old = picture.src;
    picture.src = URL.createObjectURL(await admin("GET", "commissioning/picture.jpg", { raw: true }));
    URL.revokeObjectURL(old);
  }
  return { frame, refresh, update: () => frame.children.length === points.length + 1 || drawPoints() };
}

export async function commission(back) {
  await admin("POST", "commissioning");
  const points = [];
  const all = steps(points);
  const status = el("div", { class: "list", role: "status" });
  let step, onward, drawn;
  const camera = cameraView(points, () => step.name === "pegs");

  async function finish() {
    await admin("POST", "commissioning/save");
    const { enforces_liveness } = (await admin("GET", "health")).status;
    await back();
    await tell(t("rig"), enforces_liveness ? good(t("rig.done")) : notice(t("rig.done.no_liveness")));
  }

  function open(n) {
    [step, drawn] = [all[n], null];
    onward = n + 1 < all.length ? primary(t("next"), () => open(n + 1)) : primary(t("save"), finish);
    onward.disabled = Boolean(step.isDone);
    status.replaceChildren();
    page(t("rig.step", { n: n + 1, all: all.length, title: t(`rig.${step.name}`) }), {
      back: n ? () => open(n - 1) : back,
      body: el("div", { class: "stage" }, camera.frame, el("div", { class: "list" }, el("p", {}, t(`rig.${step.name}.note`)), status)),
      footer: [...(step.actions ?? []).map(([label, action]) => button(label, action)), onward],
    });
  }

  async function showPictures() {
    // A camera that fails says so at the next measurement.
    while (status.isConnected) await camera.refresh().catch(() => pause(1000)).then(() => pause(WATCH_MS));
  }

  open(0);
  showPictures();
  try {
    while (status.isConnected) {
      const view = await admin("GET", "commissioning");
      const shown = step.show(view).filter(Boolean);
      const wording = shown.map((node) => node.outerHTML).join();
      if (wording !== drawn) status.replaceChildren(...shown);
      if (view.pegs_touched.includes(true)) stayAwake();
      [drawn, onward.disabled] = [wording, step.isDone && !step.isDone(view)];
      camera.update();
      await pause(WATCH_MS);
    }
  } catch (error) {
    if (error.status === 404 && step.name === "time") return; // it has just been saved
    if (!status.isConnected) return;
    await back();
    throw error;
  }
  await admin("DELETE", "commissioning");
}
