import { type RawBuilder, sql } from 'kysely';
import { caseIdOf, presentCase } from '../benchmarks/contents.js';
import { explainChecks, TIMED_OUT } from '../checks/explain.js';
import { caseFieldsOf } from '../checks/kinds.js';
import { ownVerdict, VERDICT_OF_CODE } from '../checks/verdicts.js';
import type { Db } from '../db/pool.js';
import { CASE_FIELDS, type CaseText, type Slot, type Tables } from '../db/schema.js';
import { firstBatch, ints } from '../db/sql.js';
import type { Services } from '../services.js';
import type { ScoredRun } from './queries.js';
import { atSlotOf, presentStored, type SampleRow, selectSamples } from './samples.js';
import type { Output, Result } from './schemas.js';

export const START: Slot = { ordinal: -1, attempt: 0 };

type Posted = Pick<
  Tables['rubric_verdicts'],
  'rubric' | 'code' | 'score' | 'reason' | 'posted_by' | 'input_tokens' | 'output_tokens'
>;
export type OutputRow = SampleRow & { codes: string | null; posted: string | null };

/** The next slots that hold anything. */
export const slotsAfter = (runId: number, after: Slot, limit: number) => sql`
  select output_id from run_outputs where run_id = ${runId} and (ordinal, attempt) > (${after.ordinal}, ${after.attempt})
  order by ordinal, attempt limit ${limit}`;

/** Those of these slots that hold anything. */
export const theseSlots = (runId: number, slots: Slot[]) => sql`
  select held.output_id from unnest(${ints(slots.map(({ ordinal }) => ordinal))}, ${ints(slots.map(({ attempt }) => attempt))}) slot (ordinal, attempt)
  cross join lateral (select output_id from run_outputs where ${atSlotOf(runId, 'slot')} offset 0) held`;

/** One batch of outputs with their verdicts. */
export function readOutputs(db: Db, run: ScoredRun, ids: RawBuilder<unknown>, withCase = false) {
  const checks = run.rubrics.map(({ check }) => check);
  const hasPosted = checks.some(({ kind }) => kind === 'judge' || kind === 'external');
  const posted = sql`(select json_agg(v)::text from rubric_verdicts v where ${atSlotOf(run.id, 's')} and output_id = s.output_id)`;
  return firstBatch(
    db,
    sql<OutputRow>`
      select s.*, (select codes from check_verdicts where ${atSlotOf(run.id, 's')} and output_id = s.output_id) as codes, ${hasPosted ? posted : null}::text as posted
      from (${selectSamples(run.snapshot_id, withCase ? CASE_FIELDS : caseFieldsOf(checks), ids)}) s`,
    hasPosted ? sql`bytes + coalesce(length(posted), 0)` : undefined,
  );
}

export const presentPosted = (run: ScoredRun, posted: Posted): Result => ({
  rubric: run.rubrics[posted.rubric]!.rubric,
  verdict: VERDICT_OF_CODE[posted.code]!,
  score: posted.score,
  reason: posted.reason === null ? null : JSON.parse(posted.reason),
  posted_by: posted.posted_by ?? undefined,
  input_tokens: posted.input_tokens ?? undefined,
  output_tokens: posted.output_tokens ?? undefined,
});

const caseOf = (row: OutputRow) =>
  presentCase({
    ...row,
    ...(Object.fromEntries(CASE_FIELDS.map((field) => [field, row[`case_${field}`]])) as unknown as CaseText),
  });

/** Outputs as clients see them. A check's verdict is the stored one; its reason is worked out again here. */
export async function presentOutputs(
  services: Services,
  run: ScoredRun,
  rows: OutputRow[],
  withCase = false,
): Promise<Output[]> {
  const samples = rows.map((row) => ({ ...row, posted: null, todo: row.codes?.replace(/[pfe]/g, '1') ?? '' }));
  const again = await explainChecks(
    services,
    run.rubrics.map(({ check }) => check),
    samples,
  );
  return rows.map((row, index) => {
    const posted: Posted[] = row.posted ? JSON.parse(row.posted) : [];
    const results: Result[] = [];
    for (const { rubric, ordinal } of row.output === null ? [] : run.rubrics) {
      if (row.todo[ordinal] !== '1') continue;
      const code = row.codes?.[ordinal] ?? '?';
      const stored = code === '?' ? posted.find((verdict) => verdict.rubric === ordinal) : undefined;
      const explained = again.codes[index]![ordinal] === code ? again.explanations[index]![ordinal] : undefined;
      const reason =
        explained?.reason ??
        (code === '?' ? null : code === 't' ? TIMED_OUT : 'The reason could not be worked out again.');
      results.push(
        stored
          ? presentPosted(run, stored)
          : { rubric, verdict: VERDICT_OF_CODE[code]!, score: explained?.score ?? null, reason },
      );
    }
    const { output_id, attempt } = row;
    return {
      output_id: String(output_id),
      case_id: caseIdOf(row),
      attempt,
      ...presentStored(row),
      verdict: ownVerdict(results),
      results,
      case: withCase ? caseOf(row) : undefined,
    };
  });
}
