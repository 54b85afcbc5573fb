import { sql } from 'kysely';
import type { Db } from '../db/pool.js';
import { CASE_FIELDS, type CaseField, type CaseText } from '../db/schema.js';
import { bytesOf, firstBatch } from '../db/sql.js';
import { storedJson } from '../json/stored.js';
import type { JsonObject } from '../json/value.js';
import { inBatches } from '../streams.js';

export const CASES_PER_BATCH = 2000;

export interface CaseName {
  base_id: string;
  revision: number;
}

export type StoredCase = CaseName & CaseText & { content_id: number };

export const caseIdOf = ({ base_id, revision }: CaseName) => (revision === 1 ? base_id : `${base_id}--r${revision}`);

/** `q1--r2` as its parts. The revision is absent where the id spells none. */
export function splitCaseId(caseId: string): { base_id: string; revision?: number } {
  const suffix = caseId.includes('--r') ? /--r([2-9]|[1-9]\d{1,8})$/.exec(caseId) : null;
  return suffix ? { base_id: caseId.slice(0, suffix.index), revision: Number(suffix[1]) } : { base_id: caseId };
}

export const presentCase = (row: CaseName & CaseText) => ({
  case_id: caseIdOf(row),
  input: storedJson(row.input),
  context: storedJson(row.context),
  reference: storedJson(row.reference),
  tags: storedJson<string[]>(row.tags),
  metadata: storedJson<JsonObject>(row.metadata),
});

/** Joins the content with this id as `content`. "offset 0" keeps it a lookup by key, whatever the statistics say. */
export const joinContent = (id: string) =>
  sql`cross join lateral (select * from case_contents where id = ${sql.ref(id)} offset 0) content`;

/** The chosen fields of `content`, and their size as `bytes`. */
export function contentColumns(fields: readonly CaseField[] = CASE_FIELDS) {
  const columns = fields.map((field) => `content.${field}`);
  return sql.join([...columns.map((column) => sql.ref(column)), sql`${bytesOf(columns)} as bytes`]);
}

/** Whether the contents with these two ids are the same Case in every field. */
export function isSameContent(a: string, b: string) {
  const fields = (id: string) =>
    sql`(select array[${sql.raw(CASE_FIELDS.join())}] from case_contents where id = ${sql.ref(id)})`;
  return sql<boolean>`(${sql.ref(a)} = ${sql.ref(b)} or ${fields(a)} = ${fields(b)})`;
}

export function readLiveCases(db: Db, benchmarkId: number, where = sql`true`, limit = CASES_PER_BATCH) {
  return firstBatch(
    db,
    sql<StoredCase & { selected: boolean }>`
      select live.base_id, live.selected, live.content_id, content.revision, ${contentColumns()}
      from (select * from cases where benchmark_id = ${benchmarkId} and ${where} order by base_id limit ${limit}) live
      ${joinContent('live.content_id')}`,
  );
}

/** The Cases that a freeze would take, in its order. */
export const selectedCases = (db: Db, benchmarkId: number) =>
  inBatches<StoredCase>(
    async (last) => (await readLiveCases(db, benchmarkId, sql`selected and base_id > ${last?.base_id ?? ''}`)).rows,
  );
