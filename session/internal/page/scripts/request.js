// Sends requests of our own. Bodies are in Base64, and a text's is in UTF-8 whatever it came in.

/** @param {string} method @param {Record<string, string>} headers @param {string | null} sent @returns {RequestInit} */
function requestOf(method, headers, sent) {
  return { method, headers, body: sent ? Uint8Array.from(atob(sent), (byte) => byte.charCodeAt(0)) : null, cache: 'no-store' };
}

/** @param {Response} response */
async function answerOf(response) {
  const type = response.headers.get('content-type') ?? '';
  const charset = /charset="?([\w-]+)/i.exec(type)?.[1];
  const bytes = await response.arrayBuffer();
  const reader = new FileReader();
  reader.readAsDataURL(new Blob([charset && !/^(utf-?8|binary)$/i.test(charset) ? new TextDecoder(charset).decode(bytes) : bytes]));
  await new Promise((resolve) => (reader.onloadend = resolve));
  return {
    status: response.status, type, location: response.headers.get('location') ?? '',
    redirected: response.redirected ? response.url : '', body: String(reader.result).split(',')[1],
  };
}

/** For a request that may be repeated. @param {string} method @param {string} url @param {Record<string, string>} headers @param {string | null} sent */
async function readAgain(method, url, headers, sent) {
  const request = requestOf(method, headers, sent);
  const withoutCookies = () => fetch(url, request); // an API that is open to all takes none
  return answerOf(await fetch(url, { ...request, credentials: 'include' }).catch(withoutCookies));
}

/** The tokens against forgery that Rails, Laravel, Angular and Django leave for a page's scripts to send. */
function forgeryTokens() {
  const cookie = (/** @type {string} */ name) => new RegExp(`(?:^|; )${name}=([^;]+)`).exec(document.cookie)?.[1];
  const tokens = {
    'x-csrf-token': document.querySelector('meta[name="csrf-token"]')?.getAttribute('content'),
    'x-xsrf-token': cookie('XSRF-TOKEN') && decodeURIComponent(cookie('XSRF-TOKEN') ?? ''),
    'x-csrftoken': cookie('csrftoken'),
  };
  return Object.fromEntries(Object.entries(tokens).flatMap(([name, token]) => (token ? [[name, token]] : [])));
}

/**
 * @param {string} method @param {string} url
 * @param {{given: Record<string, string>, implied: Record<string, string>, takesCookies: boolean}} how @param {string | null} sent
 */
async function sendOnce(method, url, { given, implied, takesCookies }, sent) {
  const isOwnWrite = method !== 'GET' && new URL(url).origin === location.origin;
  const request = requestOf(method, { ...implied, ...(isOwnWrite && forgeryTokens()), ...given }, sent);
  return answerOf(await fetch(url, { ...request, credentials: takesCookies ? 'include' : 'same-origin' }));
}
