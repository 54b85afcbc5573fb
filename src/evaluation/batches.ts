// A batch is claimed, evaluated and completed in one transaction, so a crash needs no recovery.
import { hash } from 'node:crypto';
import { sql } from 'kysely';
import { type Check, caseFieldsOf } from '../checks/kinds.js';
import type { CheckResults } from '../checks/run.js';
import { copyIn } from '../db/copy.js';
import { type ColumnTypes, unpack } from '../db/packed.js';
import type { Db, Trx } from '../db/pool.js';
import { TELEMETRY_FIELDS } from '../db/schema.js';
import { signal } from '../db/signals.js';
import { bigints, firstPackedBatch, ints, secondsFromNow } from '../db/sql.js';
import { canonicalJson, writeJson } from '../json/write.js';
import { statesOf } from '../runs/grid.js';
import { addProgress, countCells, noProgress, recounting, touching } from '../runs/progress.js';
import { lockRun, runById, type ScoredRun, withRubrics } from '../runs/queries.js';
import { atSlotOf, joinStored, type SampleRow, sampleColumns, selectSamples } from '../runs/samples.js';
import type { Services } from '../services.js';
import type { Threads } from '../threads/pool.js';

type Evaluated = {
  sample: Pick<SampleRow, 'output_id' | 'ordinal' | 'attempt' | 'base_id'>;
  codes: string;
  questions: CheckResults['questions'];
};

function copyVerdicts(trx: Trx, run: ScoredRun, outputs: Evaluated[]): Promise<void> {
  return copyIn(
    trx,
    'check_verdicts',
    ['output_id', 'run_id', 'ordinal', 'attempt', 'codes'],
    [outputs],
    (rows, { sample, codes }) =>
      rows.row().bigint(sample.output_id).int(run.id).int(sample.ordinal).smallint(sample.attempt).text(codes),
  );
}

async function askJudge(trx: Trx, run: ScoredRun, outputs: Evaluated[]): Promise<void> {
  const jobs = outputs.flatMap(({ sample, questions }) => questions.map((question) => ({ ...question, sample })));
  if (jobs.length === 0) return;
  const standards = run.rubrics.map(({ check, prompt_version }) =>
    canonicalJson([run.project_id, check, prompt_version]),
  );
  await copyIn(
    trx,
    'judge_jobs',
    ['output_id', 'run_id', 'ordinal', 'attempt', 'rubric', 'key', 'question'],
    [jobs],
    (rows, { sample, check, question }) => {
      const key = hash('sha256', `${standards[check]}${JSON.stringify(sample.base_id)}${question}`, 'base64url');
      rows
        .row()
        .bigint(sample.output_id)
        .int(run.id)
        .int(sample.ordinal)
        .smallint(sample.attempt)
        .smallint(check)
        .text(key)
        .text(question);
    },
  );
  await signal(trx, 'judge');
}

/** For outputs that are known to be current and to have no verdict yet, so nothing needs to be read back. */
async function storeFresh(trx: Trx, run: ScoredRun, outputs: Evaluated[]): Promise<void> {
  await copyVerdicts(trx, run, outputs);
  await askJudge(trx, run, outputs);
  const codes = outputs.map((output) => output.codes).join('');
  const progress = noProgress();
  countCells(progress, run, statesOf(codes.replace(/[^-]/g, '?')), -1);
  countCells(progress, run, statesOf(codes), 1);
  await addProgress(trx, run.id, progress);
}

/** Leaves out outputs that have been replaced meanwhile, and results that are decided or already with the judge. */
async function storeChecked(trx: Trx, run: ScoredRun, outputs: Evaluated[]): Promise<void> {
  const { rows } = await sql<{ output_id: number; codes: string | null; taken: number[] }>`
    select stored.id as output_id, (select codes from check_verdicts where ${atSlotOf(run.id, 'stored')}) as codes,
      array(select rubric from rubric_verdicts where ${atSlotOf(run.id, 'stored')} union all select rubric from judge_jobs where output_id = stored.id) as taken
    from unnest(${bigints(outputs.map(({ sample }) => sample.output_id))}) wanted (id) ${joinStored('wanted.id')}
    where stored.id = (select output_id from run_outputs where ${atSlotOf(run.id, 'stored')})`.execute(trx);
  const held = new Map(rows.map((row) => [row.output_id, row]));
  const current = outputs.flatMap(({ sample, codes, questions }): Evaluated[] => {
    const before = held.get(sample.output_id);
    if (!before) return [];
    const merged = before.codes?.replace(/\?/g, (_, rubric) => codes[rubric]!) ?? codes;
    return [
      {
        sample,
        codes: merged,
        questions: questions.filter(({ check }) => merged[check] === '?' && !before.taken.includes(check)),
      },
    ];
  });
  const slots = current.map(({ sample }) => sample);
  await recounting(trx, run, touching(slots), async () => {
    await sql`
      insert into check_verdicts (run_id, output_id, ordinal, attempt, codes)
      select ${run.id}, * from unnest(
        ${bigints(slots.map((slot) => slot.output_id))}, ${ints(slots.map((slot) => slot.ordinal))}, ${ints(slots.map((slot) => slot.attempt))},
        ${current.map(({ codes }) => codes)}::text[])
      on conflict (run_id, ordinal, attempt) do update set codes = excluded.codes`.execute(trx);
    await askJudge(trx, run, current);
  });
}

