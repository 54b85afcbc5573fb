import assert from 'node:assert';
import { gzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { unzipSync, zipSync } from 'fflate';
import t from 'tap';
import { countsOf, jsonl, parseJsonl, times } from '../support/client.js';
import { serve } from '../support/service.js';
import { snapshotOf, workbook } from '../support/uploads.js';

const api = await serve(t);
const AWKWARD = [
  '"',
  ',',
  ';',
  '\t',
  '\n',
  '\r',
  '\r\n',
  '\\',
  '\0',
  ' ',
  '|',
  '=',
  "'",
  '-',
  '\u2028',
  '\ufeff',
  '😀',
  '_x0041_',
  '{',
  '1',
];
const text = fc.string({
  unit: fc.oneof(fc.constantFrom(...AWKWARD), fc.string({ unit: 'binary', minLength: 1, maxLength: 1 })),
  minLength: 1,
});
const value = fc
  .oneof(
    text,
    text.map((part) => `${part}\ud800`),
    fc.jsonValue({ maxDepth: 3, stringUnit: 'binary' }),
    fc.constant(JSON.parse('{"__proto__":[1]}')),
  )
  .filter((json) => json !== null);
const csvOf = (rows) => stringify(rows, { header: true, quoted: true, record_delimiter: '\r\n' });

const holds = (t, property, numRuns) => t.resolves(fc.assert(property, { seed: 7, numRuns, endOnFailure: true }));

async function* inPieces(bytes, cut) {
  const at = 1 + (cut % (bytes.length - 1));
  yield bytes.subarray(0, at);
  yield bytes.subarray(at);
}

t.test('any value survives upload and read-back, wherever the chunks end', async (t) => {
  const ids = times(10, (index) => `c${index}`);
  const snapshot = await snapshotOf(api, ids);
  const outputs = (arbitrary) => fc.array(arbitrary, { minLength: 9, maxLength: 9 });
  const files = fc.oneof(
    fc.tuple(fc.constant(csvOf), outputs(text)),
    fc.tuple(fc.constantFrom(jsonl, JSON.stringify), outputs(value)),
  );
  const property = fc.asyncProperty(files, fc.nat(400), fc.nat(), async ([write, values], offset, cut) => {
    // The first row fills most of the reader's 256 KiB chunk, so that the chunk ends among the others.
    const rows = ['x'.repeat(2 ** 18 - 30 - offset), ...values].map((output, index) => ({
      case_id: ids[index],
      output,
    }));
    const run = await snapshot.run(inPieces(Buffer.from(write(rows)), cut));
    assert.equal(
      JSON.stringify((await run.outputs()).map(({ case_id, output }) => ({ case_id, output }))),
      JSON.stringify(rows),
    );
  });
  await holds(t, property, 100);
});

const FILLERS = {
  csv: (bytes) => csvOf(parse(bytes, { columns: true }).map((row) => ({ ...row, output: 'x' }))),
  jsonl: (bytes) => parseJsonl(bytes.toString()).map((row) => ({ ...row, output: 'x' })),
  json: (bytes) => bytes.toString().replaceAll('"output":null,"latency_ms"', '"output":"x","latency_ms"'),
  xlsx(bytes) {
    const parts = unzipSync(bytes);
    const sheet = Buffer.from(parts['xl/worksheets/sheet1.xml']).toString();
    return zipSync({
      ...parts,
      'xl/worksheets/sheet1.xml': Buffer.from(
        sheet.replace(/(<c r="D\d+" s="1")\/>/g, '$1 t="inlineStr"><is><t>x</t></is></c>'),
      ),
    });
  },
};

t.test('a filled template always maps cleanly', async (t) => {
  const id = text.filter((candidate) => candidate.trim() !== '' && !candidate.includes('\0'));
  const cases = fc.uniqueArray(fc.record({ case_id: id, input: value, context: fc.option(value) }), {
    selector: (row) => row.case_id,
    minLength: 1,
    maxLength: 8,
  });
  const twins = [
    { case_id: '=twin', input: 'one' },
    { case_id: "'=twin", input: 'two' },
  ];
  const property = fc.asyncProperty(cases, fc.integer({ min: 1, max: 2 }), async (random, attempts) => {
    const snapshot = await api.snapshot([...random, ...twins], { any: { kind: 'length', min: 0 } });
    for (const [format, fill] of Object.entries(FILLERS)) {
      const { bytes } = await api.get(`${snapshot.path}/template`, { format, attempts });
      const preview = await snapshot.preview(fill(bytes), { attempts });
      assert.deepEqual(
        countsOf(preview),
        { inserted: snapshot.case_count * attempts },
        `${format}: ${JSON.stringify(preview.issues)}`,
      );
    }
  });
  await holds(t, property, 50);
});

t.test('random damage gives a 4xx or a preview', async (t) => {
  const snapshot = await snapshotOf(api, ['a', 'b']);
  const benchmark = await api.benchmark();
  const rows = ['a', 'b'].map((case_id) => ({
    case_id,
    input: 'x',
    output: 'say "é",\nok',
    cost: 0.25,
    attempt: 1,
    tags: 't',
  }));
  const tool = [
    {
      custom_id: 'a',
      response: { status_code: 200, body: { choices: [{ message: { content: 'x' } }], usage: { prompt_tokens: 1 } } },
    },
  ];
  const book = await workbook({ Data: [Object.keys(rows[0]), ...rows.map(Object.values)] });
  const parts = unzipSync(book);
  const files = [
    csvOf(rows),
    jsonl(rows),
    JSON.stringify({ rows }, null, 1),
    jsonl(tool),
    gzipSync(jsonl(rows)),
    book,
  ].map((file) => (damage) => damage(Buffer.from(file)));
  files.push((damage) => zipSync({ ...parts, 'xl/worksheets/sheet1.xml': damage(parts['xl/worksheets/sheet1.xml']) }));
  const edit = fc.tuple(
    fc.nat(5000),
    fc.nat(12),
    fc.oneof(
      fc.uint8Array({ maxLength: 3 }),
      fc.constantFrom(...AWKWARD, '[', '}', '9e999', '\\u0000', '\\ud800').map((part) => Buffer.from(part)),
    ),
  );
  const property = fc.asyncProperty(
    fc.constantFrom(...files),
    fc.array(edit, { minLength: 1, maxLength: 3 }),
    async (make, edits) => {
      const file = make((whole) =>
        edits.reduce(
          (bytes, [at, cut, added]) =>
            Buffer.concat([bytes.subarray(0, at % bytes.length), added, bytes.subarray((at % bytes.length) + cut)]),
          whole,
        ),
      );
      for (const { status, text } of [await snapshot.upload(file), await benchmark.upload(file)])
        assert(status < 500, text);
    },
  );
  await holds(t, property, 400);
});
