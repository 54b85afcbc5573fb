import { sql } from 'kysely';
import { type CopyRows, copyIn } from '../db/copy.js';
import type { Db, Trx } from '../db/pool.js';
import { TELEMETRY_FIELDS } from '../db/schema.js';
import { ints, secondsFromNow } from '../db/sql.js';
import { Problem } from '../errors.js';
import { findMissing } from '../runs/missing.js';
import { START } from '../runs/outputs.js';
import { findRun, type Run, selectRuns } from '../runs/queries.js';
import type { Services } from '../services.js';
import { caseFinder } from '../snapshots/case-finder.js';
import { readFrozenCases, type Snapshot } from '../snapshots/queries.js';
import { cellOf, checkSlots } from '../snapshots/template.js';
import { overlap, slices } from '../streams.js';
import { clip, toStorable } from '../text.js';
import { requireFile } from '../uploads/receive.js';
import type { Spool } from '../uploads/spool.js';
import { compareWithRun } from './compare.js';
import { type Entries, Entry, entriesOfFile, entriesOfRun } from './entries.js';
import { issueRows, missingIssue, presentIssues } from './issues.js';
import { joinCases } from './join.js';
import { Ledger } from './ledger.js';
import { type Preview, rowId } from './queries.js';
import { ISSUE_KINDS, type MappingOptions, type Sample } from './schemas.js';
import { readTarget, type Target } from './target.js';

const FEW = 5;
const SAMPLE_CHARS = 200;
const ISSUES_PER_WRITE = 5000;
/** A small shard must not pay for a scan of a large Run just to name a few empty slots. */
const MISSING_SEARCH_SLOTS = 20_000;

const ROW_COLUMNS = [
  'id',
  'line',
  'kind',
  'case_id',
  'detail',
  'ordinal',
  'attempt',
  'replaces',
  'copied_from',
  'output',
  'output_is_json',
  'error',
  'metadata',
  ...TELEMETRY_FIELDS,
];
const NOTHING = new Entry(0);

function writeRow(rows: CopyRows, id: number, entry: Entry): void {
  const kept = entry.kind === 'inserted' || entry.kind === 'updated' ? entry : NOTHING;
  const caseId = entry.ordinal === null && entry.caseId !== null ? toStorable(clip(entry.caseId, 1024)) : entry.caseId;
  rows
    .row()
    .bigint(id)
    .int(entry.line)
    .text(entry.kind)
    .text(caseId)
    .text(entry.detail)
    .int(entry.ordinal)
    .smallint(entry.attempt);
  rows
    .bigint(kept.held)
    .bigint(kept.copiedFrom)
    .text(kept.output)
    .boolean(kept.output_is_json)
    .text(kept.error)
    .text(kept.metadata);
  rows.float(kept.latency_ms).int(kept.input_tokens).int(kept.output_tokens).int(kept.total_tokens).numeric(kept.cost);
}

interface Job {
  snapshot: Snapshot;
  run: Run | undefined;
  target: Target;
  mappingId: number;
  ledger: Ledger;
}

/** Reads, joins, compares and writes the rows, each step a batch ahead of the next. Returns the first joined rows. */
async function storeRows(
  trx: Trx,
  db: Db,
  { snapshot, run, mappingId, ledger }: Job,
  { reading, batches }: Entries,
  connected: AbortSignal,
): Promise<Entry[]> {
  const findCases = caseFinder(db, snapshot);
  const joined = overlap(batches, (entries) => joinCases(db, snapshot.id, findCases, entries, reading.isTable));
  const placed = overlap(joined, async (entries) => {
    connected.throwIfAborted();
    for (const entry of entries) ledger.assign(entry);
    return run ? compareWithRun(db, run.id, entries, ledger) : entries;
  });
  const firstJoined: Entry[] = [];
  await copyIn(trx, 'mapping_rows', ROW_COLUMNS, placed, (rows, entry) => {
    if (firstJoined.length < FEW && entry.ordinal !== null) firstJoined.push(entry);
    writeRow(rows, rowId(mappingId, ledger.add(entry)), entry);
  });
  await copyIn(
    trx,
    'mapping_issues',
    ['row_id', 'kind', 'detail'],
    slices(ledger.close(), ISSUES_PER_WRITE),
    (rows, { rowNumber, kind, detail }) => rows.row().bigint(rowId(mappingId, rowNumber)).text(kind).text(detail),
  );
  return firstJoined;
}

