// Upgrading. Only a desk gets a file picker, which would open the kiosk's own disk.

import { admin } from "../../api.js";
import { busy, choose, insist, isKiosk } from "../../dialogs.js";
import { el, notice, row } from "../../dom.js";
import { sentence, t } from "../../text.js";
import { live, page, stayAwake } from "../shell.js";

const TONES = { done: "good", gone_back: "bad", refused: "bad" }; // the stages that end an upgrade

export function upgradePage(back) {
  let begunAfter = null; // the number of the attempt before this page's own

  async function install(name, send) {
    await insist(t("upgrade"), t("upgrade.confirm", { name }), t("upgrade.install"));
    const { number } = await admin("GET", "upgrade");
    await busy(t("upgrade"), send());
    begunAfter = number;
    await show();
  }

  async function fromStick() {
    const names = await admin("GET", "upgrade/stick");
    const name = await choose(t("upgrade.stick"), names.map((each) => [each, each]), !names.length && t("upgrade.none"));
    if (name) await install(name, () => admin("POST", "upgrade", { body: { from_stick: name } }));
  }

  async function upload(files) {
    const [deb, signature] = [".deb", ".sig"].map((ending) => files.find((file) => file.name.endsWith(ending)));
    if (!deb || !signature || files.length !== 2) throw new Error(t("upgrade.both"));
    await install(deb.name, async () => {
      const awake = setInterval(stayAwake, 1000); // a slow line can outlast the session
      await admin("PUT", "upgrade/package", { body: deb }).finally(() => clearInterval(awake));
      await admin("PUT", "upgrade/signature", { body: signature });
      await admin("POST", "upgrade", { body: {} });
    });
  }

  function pickFiles() {
    const picker = el("input", { type: "file", accept: ".deb,.sig", multiple: true, change: () => upload([...picker.files]) });
    picker.click();
  }

  function draw({ version, has_key, number, stage, message }) {
    const isChecking = number === begunAfter;
    const isUnderWay = isChecking || (stage && !TONES[stage]);
    const news = isChecking ? t("upgrade.checking") : message && sentence(message);
    const waiting = el("div", { class: "waiting", role: "status" }, el("p", {}, news), el("progress", { "aria-label": t("upgrade") }), el("p", {}, t("upgrade.wait")));
    const choices = has_key ? [row(t("upgrade.stick"), "", fromStick), !isKiosk && row(t("upgrade.upload"), "", pickFiles, t("upgrade.both"))] : notice(t("upgrade.no_key"));
    page(t("upgrade"), {
      back,
      body: [row(t("upgrade.installed"), version), isUnderWay ? waiting : [news && notice(news, TONES[stage]), choices]],
    });
  }

  const show = () => live(() => admin("GET", "upgrade"), draw);
  return show();
}