/** Only the columns that these checks read. */
function columnsFor(checks: Check[]): ColumnTypes {
  const uses = (kind: string) => checks.some((check) => check.kind === kind);
  const unused = [
    'revision',
    'error',
    ...(uses('budget') ? [] : TELEMETRY_FIELDS),
    ...(uses('judge') ? [] : ['base_id', 'metadata']),
  ];
  const columns = Object.entries(sampleColumns(caseFieldsOf(checks))).filter(([name]) => !unused.includes(name));
  return { ...Object.fromEntries(columns), todo: 'line' };
}

interface Batch {
  id: number;
  run_id: number;
  is_retry: boolean;
  size: number;
}

/** Evaluates as much of a batch as fits the budgets of memory and time, and returns how many outputs that was. */
async function evaluate(trx: Trx, batch: Batch, threads: Threads, timeoutMs: number): Promise<number> {
  const found = await runById(trx, batch.run_id);
  if (!found) return batch.size;
  const { rubrics } = await withRubrics(trx, found);
  const checks = rubrics.map(({ check }) => check);
  const ids = sql`select unnest(output_ids) as output_id from evaluation_batches where id = ${batch.id}`;
  const fields = caseFieldsOf(checks);
  const query = sql`select *, applies as todo from (${selectSamples(found.snapshot_id, fields, ids)}) samples`;
  const { packed } = await firstPackedBatch(trx, query, columnsFor(checks));
  const results = await threads.run('runPackedChecks', { checks: writeJson(checks), packed, timeoutMs });
  const samples = unpack<Evaluated['sample']>(
    packed,
    ['output_id', 'ordinal', 'attempt', 'base_id'].filter((name) => name in packed.types),
  );
  const outputs = results.codes.map((codes, index): Evaluated => ({ sample: samples[index]!, codes, questions: [] }));
  for (const question of results.questions) outputs[question.sample]?.questions.push(question);

  const run = await lockRun(trx, batch.run_id);
  if (!run) return batch.size;
  const isFresh = !batch.is_retry && run.replaced === 0 && !checks.some(({ kind }) => kind === 'external');
  await (isFresh ? storeFresh : storeChecked)(trx, { ...run, rubrics }, outputs);
  return outputs.length;
}

/** Works on the batch whose turn it is. Returns false if there is none. */
export async function evaluateNextBatch({ workers, threads, config }: Services): Promise<boolean> {
  let claimed: Batch | undefined;
  try {
    return await workers.transaction().execute(async (trx) => {
      claimed = await trx
        .selectFrom('evaluation_batches')
        .select(['id', 'run_id', 'is_retry', sql<number>`cardinality(output_ids)`.as('size')])
        .orderBy('turn')
        .limit(1)
        .forUpdate()
        .skipLocked()
        .executeTakeFirst();
      if (!claimed) return false;
      const done = await evaluate(trx, claimed, threads, config.checkTimeoutMs);
      if (done === claimed.size) await trx.deleteFrom('evaluation_batches').where('id', '=', claimed.id).execute();
      else await sendBack(trx, claimed, done);
      return true;
    });
  } catch (error) {
    // A batch that keeps failing must not stand in the way of the others.
    if (claimed) await sendBack(workers, claimed, 0).catch(() => {});
    throw error;
  }
}

/** Drops the first `done` outputs of a batch, and puts the rest behind other work. */
function sendBack(db: Db, { id }: Batch, done: number) {
  return db
    .updateTable('evaluation_batches')
    .set({ output_ids: sql`output_ids[${done + 1}:]`, turn: secondsFromNow(done > 0 ? 1 : 60) })
    .where('id', '=', id)
    .execute();
}