async function samplesOf(db: Db, snapshot: Snapshot, entries: Entry[]): Promise<Sample[]> {
  const { rows } = await readFrozenCases(
    db,
    snapshot.id,
    ['input'],
    sql`ordinal = any (${ints(entries.map((entry) => entry.ordinal!))})`,
  );
  return entries.flatMap(({ line, caseId, attempt, ordinal, output }) => {
    const frozen = rows.find((row) => row.ordinal === ordinal);
    return frozen
      ? [
          {
            line,
            case_id: caseId,
            attempt,
            input: clip(cellOf(frozen.input), SAMPLE_CHARS),
            output: output && clip(output, SAMPLE_CHARS),
          },
        ]
      : [];
  });
}

async function firstIssues(trx: Trx, { snapshot, run, target, mappingId, ledger }: Job) {
  const { counts } = ledger;
  const kinds = ISSUE_KINDS.filter((kind) => counts[kind] > 0);
  if (kinds.length === 0) return [];
  const issues = await presentIssues(
    trx,
    { ...snapshot, snapshot_id: snapshot.id },
    await issueRows(trx, mappingId, kinds, FEW),
  );
  const searched = Math.min(snapshot.case_count, Math.ceil((MISSING_SEARCH_SLOTS + 2 * counts.rows) / target.attempts));
  const search = {
    snapshotId: snapshot.id,
    caseCount: searched,
    attempts: target.attempts,
    runId: run?.id,
    isClaimed: ledger.isClaimed.bind(ledger),
  };
  return [...issues, ...(await findMissing(trx, search, START, Math.min(FEW, counts.missing))).map(missingIssue)];
}

async function findSource(db: Db, snapshot: Snapshot, id: string, file: Spool | undefined): Promise<Run> {
  if (file) throw new Problem('invalid_request', 'from_run stands in place of a file. Send one or the other.');
  const source = await findRun(db, snapshot.project_id, id);
  if (source.benchmark_id === snapshot.benchmark_id) return source;
  throw new Problem(
    'snapshot_mismatch',
    `from_run is a Run of ${source.benchmark}, where a case_id means something else than in ${snapshot.benchmark}. Name a Run of this Benchmark.`,
  );
}

interface Upload {
  snapshot: Snapshot;
  file: Spool | undefined;
  options: MappingOptions;
  keyId: string;
  connected: AbortSignal;
}

/** Stores an upload as a preview, and returns its id. No Run changes. */
export function storePreview(
  services: Services,
  { snapshot, file, options, keyId, connected }: Upload,
): Promise<string> {
  const { db, imports, config } = services;
  const label = options.run;
  if (label === undefined)
    throw new Problem(
      'invalid_request',
      'The parameter "run" is required: the label of the Run that the outputs are for, such as run=nightly.',
    );
  return imports.transaction().execute(async (trx) => {
    const source = options.from_run === undefined ? undefined : await findSource(trx, snapshot, options.from_run, file);
    const run = await selectRuns(trx)
      .where('r.snapshot_id', '=', snapshot.id)
      .where('r.label', '=', label)
      .executeTakeFirst();
    const target = readTarget(label, options, run, source);
    checkSlots(snapshot, target.attempts, config.limits);
    const entries = source
      ? entriesOfRun(services, source)
      : await entriesOfFile(services, requireFile(file), options, target.attempts);
    // The commit that follows waits for the disk, and so for this too.
    if (options.commit) await sql`set local synchronous_commit = off`.execute(trx);
    const expiry = { expires_at: secondsFromNow(config.previewSeconds) };
    const mapping = await trx
      .insertInto('mappings')
      .values({ project_id: snapshot.project_id, snapshot_id: snapshot.id, preview: '', created_by: keyId, ...expiry })
      .returning(['id', 'public_id'])
      .executeTakeFirstOrThrow();

    const ledger = new Ledger(snapshot.case_count, target.attempts);
    const job = { snapshot, run, target, mappingId: mapping.id, ledger };
    const firstJoined = await storeRows(trx, db, job, entries, connected);
    const { counts, fills } = ledger;
    counts.missing = Math.max(0, snapshot.case_count * target.attempts - (run ? run.present + run.errored : 0) - fills);
    const { format, source: tool, columns } = entries.reading;
    const preview: Preview = {
      target,
      seen: run ? { id: run.id, public_id: run.public_id, commits: run.commits } : null,
      fills,
      counts,
      allowed: [],
      issues: await firstIssues(trx, job),
      samples: await samplesOf(trx, snapshot, firstJoined),
      format,
      source: tool,
      columns: Object.fromEntries(columns),
    };
    await trx
      .updateTable('mappings')
      .set({ preview: JSON.stringify(preview), ...expiry })
      .where('id', '=', mapping.id)
      .execute();
    return mapping.public_id;
  });
}
