type Words = string | RegExp;

/** How an element is found: by one of the first seven, narrowed by the rest. */
type Query = {
  role?: string; label?: Words; placeholder?: Words; text?: Words; testId?: Words; css?: string; xpath?: string;
  name?: Words; row?: string; near?: Words[]; inPlainRow?: boolean; filters?: string[]; frames?: string[]; nth?: number; inside?: Query;
};

declare global {
  namespace Cypress {
    interface Chainable {
      /** The one element that a query names. Several are an error. */
      locate(query: Query, options?: Partial<Timeoutable>): Chainable<JQuery<HTMLElement>>;
      locateAll(query: Query, options?: Partial<Timeoutable>): Chainable<JQuery<HTMLElement>>;
    }
  }
}
function addQueries() {
  for (const name of ['locate', 'locateAll'] as const) {
    if (name in cy) continue;
    Cypress.Commands.addQuery(name, function (query: Query, options?: Partial<Cypress.Timeoutable>) {
      (this as unknown as { set(key: string, value: unknown): void }).set('timeout', options?.timeout);
      return () => {
        const found = findAll(Cypress.$('html')[0], query);
        const shown = found.length > 1 ? found.filter((element) => element.getClientRects().length) : found;
        if (name === 'locate' && shown.length !== 1) fail(`${shown.length} elements match ${JSON.stringify(query)}`);
        return Cypress.$(shown);
      };
    });
  }
}

function prepare(names: string[], timeZone: string) {
  addQueries();
  cy.env(names).then((env) => startRun(env, Cypress.config('baseUrl'), timeZone));
}

/** A step's commands are queued when its turn comes, so they can use what earlier steps found. */
function step(id: string, description: string, body: () => void) {
  cy.then(() => {
    run.callsBefore.set(id, run.calls.length);
    cy.log(`${id} ${description}`);
    body();
  });
}

function eventually(timeout: number, check: () => void) {
  cy.wrap(null, { timeout, log: false }).should(check);
}

/** The elements that have a role without saying so. */
const nativeRoles: Record<string, string> = {
  button: 'button, input[type=button], input[type=submit], input[type=reset], input[type=image]', link: 'a[href]',
  textbox: 'textarea, input:not([type]), input[type=text], input[type=email], input[type=tel], input[type=url]',
  checkbox: 'input[type=checkbox]', radio: 'input[type=radio]', searchbox: 'input[type=search]', spinbutton: 'input[type=number]',
  slider: 'input[type=range]', combobox: 'select, input[list]', heading: 'h1, h2, h3, h4, h5, h6', list: 'ul, ol', listitem: 'li',
  row: 'tr', cell: 'td', columnheader: 'th', navigation: 'nav', region: 'section', banner: 'header', contentinfo: 'footer',
  paragraph: 'p', status: 'output', progressbar: 'progress',
};

function descendants(root: Element | ShadowRoot): HTMLElement[] {
  const all = Array.from(root.querySelectorAll<HTMLElement>('*'));
  return all.concat(...[root as Element, ...all].map((element) => (element.shadowRoot ? descendants(element.shadowRoot) : [])));
}

function fits(text: string | null | undefined, wanted: Words) {
  return Boolean(text) && (typeof wanted === 'string' ? exactly(wanted) : wanted).test(text!);
}

/** Each text that may be an element's accessible name. */
function namesOf(element: HTMLElement) {
  const root = element.getRootNode() as Document;
  const labels = Array.from((element as HTMLInputElement).labels ?? []);
  const labellers = element.getAttribute('aria-labelledby')?.split(/\s+/).map((id) => root.getElementById(id)?.textContent);
  const attributes = ['aria-label', 'alt', 'title', 'placeholder', 'value'].map((name) => element.getAttribute(name));
  const inner = element.querySelector('[alt], [aria-label]');
  const content = [element.textContent, element.innerText, inner?.getAttribute('alt'), inner?.getAttribute('aria-label')];
  return [labellers?.join(' '), ...labels.map((label) => label.textContent), ...labels.map(ownText), ...attributes, ...content];
}

function ownText(element: Element) {
  return Array.from(element.childNodes, (node) => (node.nodeType === Node.TEXT_NODE ? node.nodeValue : ' ')).join('');
}

function says(element: Element, text: Words) {
  return !element.matches('script, style') && (fits(ownText(element), text) || (typeof text === 'string' && fits(element.textContent, text)));
}

function innermost(elements: HTMLElement[]) {
  return elements.filter((element) => !elements.some((other) => other !== element && element.contains(other)));
}

