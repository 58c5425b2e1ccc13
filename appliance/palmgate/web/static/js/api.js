// Requests to the daemon. A refusal is an Error in the site's language, with its `status`, `code`,
// `field` and whole `answer`.

import { sentence, t } from "./text.js";

export const session = { token: null, isHandedOver: false, onLapse: null, onMissedHandover: null };

// These end an action without a word: the session is over, or the admin answered no.
export class Dropped extends Error {}
export class Lapsed extends Dropped {}

export async function request(method, path, { query = {}, body, raw, timeoutMs } = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const given = pairs.filter(([, value]) => value !== null && value !== undefined);
  const isFile = body instanceof Blob;
  const headers = body && !isFile ? { "Content-Type": "application/json" } : {};
  if (session.token) headers.Authorization = `Bearer ${session.token}`;
  const wasHandedOver = session.isHandedOver;
  let response;
  try {
    response = await fetch(given.length ? `${path}?${new URLSearchParams(given)}` : path, {
      method,
      headers,
      body: isFile ? body : JSON.stringify(body),
      signal: timeoutMs && AbortSignal.timeout(timeoutMs),
    });
  } catch {
    throw new Error(t("no_answer"));
  }
  if (response.status === 401 && path.startsWith("/api/admin/")) {
    session.onLapse?.();
    throw new Lapsed();
  }
  if (!response.ok) {
    const answer = await response.json().catch(() => ({}));
    const { error, message = error ?? t("problem.unexpected"), code, field } = answer;
    if (code === "handed_over" && !wasHandedOver && !session.isHandedOver) {
      session.onMissedHandover?.();
      throw new Lapsed();
    }
    throw Object.assign(new Error(sentence(message)), { status: response.status, code, field, answer });
  }
  return raw ? response.blob() : response.json();
}

export const admin = (method, path, options) => request(method, `/api/admin/${path}`, options);
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// What to tell people about an error, if anything. A script's own errors go to the console.
export function wordsFor(error) {
  if (error instanceof Dropped) return null;
  if (error?.constructor === Error) return error.message;
  reportError(error);
  return t("problem.unexpected");
}
