import { byUtf8 } from '../text.js';
import { canonicalNumber } from './decimal.js';
import { type Json, RawJson } from './value.js';

interface Style {
  sortKeys?: boolean;
  respell?: boolean;
}

function write(value: unknown, style: Style): string {
  if (typeof value === 'number' && style.respell) return canonicalNumber(String(value));
  if (typeof value !== 'object' || value === null || value instanceof Date) return JSON.stringify(value) ?? 'null';
  if (value instanceof RawJson) return style.respell ? canonicalNumber(value.text) : value.text;
  if (Array.isArray(value)) return `[${value.map((item) => write(item, style)).join(',')}]`;
  const keys = Object.keys(value);
  if (style.sortKeys) keys.sort(byUtf8);
  let body = '';
  for (const key of keys) {
    const member = (value as Record<string, unknown>)[key];
    if (member !== undefined) body += `${body === '' ? '' : ','}${JSON.stringify(key)}:${write(member, style)}`;
  }
  return `{${body}}`;
}

/** `JSON.stringify` that writes `RawJson` as it stands. */
export const writeJson = (value: unknown) => write(value, {});

/** The same text whatever the order of the keys. */
export const sortedJson = (value: Json) => write(value, { sortKeys: true });

/** The same text for every spelling of a value. Snapshot hashes depend on it, so it never changes. */
export const canonicalJson = (value: unknown) => write(value, { sortKeys: true, respell: true });

/** Text as it is, and any other value as JSON. */
export const textOf = (value: Json) => (typeof value === 'string' ? value : writeJson(value));
