// The catalogs in /static/locales. English is loaded first, so something shows before the site is known.

const catalogs = {};
export let language = "en";

export async function useLanguage(wanted) {
  catalogs[wanted] ??= await (await fetch(`/static/locales/${wanted}.json`)).json();
  language = document.documentElement.lang = wanted;
}

export function t(key, values = {}) {
  return (catalogs[language][key] ?? key).replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

// For a code from the daemon, which may also be free text.
export function translated(prefix, code) {
  return catalogs[language][`${prefix}.${code}`] ?? code ?? "";
}

// The daemon's times are already in the site's zone, which need not be this browser's.
export function siteTime(iso) {
  return iso.slice(0, 16).replace("T", " ");
}

await useLanguage("en");
