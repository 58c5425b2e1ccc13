// Importing a member list. Every answer leads to a new dry run, whose preview the page shows.

import { admin, session } from "../../api.js";
import { ask, busy, choose, insist, isKiosk, tell } from "../../dialogs.js";
import { button, el, notice, row } from "../../dom.js";
import { sentence, t } from "../../text.js";
import { showDay } from "../../times.js";
import { chooseFromStick } from "../data.js";
import { buttons, card, columns, counted, danger, remark } from "../parts/cards.js";
import { changing, goBack, refresh } from "../places.js";
import { primary } from "../shell.js";
import { heldFor, heldRows, preview, withoutGroup } from "./import-preview.js";

const FILE_TYPES = ".csv,.tsv,.txt,.xlsx,.xlsm,.xls,.ods";
const FIELDS = [
  "id",
  "name",
  "first_name",
  "last_name",
  "group",
  "card",
  "facility",
  "valid_from",
  "valid_until",
  "status",
  "active",
  "suspended",
  "ignore",
];
const FOR_ONE_COLUMN = ["id", "name", "first_name", "card", "facility", "valid_from", "valid_until"];
// What a change that is held back needs, and the parameter that gives it.
const CONSENTS = { yes: "confirm", give_back: "give_back" };
const HELD_ON_THE_PAGE = 10; // the question lists more

// The import under way. A file cannot be kept in an address, so Reload starts anew.
let job;

function begin(name, file) {
  job = {
    name,
    file,
    token: session.token,
    source: undefined,
    suspend_missing: false,
    take_over: false,
    fields: new Map(),
    answers: [],
    agreed: new Map(), // for each kind of consent, the very changes that it was given for
  };
  return refresh();
}

function run(more) {
  const { name, file, source, suspend_missing, take_over, fields, answers } = job;
  const query = { name, from_stick: !file, source, suspend_missing, take_over, status: [], ...more };
  query.map = [...fields].map(([column, field]) => `${field}=${column}`);
  for (const { question, value } of answers) {
    if (question.parameter === "status") query.status.push(`${question.subject}=${value}`);
    else query[question.parameter] = value;
  }
  return busy(
    t("import.title"),
    admin("POST", "import", { query, body: file }),
    t(more.dry_run ? "import.reading" : "import.working"),
  );
}

const consents = () => Object.fromEntries([...job.agreed.keys()].map((needs) => [CONSENTS[needs], true]));

// `held` is what the list holds back unasked. A consent lapses when that is no longer what was agreed to.
async function plan() {
  const plain = await run({ dry_run: true });
  const held = plain.result.held_back;
  for (const [needs, agreed] of job.agreed) if (agreed !== JSON.stringify(heldFor(needs, held))) job.agreed.delete(needs);
  return { ...(job.agreed.size ? await run({ dry_run: true, ...consents() }) : plain), held };
}

async function load() {
  if (job?.token !== session.token) return (job = null);
  return plan().catch((error) => {
    if (!error.answer) throw error;
    return { ...error.answer, problem: error.message };
  });
}

function startView() {
  async function fromStick() {
    const name = await chooseFromStick("lists");
    if (name) await begin(name);
  }
  function upload() {
    // A copy, since a browser refuses to read a file again once it has changed on the disk.
    const change = async () => begin(picker.files[0].name, new Blob([await picker.files[0].arrayBuffer()]));
    const picker = el("input", { type: "file", accept: FILE_TYPES, change });
    picker.click();
  }
  const ways = buttons(
    !isKiosk && primary(t("import.upload"), upload),
    (isKiosk ? primary : button)(t("import.stick"), fromStick),
  );
  return { title: t("import.title"), body: card("", [el("p", {}, t("import.note")), ways]) };
}

async function chooseSource(current) {
  const sources = (await admin("GET", "import/sources")).map(({ name, people }) => [name, name, counted("people.count", people)]);
  const chosen = await choose(t("import.source"), [...sources, ["", t("import.source.new")]], t("import.source.note"), current);
  job.source = (chosen === "" ? await ask(t("import.source.new"), { required: true }) : chosen) ?? job.source;
}

function switchRow(option, label, [no, yes], hint) {
  const change = async () =>
    (job[option] =
      (await choose(
        label,
        [
          [false, no],
          [true, yes],
        ],
        hint,
        job[option],
      )) ?? job[option]);
  return row(label, job[option] ? yes : no, changing(change));
}

function columnRow({ name, field, samples, undecided }) {
  async function assign() {
    const chosen = await choose(
      name,
      FIELDS.map((each) => [each, t(`column.${each}`)]),
      samples.join(" · "),
      field,
    );
    if (!chosen) return;
    for (const [other, its] of job.fields) if (its === chosen && FOR_ONE_COLUMN.includes(chosen)) job.fields.delete(other);
    job.fields.set(name, chosen);
  }
  const meaning = undecided ? el("span", { class: "badge warn" }, t("column.undecided")) : t(`column.${field ?? "ignore"}`);
  return row(name, meaning, changing(assign), samples.join(" · "));
}