function findAll(page: HTMLElement, query: Query): HTMLElement[] {
  const { role, name, label, placeholder, text, testId, css, xpath } = query;
  let root: HTMLElement | undefined = page;
  for (const frame of query.frames ?? []) root = root?.querySelector<HTMLIFrameElement>(frame)?.contentDocument?.documentElement;
  if (!root) return [];
  const scopes = query.inside ? findAll(root, query.inside) : [root];
  const all = Array.from(new Set(([] as HTMLElement[]).concat(...scopes.map(descendants))));
  const selected: Node[] = [];
  for (const scope of xpath ? scopes : []) {
    const result = scope.ownerDocument.evaluate(xpath!, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    for (let i = 0; i < result.snapshotLength; i++) selected.push(result.snapshotItem(i)!);
  }
  let found = all.filter((element) => {
    const named = (wanted?: Words) => !wanted || namesOf(element).some((candidate) => fits(candidate, wanted));
    if (role) return (element.hasAttribute('role') ? element.getAttribute('role') === role : element.matches(nativeRoles[role] ?? role)) && named(name);
    if (label) return element.matches('input, select, textarea, [aria-label], [aria-labelledby]') && named(label);
    if (placeholder) return fits(element.getAttribute('placeholder'), placeholder);
    if (testId) return fits(element.getAttribute('data-testid'), testId);
    return text ? says(element, text) : css ? element.matches(css) : selected.includes(element);
  });
  const alikes = text ? (found = innermost(found)) : found;
  for (const phrase of query.near ?? []) {
    const marks = all.filter((element) => says(element, phrase) || fits(element.getAttribute('aria-label'), phrase));
    const containers = innermost(all.filter((element) => element.matches(query.row ?? '*')
      && marks.some((mark) => element.contains(mark)) && alikes.some((alike) => element.contains(alike))));
    found = found.filter((element) => containers.some((container) => container.contains(element)));
    const { source, flags } = typeof phrase === 'string' ? exactly(phrase) : phrase;
    if (query.inPlainRow) found = found.filter((element) => !isInOtherRow(element, [source, flags]));
  }
  found = found.filter((element) => (query.filters ?? []).every((filter) => element.matches(filter)));
  return query.nth === undefined ? found : found.slice(query.nth, query.nth + 1);
}

/** For an optional element, such as a cookie banner, which gets a moment to show up. */
function ifPresent(query: Query, body: () => void) {
  const isThere = () => findAll(Cypress.$('html')[0], query).some((element) => element.getClientRects().length);
  const deadline = Date.now() + 2000;
  eventually(4000, () => isThere() || Date.now() > deadline || fail('Not there yet'));
  cy.then(() => {
    if (isThere()) body();
  });
}

/** Forced, because a styled checkbox often hides under its label. */
function setChecked(box: Cypress.Chainable<JQuery<HTMLElement>>, checked: boolean) {
  box.then((found) => {
    if (found.is(':checked, [aria-checked=true]') !== checked) cy.wrap(found).click({ force: true });
  });
}

/** A select's chosen option, by its label if that is what is wanted, or else by its value. */
function chosen(select: JQuery<HTMLElement>, wanted: RegExp) {
  const label = select.find(':selected').text();
  return wanted.test(label) ? label : String(select.val());
}

function shownText(found: JQuery<HTMLElement>) {
  return found.filter(':visible').toArray().map((element) => element.textContent).join(' ');
}

function pageText(body: HTMLElement): string {
  const frames = Array.from(body.querySelectorAll('iframe'), (frame) => frame.contentDocument?.body);
  return [visibleText(body), ...frames.map((inner) => (inner ? pageText(inner) : ''))].join('\n');
}

/** Answers the next confirms and prompts in turn. */
function answerDialogs(...replies: (boolean | string)[]) {
  cy.window().then((page) => {
    page.confirm = () => replies.shift() !== false;
    page.prompt = (_message, suggested = '') => {
      const reply = replies.shift();
      return typeof reply === 'string' ? reply : reply ? suggested : null;
    };
  });
}

function focused() {
  return cy.document().then((page) => cy.wrap(page.activeElement ?? page.body));
}

/** Cypress itself fails a test on an uncaught exception. These are the console's errors. */
function watchErrors() {
  const errors: string[] = [];
  cy.on('window:before:load', (page) => {
    const log = page.console.error;
    page.console.error = (...parts: unknown[]) => {
      errors.push(parts.join(' '));
      log(...parts);
    };
  });
  return errors;
}

function route(request: string) {
  const { method, url } = parseRequest(request);
  return method ? { method, url } : { url };
}

type Intercepted = {
  method: string; url: string; body: unknown;
  continue(onAnswer: (response: { statusCode: number; body: unknown }) => void): void;
  reply(response: object): void;
};

function sendHeaders(added: Record<string, string>) {
  const url = new RegExp(`^${literally(new URL(absolute('/')).origin)}/`);
  cy.intercept({ url, middleware: true }, (request) => void Object.assign(request.headers, added));
}

function recordCall(request: Intercepted) {
  const textOf = (body: any) => (body?.byteLength === undefined ? asText(body ?? '') : new TextDecoder().decode(body));
  const call = newCall(request.method, request.url, textOf(request.body));
  run.calls.push(call);
  const mock = mockFor(call);
  if (mock?.abort) return request.reply({ forceNetworkError: true });
  if (mock) {
    withAnswer(call, mock.status, mock.body);
    return request.reply({ statusCode: mock.status, body: mock.body, headers: { 'content-type': mock.contentType }, delay: mock.delay });
  }
  request.continue((response) => void withAnswer(call, response.statusCode, textOf(response.body)));
}

/** Reads stored state with the browser's cookies, until it is as it should be. */
function expectStored(address: string, holds: boolean, timeout: number, check: Check, deadline = Date.now() + timeout) {
  cy.request({ url: absolute(address), failOnStatusCode: false }).then((response) => {
    const wrong = mismatch(withAnswer(newCall('GET', absolute(address), ''), response.status, asText(response.body ?? '')), holds, check);
    if (wrong && Date.now() > deadline) throw wrong;
    if (wrong) expectStored(address, holds, timeout, check, deadline);
  });
}
