/** A request of the page, with its answer once that has come. */
type Call = { method: string; url: string; sent: string; request: unknown; status?: number; text: string; response?: unknown; claimed?: boolean; user?: string };

type Check = (call: Call) => void;

/** What one run of the test has seen so far. */
const run = {
  env: {} as Record<string, string | undefined>,
  baseURL: '',
  timeZone: '',
  variables: new Map<string, string>(),
  calls: [] as Call[],
  callsBefore: new Map<string, number>(),
  userAt: new Map<string, string>(),
  answers: new Map<string, Call>(),
  mocks: [] as { request: string; answer: Mock }[],
};

function startRun(env: typeof run.env, baseURL: string | null | undefined, timeZone: string) {
  Object.assign(run, { env, baseURL: baseURL ?? '', timeZone });
  Object.assign(run, { variables: new Map(), calls: [], callsBefore: new Map(), userAt: new Map(), answers: new Map(), mocks: [] });
}

function fail(message: string): never {
  throw new Error(message);
}

function envName(kind: string, name: string) {
  return `EDGEPILOT_${kind}_${name.toUpperCase().replace(/\W/g, '_')}`;
}

function secret(name: string): string {
  return String(run.env[envName('SECRET', name)] ?? fail(`Set ${envName('SECRET', name)}`));
}

function variable(name: string, fallback?: string): string {
  const value = String(run.variables.get(name) ?? run.env[envName('VAR', name)] ?? fallback ?? fail(`Set ${envName('VAR', name)}`));
  run.variables.set(name, value);
  return value;
}

/** One value for the whole run. */
function unique() {
  return variable('unique', `u${Math.random().toString(36).slice(2, 8)}${Date.now() % 10}`);
}

function keep(name: string, found: unknown, pattern?: RegExp) {
  const match = pattern?.exec(String(found));
  run.variables.set(name, match ? (match[1] ?? match[0]) : String(found).trim());
}

function isOn(value: string) {
  return value.toLowerCase() !== 'false';
}

/** A date such as today('+3d', 'YYYY-MM-DD'). */
function today(offsets: string, layout: string): string {
  const day = new Date(new Date().toLocaleDateString('en-US', { timeZone: run.timeZone || undefined }));
  for (const offset of offsets.match(/[+-]\d+[dwmy]/g) ?? []) {
    const count = parseInt(offset, 10);
    if (/[dw]/.test(offset)) day.setDate(day.getDate() + count * (offset.endsWith('w') ? 7 : 1));
    else day.setMonth(day.getMonth() + count * (offset.endsWith('y') ? 12 : 1));
  }
  const parts: Record<string, Intl.DateTimeFormatOptions> = {
    YYYY: { year: 'numeric' }, yyyy: { year: 'numeric' }, YY: { year: '2-digit' },
    MMMM: { month: 'long' }, MMM: { month: 'short' }, MM: { month: '2-digit' }, M: { month: 'numeric' },
    dddd: { weekday: 'long' }, ddd: { weekday: 'short' }, DD: { day: '2-digit' }, dd: { day: '2-digit' }, D: { day: 'numeric' },
  };
  return layout.replace(new RegExp(Object.keys(parts).join('|'), 'g'), (part) => day.toLocaleDateString('en-US', parts[part]));
}

/** Where a site is in this run. The base URL moves the first. */
function origin(name: string): string {
  const base = name === Object.keys(recordedOrigins)[0] && run.baseURL;
  return (run.env[envName('ORIGIN', name)] || base || recordedOrigins[name] || run.baseURL).replace(/\/$/, '');
}

function absolute(address: string) {
  return address.startsWith('/') ? origin(Object.keys(recordedOrigins)[0] ?? '') + address : address;
}

function literally(text: string) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

function spaced(text: string) {
  return literally(text.trim()).replace(/\s+/g, '\\s+');
}

/** A text anywhere, but never as part of a longer number: "1 item" is not in "21 items". */
function containing(text: string) {
  return new RegExp((/^\s*\d/.test(text) ? '(?<!\\d[.,]?)' : '') + spaced(text) + (/\d\s*$/.test(text) ? '(?![.,]?\\d)' : ''));
}

function exactly(text: string) {
  return new RegExp(`^\\s*${spaced(text)}\\s*$`);
}