const asked = ({ parameter, subject }) =>
  t(parameter === "status" && !subject ? "import.ask.empty_status" : `import.ask.${parameter}`, { subject });

// Options for `choose`. Someone who has never heard of an encoding can tell which names look right.
function choices({ parameter, choices }) {
  return choices.map(({ value, samples }) => {
    if (parameter === "encoding") return [value, samples.join(" · "), value];
    if (parameter === "dates")
      return [value, t(`import.${value}`), samples.map((day) => showDay(day, { dateStyle: "long" })).join(" · ")];
    return parameter === "status" ? [value, t(`state.${value}`)] : [value, value, samples.join(" · ")];
  });
}

function questionCard(question) {
  const answer = (value) => changing(() => job.answers.push({ question, value }));
  return card(
    asked(question),
    choices(question).map(([value, label, note]) => row(label, "", answer(value), note)),
  );
}

function answerRow(answer) {
  const [title, options] = [asked(answer.question), choices(answer.question)];
  const change = async () => (answer.value = (await choose(title, options, "", answer.value)) ?? answer.value);
  return row(title, options.find(([value]) => value === answer.value)[1], changing(change));
}

function heldCard(needs, all) {
  const [held, isAgreed] = [heldFor(needs, all), job.agreed.has(needs)];
  async function agree() {
    await insist(t(`import.${needs}`), [notice(t(`import.${needs}.note`)), heldRows(held)], t(`import.${needs}.agree`));
    job.agreed.set(needs, JSON.stringify(held));
  }
  const choice = isAgreed
    ? button(t("import.hold_back"), changing(() => job.agreed.delete(needs)))
    : button(t(`import.${needs}.agree`), changing(agree));
  const outcome = isAgreed ? notice(t("import.agreed")) : remark(t("import.held"));
  return held.length > 0 && card(t(`import.${needs}`), [outcome, heldRows(held, HELD_ON_THE_PAGE)], choice);
}

async function requireUnchanged(shown) {
  const gist = ({ result, held }) => JSON.stringify([result.sweeping, result.held_back, held]);
  if (gist(await plan()) === gist(shown)) return;
  await refresh();
  throw new Error(t("changed_meanwhile"));
}

async function apply(planned) {
  const { sweeping_message, suspended, held_back } = planned.result;
  const waiting = heldFor("yes", held_back); // the daemon takes one yes for these and for a sweeping change
  const along = waiting.length > 0 && [notice(t("import.anyway.widens")), heldRows(waiting)];
  if (sweeping_message) await insist(t("import.sweeping"), [el("p", {}, sentence(sweeping_message)), along], t("import.anyway"));
  else if (suspended.length) await insist(t("import"), counted("import.will_suspend", suspended.length), t("import"));
  if (sweeping_message || job.agreed.size) await requireUnchanged(planned);
  const { result } = await run({ ...consents(), ...(sweeping_message && { confirm: true }) });
  job = null;
  await tell(t("import"), [
    notice(t("import.done"), "good"),
    withoutGroup(result),
    result.held_back.length > 0 && card(t("import.held_back"), heldRows(result.held_back)),
  ]);
  await goBack();
}

function view(planned) {
  if (!planned) return startView();
  const { result, held = [], question, problem, source = job.source, columns: found } = planned;
  const needsColumns = question?.parameter === "map";
  const options = card(job.name, [
    row(
      t("import.source"),
      source,
      changing(() => chooseSource(source)),
    ),
    switchRow("suspend_missing", t("import.missing"), [t("import.keep"), t("import.suspend")], t("import.missing.note")),
    (job.take_over || result?.left_alone.some((each) => each.reason === "source")) &&
      switchRow("take_over", t("import.others"), [t("import.keep"), t("import.take_over")]),
    job.answers.map(answerRow),
  ]);
  const meanings = found?.length > 0 && card(t("import.columns"), found.map(columnRow));
  const [summary, details] = result ? preview(result) : [];
  return {
    title: t("import.title"),
    body: [
      needsColumns ? notice(t("import.ask.map")) : question ? questionCard(question) : problem && notice(problem, "bad"),
      needsColumns ? columns(meanings, options) : columns([summary, Object.keys(CONSENTS).map((needs) => heldCard(needs, held)), options], meanings),
      details,
    ],
    footer: [
      button(
        t("import.other_file"),
        changing(() => (job = null)),
      ),
      result && (result.sweeping ? danger : primary)(t("import"), () => apply(planned)),
    ],
  };
}

export const importPage = { parent: "people", load, view };
