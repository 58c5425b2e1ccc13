// Requests to the daemon. The session's token lives only here, so a reload signs out.

import { t } from "./text.js";

export const session = { token: null, onLapse: null };

export class Lapsed extends Error {}

export async function request(method, path, { query = {}, body, raw, timeoutMs } = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  const isFile = body instanceof Blob;
  const headers = body && !isFile ? { "Content-Type": "application/json" } : {};
  if (session.token) headers.Authorization = `Bearer ${session.token}`;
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
    const { error = t("no_answer") } = await response.json().catch(() => ({}));
    throw Object.assign(new Error(error[0].toUpperCase() + error.slice(1)), { status: response.status });
  }
  return raw ? response.blob() : response.json();
}

export const admin = (method, path, options) => request(method, `/api/admin/${path}`, options);
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
