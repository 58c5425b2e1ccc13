// The touchscreen: the public screen, with the admin pages behind it.

import { signIn } from "./admin/sign-in.js";
import { onSignedOut } from "./admin/shell.js";
import { welcome } from "./admin/setup.js";
import { request, session } from "./api.js";
import { closeDialogs } from "./dialogs.js";
import { kiosk, watchKiosk } from "./platform.js";
import { useLanguage } from "./text.js";
import { showWalkUp } from "./walk-up.js";

const DESERTED_MS = 45_000;
const [walkUp, adminPages] = ["#walk-up", "#admin"].map((id) => document.querySelector(id));
let isNew = null;
let deserted;

function showAdmin(page) {
  [walkUp.hidden, adminPages.hidden] = [true, false];
  return page(goHome);
}

function goHome() {
  closeDialogs();
  adminPages.replaceChildren();
  [walkUp.hidden, adminPages.hidden, isNew] = [false, true, null];
}

async function update() {
  if (kiosk.state) {
    await useLanguage(kiosk.state.language);
    if (isNew !== false && !session.token) {
      const wasNew = isNew;
      isNew = await request("GET", "/api/screen/is-new");
      if (isNew && !wasNew) showAdmin(welcome);
      if (wasNew && !isNew) goHome();
    }
  }
  showWalkUp(() => showAdmin(signIn));
}

// Half an ID or password must not wait for the next person.
for (const event of ["pointerdown", "keydown"]) {
  addEventListener(event, () => {
    clearTimeout(deserted);
    deserted = setTimeout(() => session.token || goHome(), DESERTED_MS);
  });
}
addEventListener("contextmenu", (event) => event.preventDefault());
onSignedOut(goHome);
watchKiosk(update);
