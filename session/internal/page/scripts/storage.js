// Gives an origin's first document what a storage state of Playwright's holds for it.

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
 * @param {{Origin: string, LocalStorage?: {Name: string, Value: string}[], IndexedDB?: StoredDatabase[]}} state
 */
function seedStorage({ Origin, LocalStorage, IndexedDB }) {
  if (location.origin !== Origin) return;
  for (const { Name, Value } of LocalStorage ?? []) localStorage.setItem(Name, Value);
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
