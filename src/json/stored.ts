import { isStorable } from '../text.js';
import { type Json, RawJson } from './value.js';
import { writeJson } from './write.js';

/** An output's two columns. Text is kept as text where Postgres can hold it, which spares escaping and parsing it. */
export function storeOutput(value: Json): { output: string; output_is_json: boolean } {
  return typeof value === 'string' && isStorable(value)
    ? { output: value, output_is_json: false }
    : { output: writeJson(value), output_is_json: true };
}

export const storedOutput = (row: { output: string | null; output_is_json: boolean }): Json =>
  row.output_is_json ? new RawJson(row.output!) : row.output;

/** A column of JSON text, to be written out without being parsed. The type is what the client will read. */
export const storedJson = <T = Json>(text: string | null) => (text === null ? null : new RawJson(text)) as T;

/** Stored JSON as a person reads it: text as it is, null as nothing, and any other value as JSON. */
export const cellOf = (json: string): string => (json === 'null' ? '' : json.startsWith('"') ? JSON.parse(json) : json);
