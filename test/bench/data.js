// Seeded data for the benchmark, with the truth about it worked out apart from the service.
import { closeSync, openSync, writeSync } from 'node:fs';
import { stringify } from 'csv-stringify/sync';
import { times } from '../support/client.js';
import { seeded, shuffled } from '../support/random.js';

export const PATTERN = 'Answer: \\d+';
export const MAX_CHARS = 650;
export const CHECKS = {
  contains: { kind: 'contains' },
  length: { kind: 'length', max: MAX_CHARS },
  regex: { kind: 'regex', pattern: PATTERN },
};

export const LATIN = 'abcdefghijklmnopqrstuvwxyz';

function proseOf(random, alphabet) {
  const letter = () => alphabet[Math.floor(random() * alphabet.length)];
  const word = () => times(2 + Math.floor(random() * 7), letter).join('');
  const corpus = times(
    60_000,
    () => (random() < 0.005 ? `"${word()}"` : word()) + (random() < 0.1 ? (random() < 0.3 ? '.\n' : ', ') : ' '),
  ).join('');
  return (length) => {
    const start = Math.floor(random() * (corpus.length - length));
    return corpus.slice(start, start + length);
  };
}

const idOf = (index) => `case-${index}`;
const referenceOf = (index) => String(1_000_000 + index);

export function* cases(count) {
  const prose = proseOf(seeded(1), LATIN);
  for (let index = 0; index < count; index++) {
    yield { case_id: idOf(index), input: prose(200), reference: referenceOf(index), tags: [`topic-${index % 10}`] };
  }
}

/** Outputs in shuffled order. `truth` is filled in as they are made. */
export function outputs(count, { seed = 2, chars = 600, alphabet = LATIN, attempts = 1, wrap = (text) => text } = {}) {
  const truth = { contains: 0, length: 0, regex: 0, passes: new Uint8Array(count * attempts), cost: 0 };
  function* rows() {
    const random = seeded(seed);
    const prose = proseOf(random, alphabet);
    for (const slot of shuffled(
      times(count * attempts, (index) => index),
      random,
    )) {
      const index = slot % count;
      const [isRight, isLabelled] = [random() < 0.8, random() < 0.95];
      const output = wrap(
        `${prose(chars - 80 + Math.floor(random() * 128))} ${isLabelled ? 'Answer:' : 'So'} ${isRight ? referenceOf(index) : 7}`,
      );
      const isShort = (typeof output === 'string' ? output : JSON.stringify(output)).length <= MAX_CHARS;
      const microdollars = Math.floor(random() * 9000);
      truth.contains += isRight;
      truth.regex += isLabelled;
      truth.length += isShort;
      truth.cost += microdollars;
      truth.passes[slot] = isRight && isLabelled && isShort;
      yield {
        case_id: idOf(index),
        output,
        latency_ms: 200 + Math.floor(random() * 3000),
        input_tokens: 40 + Math.floor(random() * 40),
        output_tokens: 120 + Math.floor(random() * 60),
        cost: microdollars / 1e6,
      };
    }
  }
  return { truth, rows: rows() };
}

export const asJsonl = (row) => `${JSON.stringify(row)}\n`;
export const asCsv = (row, index) => stringify([row], { header: index === 0 });

/** Writes the rows to each of the files, given as path and format. */
export function writeFiles(rows, formats) {
  const files = Object.entries(formats).map(([path, format]) => ({ handle: openSync(path, 'w'), format }));
  let index = 0;
  for (const row of rows) {
    for (const { handle, format } of files) writeSync(handle, format(row, index));
    index++;
  }
  for (const { handle } of files) closeSync(handle);
}
