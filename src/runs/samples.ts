import { type RawBuilder, sql } from 'kysely';
import { type CaseName, joinContent } from '../benchmarks/contents.js';
import type { Sample } from '../checks/run.js';
import { type CaseField, type Slot, type StoredOutput, TELEMETRY_FIELDS } from '../db/schema.js';
import { bytesOf } from '../db/sql.js';
import { storedJson, storedOutput } from '../json/stored.js';
import type { JsonObject } from '../json/value.js';
import { joinFrozenCase } from '../snapshots/queries.js';

export const OUTPUT_TEXT = ['stored.output', 'stored.error', 'stored.metadata'];
export const OUTPUT_COLUMNS = sql.raw(
  [...OUTPUT_TEXT, 'stored.output_is_json', ...TELEMETRY_FIELDS.map((field) => `stored.${field}`)].join(),
);

/** Joins the uploaded row with this id as `stored`. */
export const joinStored = (id: string) =>
  sql`cross join lateral (select * from mapping_rows where id = ${sql.ref(id)} offset 0) stored`;

/** The slot of the row called `table`, in the table being searched. */
export const atSlotOf = (runId: number, table: string) =>
  sql<boolean>`(run_id, ordinal, attempt) = (${runId}, ${sql.ref(`${table}.ordinal`)}, ${sql.ref(`${table}.attempt`)})`;

/** An output with some fields of its Case. `todo` says which Rubrics apply. */
export type SampleRow = Sample & StoredOutput & Slot & CaseName & { output_id: number };

/** Outputs with their Cases, in the order of `ids`, a query with the column `output_id`. */
export function selectSamples(snapshotId: number, fields: readonly CaseField[], ids: RawBuilder<unknown>) {
  const caseColumns = fields.map((field) => sql`${sql.ref(`content.${field}`)} as ${sql.ref(`case_${field}`)},`);
  return sql<SampleRow>`
    select wanted.output_id, stored.ordinal, stored.attempt, frozen.base_id, frozen.revision, frozen.rubrics::text as todo, ${OUTPUT_COLUMNS},
      ${sql.join(caseColumns, sql``)} ${bytesOf([...OUTPUT_TEXT, ...fields.map((field) => `content.${field}`)])} as bytes
    from (${ids}) wanted ${joinStored('wanted.output_id')} ${joinFrozenCase(snapshotId, 'stored.ordinal')}
    ${fields.length > 0 ? joinContent('frozen.content_id') : sql``}`;
}

export const presentStored = (row: StoredOutput) => ({
  output: storedOutput(row),
  error: storedJson(row.error),
  latency_ms: row.latency_ms,
  input_tokens: row.input_tokens,
  output_tokens: row.output_tokens,
  total_tokens: row.total_tokens,
  cost: row.cost,
  metadata: storedJson<JsonObject>(row.metadata ?? '{}'),
});
