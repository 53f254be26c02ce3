// Gives an origin's first document what a storage state of Playwright's holds for it, and makes one of a page.

/** @typedef {{Name: string, Value: string}} StoredItem */
/** @typedef {{name: string, keyPath?: string, keyPathArray?: string[]}} Keyed */
/** @typedef {{key?: any, keyEncoded?: any, value?: any, valueEncoded?: any}} StoredRecord */
/** @typedef {Keyed & {autoIncrement?: boolean, records?: StoredRecord[], indexes?: (Keyed & IDBIndexParameters)[]}} StoredStore */
/** @typedef {{name: string, version: number, stores: StoredStore[]}} StoredDatabase */

/** Reads a value that JSON could not hold, in Playwright's notation. @param {any} value @param {Map<number, any>} made @returns {any} */
function decodeStored(value, made = new Map()) {
  if (typeof value !== 'object' || value === null) return value;
  const bytes = (/** @type {string} */ base64) => Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)).buffer;
  if ('a' in value || 'o' in value) {
    const whole = /** @type {any} */ ('a' in value ? [] : {});
    made.set(value.id, whole);
    for (const item of value.a ?? []) whole.push(decodeStored(item, made));
    for (const { k, v } of value.o ?? []) if (k !== '__proto__') whole[k] = decodeStored(v, made);
    return whole;
  }
  if ('ref' in value) return made.get(value.ref);
  if ('v' in value) return value.v === 'undefined' ? undefined : value.v === 'null' ? null : Number(value.v);
  if ('d' in value) return new Date(value.d);
  if ('bi' in value) return BigInt(value.bi);
  if ('e' in value) return Object.assign(new Error(value.e.m), { name: value.e.n });
  if ('r' in value) return new RegExp(value.r.p, value.r.f);
  if ('ab' in value) return bytes(value.ab.b);
  if (!('ta' in value)) throw new Error(`--storage-state has an IndexedDB value of an unknown kind: ${Object.keys(value)}`);
  /** @type {Record<string, new (buffer: ArrayBuffer) => unknown>} */
  const arrays = {
    i8: Int8Array, ui8: Uint8Array, ui8c: Uint8ClampedArray, i16: Int16Array, ui16: Uint16Array, i32: Int32Array, ui32: Uint32Array,
    f32: Float32Array, f64: Float64Array, bi64: BigInt64Array, bui64: BigUint64Array,
  };
  return new arrays[value.ta.k](bytes(value.ta.b));
}

/**
 * The page's own requests to open a database queue behind these, so it never sees one half filled.
 * @param {{Origin: string, LocalStorage?: StoredItem[], SessionStorage?: StoredItem[], IndexedDB?: StoredDatabase[]}} state
 */
function seedStorage({ Origin, LocalStorage, SessionStorage, IndexedDB }) {
  if (location.origin !== Origin) return;
  for (const { Name, Value } of LocalStorage ?? []) localStorage.setItem(Name, Value);
  for (const { Name, Value } of SessionStorage ?? []) sessionStorage.setItem(Name, Value);
  for (const { name, version, stores } of IndexedDB ?? []) {
    const opening = indexedDB.open(name, version);
    opening.onsuccess = () => opening.result.close();
    opening.onupgradeneeded = () => {
      for (const { name, keyPath, keyPathArray, autoIncrement, indexes, records } of stores) {
        const store = opening.result.createObjectStore(name, { keyPath: keyPathArray ?? keyPath, autoIncrement });
        for (const index of indexes ?? []) store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? '', index);
        for (const record of records ?? []) {
          const key = store.keyPath === null ? (record.key ?? decodeStored(record.keyEncoded)) : undefined;
          store.put('value' in record ? record.value : decodeStored(record.valueEncoded), key);
        }
      }
    };
  }
}

/** @param {IDBRequest} request @returns {Promise<any>} */
const resultOf = (request) => new Promise((resolve, reject) => Object.assign(request, {
  onsuccess: () => resolve(request.result), onerror: () => reject(request.error),
}));

/** @param {IDBObjectStore | IDBIndex} keyed */
const keyingOf = ({ name, keyPath }) => ({ name, [Array.isArray(keyPath) ? 'keyPathArray' : 'keyPath']: keyPath ?? undefined });

/** @param {IDBDatabaseInfo} info */
async function dumpDatabase({ name = '' }) {
  const database = /** @type {IDBDatabase} */ (await resultOf(indexedDB.open(name)));
  const stores = await Promise.all([...database.objectStoreNames].map(async (storeName) => {
    const store = database.transaction(storeName).objectStore(storeName);
    const indexes = [...store.indexNames].map((indexName) => store.index(indexName))
      .map((index) => ({ ...keyingOf(index), unique: index.unique, multiEntry: index.multiEntry }));
    const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()].map(resultOf));
    const records = keys.map((/** @type {unknown} */ key, /** @type {number} */ at) => ({ key, value: values[at] }));
    return { ...keyingOf(store), autoIncrement: store.autoIncrement, indexes, records };
  })).finally(() => database.close());
  return { name, version: database.version, stores };
}

/** What seedStorage takes, as far as JSON holds it. @param {boolean} whole */
async function dumpStorage(whole) {
  const items = (/** @type {Storage} */ storage) => Object.entries(storage).map(([Name, Value]) => ({ Name, Value }));
  return {
    Origin: location.origin, LocalStorage: items(localStorage), SessionStorage: items(sessionStorage),
    IndexedDB: whole ? await Promise.all((await indexedDB.databases?.() ?? []).map(dumpDatabase)) : [],
  };
}