/** A regular expression in Go's syntax. */
function matching(source: string) {
  const flags = /^\(\?([ims]+)\)/.exec(source);
  return new RegExp(source.slice(flags?.[0].length).replace(/\(\?P</g, '(?<'), (flags?.[1] ?? '') + (/\\p\{/.test(source) ? 'u' : ''));
}

/** These words in order, whatever prices, counts or dates stand between them. */
function words(text: string) {
  return new RegExp(`(?<![a-z\\d])${text.trim().split(/\s+/).map(literally).join('[^]*')}(?![a-z\\d])`, 'i');
}

/** A value as a page may show it: 1234.5 as 1,234.50. */
function showing(value: string) {
  if (!/^-?[\d.]+$/.test(value)) return new RegExp(spaced(value), 'i');
  return new RegExp(`(?<!\\d)${value.replace(/\D/g, '').split('').join('[.,\\s]?')}${value.includes('.') ? '0*' : ''}(?!\\d)`);
}

/** An address with any query, in which {id}, :id and * stand for one segment. */
function place(address: string) {
  const [, site, path] = /^(\w+:\/\/[^/]+)?([^?]*)/.exec(address)!;
  const segments = path.split('/').filter(Boolean).map((segment) => {
    if (segment === '#') return '/?(?:\\?[^#]*)?#!?';
    if (/^(\{id\}|:.+)$/.test(segment)) return '/+[^/?#]+';
    return `/+(?:${literally(segment)}|${literally(encodeURI(segment))})`.replace(/\\\*/g, '[^/?#]+');
  });
  return new RegExp(`^${site ? literally(site) : `(?:${literally(absolute('/').slice(0, -1))}|\\w+://[^/]+)`}${segments.join('')}/?(?:[;?#]|$)`);
}

/** The text that a person sees in an element, shadow roots included: as written, then as styled. */
function visibleText(root: Element): string {
  const read = (node: Node): string => {
    if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeType === Node.TEXT_NODE ? (node.nodeValue ?? '') : '';
    const element = node as HTMLSlotElement;
    const style = element.ownerDocument.defaultView!.getComputedStyle(element);
    if (style.display === 'none' || style.visibility === 'hidden') return '';
    const slotted = element.localName === 'slot' ? element.assignedNodes() : [];
    const text = (slotted.length ? slotted : Array.from((element.shadowRoot ?? element).childNodes)).map(read).join('');
    return /^(inline|contents)$/.test(style.display) && element.localName !== 'br' ? text : ` ${text} `;
  };
  return `${read(root)}\n${(root as HTMLElement).innerText}`.replace(/[^\S\n]+/g, ' ');
}

/** Reads a request such as "POST /graphql AddItem". */
function parseRequest(request: string) {
  const parts = request.trim().split(/\s+/);
  const method = parts.length > 1 && !parts[0].includes('/') ? parts.shift()!.toUpperCase() : undefined;
  return { method, url: place(parts[0]), query: parts[0].split('?')[1] ?? '', name: parts[1] };
}

function isCall(call: Pick<Call, 'method' | 'url' | 'sent'>, request: string) {
  const { method = call.method, url, query, name } = parseRequest(request);
  const named = !name || new RegExp(`\\b${literally(name)}\\b`).test(`${call.url} ${call.sent}`);
  return call.method === method && url.test(call.url) && call.url.includes(query) && named;
}

function parseJSON(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The fields of a query or a form. A file counts as its name. */
function formFields(text: string) {
  const fields: Record<string, unknown> = {};
  const add = (value: string, name: string) => {
    fields[name] = Object.keys(fields).includes(name) ? ([] as unknown[]).concat(fields[name], value) : (value.startsWith('{') && parseJSON(value)) || value;
  };
  if (!text.startsWith('--')) new URLSearchParams(text).forEach(add);
  else for (const part of text.split(text.slice(0, text.indexOf('\r\n')))) {
    const found = /; name="(.*?)"(?:; filename="(.*?)")?[^]*?\r\n\r\n([^]*)\r\n$/.exec(part);
    if (found) add(found[2] ?? found[3], found[1]);
  }
  return fields;
}

function newCall(method: string, url: string, sent: string): Call {
  const { pathname, search } = new URL(url);
  const query = formFields(search);
  const body = parseJSON(sent) ?? (sent ? formFields(sent) : query);
  return { method, url, sent, text: '', request: { path: pathname.split('/').filter(Boolean).map((part) => formFields(`s=${part}`).s), query, body } };
}

function withAnswer(call: Call, status: number, text: string): Call {
  const row = /^0:.*?"\$@(\w+)"[^]*?^\1:(.*)/m.exec(text); // a React server action names the row that has its result
  return Object.assign(call, { status, text, response: parseJSON(row?.[2] ?? text) });
}

/** The values at a dotted path. In a list, # is each item, or at the end the length; #(name=="Tea") is the first such item. */
function valuesAt(json: unknown, path: string): unknown[] {
  const keys = path.match(/#\((?:"(?:\\.|[^"\\])*"|[^")])*\)|(?:\\.|[^.])+/g) ?? [];
  let found: any[] = [json];
  keys.forEach((key, i) => {
    const inside = (value: any) => (key !== '#' ? [value?.[key.replace(/\\(.)/g, '$1')]] : !Array.isArray(value) ? [] : i < keys.length - 1 ? value : [value.length]);
    const query = /^#\((.+?)==(.*)\)$/.exec(key);
    const first = (list: any) => [Array.from(list ?? []).find((item) => asText(valuesAt(item, query![1])[0]) === asText(JSON.parse(query![2])))];
    found = ([] as unknown[]).concat(...found.map(query ? first : inside));
  });
  return found.filter((value) => value !== undefined && value !== null);
}

function asText(value: unknown) {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function valueAt(json: unknown, path: string): string {
  const found = valuesAt(json, path);
  return asText(path.includes('#.') ? found : (found[0] ?? fail(`${path} is missing`)));
}

/** A value from the response of an earlier call. */
function answer(id: string, path: string, fallback?: string): string {
  return asText(valuesAt(run.answers.get(id)?.response, path)[0] ?? fallback ?? fail(`The answer to ${id} has no ${path}`));
}

function expectStatus(call: Call, status: number) {
  if (call.status !== status) fail(`${call.method} ${call.url} answered ${call.status}, not ${status}`);
}

function expectSuccess(call: Call) {
  if (!call.status || call.status >= 400) fail(`${call.method} ${call.url} answered ${call.status}`);
}

function expectMatch(text: string, pattern: RegExp) {
  if (!pattern.test(text)) fail(`${text.slice(0, 200)} does not match ${pattern}`);
}

/** The values at a path, with the items of any list among them. */
function itemsAt(json: unknown, path: string): string[] {
  return ([] as unknown[]).concat(...valuesAt(json, path), path.endsWith('.#') ? itemsAt(json, path.slice(0, -2)) : []).map(asText);
}

/** A field has one of these values. Case, and the punctuation that a mask adds, do not count. */
function expectField(json: unknown, path: string, ...wanted: string[]) {
  const bare = (text: string) => text.toLowerCase().replace(/[\s()./_-]/g, '');
  const isAmount = (text: string) => /^-?\d{1,15}(\.\d+)?$/.test(text);
  const same = (a: string, b: string) => (isAmount(a) && isAmount(b) ? Number(a) === Number(b) : bare(a) === bare(b));
  const seen = itemsAt(json, path);
  if (!(seen.length ? seen : ['']).some((value) => wanted.some((want) => same(value, want)))) {
    fail(`${path} is ${JSON.stringify(seen)}, not ${wanted.join(' or ')}`);
  }
}

function expectQuoted(json: unknown, path: string, ...wanted: string[]) {
  const seen = itemsAt(json, path).join('\n');
  if (!wanted.some((want) => seen.toLowerCase().includes(want.toLowerCase()))) fail(`${path} is ${seen}, without ${wanted.join(' or ')}`);
}

function expectPresent(json: unknown, path: string) {
  if (!itemsAt(json, path).some((value) => !['', '0', '{}'].includes(value))) fail(`${path} is missing or empty`);
}

function expectNoFailure(json: any) {
  const states = (value: unknown) => Boolean(value) && !['[]', '{}'].includes(asText(value));
  if (states(json?.error) || states(json?.errors) || json?.success === false || json?.ok === false) fail(`The answer states a failure: ${asText(json)}`);
}

/** The types and required fields of a JSON Schema. */
function expectShape(json: unknown, schema: string) {
  const visit = (value: any, shape: any, path: string) => {
    if (value === null) return;
    const kind = Array.isArray(value) ? 'array' : typeof value;
    if (shape.type && !String(shape.type).replace('integer', 'number').includes(kind)) fail(`${path} is ${kind}, not ${shape.type}`);
    if (kind === 'array' && shape.items) value.forEach((item: unknown) => visit(item, shape.items, `${path}.#`));
    if (kind !== 'object') return;
    for (const key of shape.required ?? []) if (!(key in value)) fail(`${path}.${key} is missing`);
    for (const key of Object.keys(shape.properties ?? {})) if (key in value) visit(value[key], shape.properties[key], `${path}.${key}`);
  };
  visit(json, JSON.parse(schema), 'response');
}

function failureOf(call: Call | undefined, check: Check): unknown {
  try {
    check(call ?? fail('No such call was made'));
    return undefined;
  } catch (error) {
    return error;
  }
}

/** The calls of a step's user, from that step on. */
function callsSince(stepId: string, request: string) {
  return run.calls.slice(run.callsBefore.get(stepId)).filter((call) => call.user === run.userAt.get(stepId) && isCall(call, request));
}

/** Gives an assertion the first call that passes its check, and that no other assertion has. */
function claimCall(id: string, request: string, since: string, check: Check) {
  const open = callsSince(since, request).filter((call) => !call.claimed);
  const passed = run.answers.get(id) ?? open.find((call) => !failureOf(call, check));
  if (!passed) fail(`${id}, ${request}: ${failureOf(open.pop(), check)}`);
  passed.claimed = true;
  run.answers.set(id, passed);
}

/** Checks a call that must have been made since a step began. */
function expectCall(id: string, request: string, since: string, timeout: number, check: Check) {
  return eventually(timeout, () => claimCall(id, request, since, check));
}

/** Checks a call that the page need not make, as when it has the answer cached. */
function expectCallIfMade(id: string, request: string, since: string, timeout: number, check: Check) {
  return eventually(timeout, () => {
    if (callsSince(since, request).some((call) => call.status && !call.claimed)) claimCall(id, request, since, check);
  });
}

/** The error, if a check does not come out as it should. */
function mismatch(call: Call | undefined, holds: boolean, check: Check) {
  const failure = failureOf(call, check);
  return holds ? failure : !failure && new Error(`${call?.url} passes a check that it should not`);
}

function expectLatest(request: string, since: string, holds: boolean, timeout: number, check: Check) {
  return eventually(timeout, () => {
    const call = callsSince(since, request).pop();
    const wrong = call && !call.status ? 'it has no answer' : mismatch(call, holds, check);
    if (wrong) fail(`${request}: ${wrong}`);
  });
}

/** A write sent twice is a second order. */
function expectAtMost(times: number, request: string) {
  const sent = run.calls.filter((call) => isCall(call, request)).length;
  if (sent > times) fail(`${request} was sent ${sent} times, not ${times}`);
}

/** Whether an element is in a row beside the one that has a text, as the last look-alike is once that row has lost its own. */
function isInOtherRow(element: Element, [source, flags]: string[]) {
  const wanted = new RegExp(source, flags);
  const within = (root: Element) => [root, ...Array.from(root.querySelectorAll('*'))];
  const ownText = (part: Element) => Array.from(part.childNodes, (node) => (node.nodeType === 3 ? node.nodeValue : '')).join(' ');
  const says = (root: Element) => within(root).some((part) => wanted.test(ownText(part)));
  let row = element;
  while (row.parentElement && !says(row.parentElement)) row = row.parentElement;
  const isLike = (other: Element) => other.tagName === row.tagName && other.classList[0] === row.classList[0];
  const hasOwnWords = within(row)
    .some((part) => ownText(part).trim() && !element.contains(part) && !part.closest('a, button, label, select'));
  return !says(row) && hasOwnWords && Array.from(row.parentElement?.children ?? []).some((other) => isLike(other) && says(other));
}

type Mock = { status: number; contentType: string; body: string; abort: boolean; delay: number };

/** Answers a request in the backend's place from now on. With no answer, it ends that. */
function setMock(request: string, answer?: Mock) {
  run.mocks = [...(answer ? [{ request, answer }] : []), ...run.mocks.filter((mock) => mock.request !== request)];
}

function mockFor(call: Pick<Call, 'method' | 'url' | 'sent'>) {
  return run.mocks.find((mock) => isCall(call, mock.request))?.answer;
}
