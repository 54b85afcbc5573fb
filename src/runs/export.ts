import type { Db } from '../db/pool.js';
import { TELEMETRY_FIELDS } from '../db/schema.js';
import { textOf, writeJson } from '../json/write.js';
import type { Services } from '../services.js';
import { inBatches, overlap } from '../streams.js';
import { csvLines } from '../writers/csv.js';
import { type OutputRow, presentOutputs, readOutputs, START, slotsAfter } from './outputs.js';
import type { ScoredRun } from './queries.js';
import type { Output } from './schemas.js';

const MOST_RESULTS_PER_BATCH = 6000;

const CSV_HEADER = [
  'output_id',
  'case_id',
  'attempt',
  'output',
  'error',
  ...TELEMETRY_FIELDS,
  'metadata',
  'verdict',
  'results',
];

function csvRow(row: Output) {
  const error = writeJson(row.error);
  return [
    row.output_id,
    row.case_id,
    row.attempt,
    row.output === null ? null : textOf(row.output),
    error === 'null' || error.startsWith('"') ? JSON.parse(error) : error,
    ...TELEMETRY_FIELDS.map((field) => row[field]),
    writeJson(row.metadata),
    row.verdict,
    JSON.stringify(row.results),
  ];
}

export async function* exportRun(
  db: Db,
  services: Services,
  run: ScoredRun,
  format: 'jsonl' | 'csv',
): AsyncGenerator<string> {
  const size = Math.min(2000, Math.ceil(MOST_RESULTS_PER_BATCH / run.rubrics.length));
  const batches = inBatches<OutputRow>(
    async (last = START as OutputRow) => (await readOutputs(db, run, slotsAfter(run.id, last, size))).rows,
  );
  if (format === 'csv') yield csvLines([CSV_HEADER]);
  for await (const outputs of overlap(batches, (rows) => presentOutputs(services, run, rows))) {
    yield format === 'csv' ? csvLines(outputs.map(csvRow)) : `${outputs.map(writeJson).join('\n')}\n`;
  }
}
