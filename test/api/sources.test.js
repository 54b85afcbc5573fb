import { crc32 } from 'node:zlib';
import { zipSync } from 'fflate';
import t from 'tap';
import { refused } from '../support/client.js';
import { serve } from '../support/service.js';
import { readBack, snapshotOf } from '../support/uploads.js';

const api = await serve(t);
const text = (value) => ({ type: 'text', text: value });

/** `expected` has a row for each slot, in order. Its Cases are a, b, c and so on unless it names them. */
async function reads(t, source, file, expected, options) {
  const rows = expected.map((row, index) => ({ case_id: 'abcdef'[index], ...row }));
  const { receipt, outputs } = await readBack(
    api,
    rows.map(({ case_id }) => case_id),
    file,
    options,
  );
  t.same([receipt.source, outputs.length], [source, rows.length]);
  t.hasStrict(outputs, rows);
}

t.test('OpenAI batch', async (t) => {
  const line = (custom_id, body, status_code = 200) => ({
    id: 'batch_req',
    custom_id,
    response: { status_code, body },
    error: null,
  });
  const usage = { prompt_tokens: 5, completion_tokens: 2, total_tokens: 7 };
  const calls = [{ id: 'call', type: 'function', function: { name: 'f', arguments: '{}' } }];
  const file = [
    { id: 'batch_req', custom_id: 'a', response: null, error: { code: 'batch_expired', message: 'Expired.' } },
    line('b', { error: { message: 'Too long.' } }, 400),
    line('c', { choices: [{ message: { content: 'Hi', refusal: null } }], usage }),
    line('d', { choices: [{ message: { content: null, refusal: 'No.' } }] }),
    line('e', { choices: [{ message: { content: null, tool_calls: calls } }] }),
    line('f', {
      error: null,
      output: [
        { type: 'reasoning' },
        {
          type: 'message',
          content: [
            { type: 'output_text', text: 'A' },
            { type: 'output_text', text: 'B' },
          ],
        },
      ],
      usage: { input_tokens: 1, output_tokens: 2 },
    }),
  ];
  await reads(t, 'openai-batch', file, [
    { error: 'Expired.' },
    { output: null, error: 'Too long.' },
    { output: 'Hi', total_tokens: 7, cost: null },
    { output: 'No.' },
    { output: calls },
    { output: 'AB', total_tokens: 3 },
  ]);
  const choices = ['x', 'y'].map((content) => ({ message: { content } }));
  await reads(
    t,
    'openai-batch',
    [line('a', { choices, usage })],
    [
      { output: 'x', total_tokens: 7 },
      { case_id: 'a', attempt: 2, output: 'y', total_tokens: null },
    ],
    { attempts: 2 },
  );
  await reads(t, null, [line('a', 'raw')], [{ output: 'raw' }], {
    source: 'none',
    columns: 'case_id:custom_id,output:response.body',
  });
});

t.test('Anthropic batch', async (t) => {
  const message = {
    content: [{ type: 'thinking', thinking: 'Hm' }, text('One'), text(' two')],
    usage: { input_tokens: 1, cache_creation_input_tokens: 10, cache_read_input_tokens: 100, output_tokens: 4 },
  };
  const results = [
    { type: 'succeeded', message },
    { type: 'errored', error: { type: 'error', error: { message: 'Overloaded' } } },
    { type: 'expired' },
  ];
  const file = results.map((result, index) => ({ custom_id: 'abc'[index], result }));
  await reads(t, 'anthropic-batch', file, [
    { output: 'One two', input_tokens: 111, total_tokens: 115 },
    { error: 'Overloaded' },
    { error: 'The request was not run: expired.' },
  ]);
});

t.test('Gemini batch', async (t) => {
  const usageMetadata = { promptTokenCount: 2, candidatesTokenCount: 3, thoughtsTokenCount: 4, totalTokenCount: 9 };
  const file = [
    {
      key: 'a',
      response: {
        candidates: [{ content: { parts: [{ text: 'Hm', thought: true }, { text: 'Yes' }] } }],
        usageMetadata,
      },
    },
    { key: 'b', error: { code: 3, message: 'Invalid.' } },
    { key: 'c', status: { code: 8, message: 'Quota.' } },
    { key: 'd', response: { promptFeedback: { blockReason: 'SAFETY' } } },
  ];
  await reads(t, 'gemini-batch', file, [
    { output: 'Yes', input_tokens: 2, output_tokens: 7, total_tokens: 9 },
    { error: 'Invalid.' },
    { error: 'Quota.' },
    { output: null },
  ]);
});

t.test('Bedrock batch', async (t) => {
  const failed = { recordId: 'b', modelInput: {}, error: { errorCode: 400, errorMessage: 'Bad.' } };
  await reads(
    t,
    'bedrock-batch',
    [{ recordId: 'a', modelOutput: { content: [text('Hi')], usage: { input_tokens: 1, output_tokens: 2 } } }, failed],
    [{ output: 'Hi', total_tokens: 3 }, { error: 'Bad.' }],
  );
  const other = [{ recordId: 'a', modelOutput: { generation: 'Hi' } }];
  refused(t, await (await snapshotOf(api, ['a'])).upload(other), 422, 'missing_column', /modelOutput.generation/);
  await reads(t, 'bedrock-batch', [...other, failed], [{ output: 'Hi' }, { error: 'Bad.' }], {
    columns: 'output:modelOutput.generation',
  });
});

/** A zip whose one entry is a zstd frame with one uncompressed block. */
function zstdZip(name, content) {
  const frame = Buffer.concat([
    Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, content.length, (content.length << 3) | 1, content.length >> 5, 0]),
    content,
  ]);
  const zip = Buffer.from(zipSync({ [name]: frame }, { level: 0 }));
  for (const method of [8, zip.indexOf('PK\x01\x02') + 10]) {
    zip.writeUInt16LE(93, method);
    zip.writeUInt32LE(crc32(content), method + 6);
    zip.writeUInt32LE(content.length, method + 14);
  }
  return zip;
}

t.test('Inspect logs', async (t) => {
  const samples = [
    {
      id: 1,
      epoch: 1,
      input: 'Not checked',
      target: 't',
      output: { completion: 'One', choices: [], usage: { input_tokens: 3, output_tokens: 1 } },
      total_time: 1.1,
      score: 'NAN',
    },
    {
      id: 1,
      epoch: 2,
      target: 't',
      output: { choices: [{ message: { content: [{ type: 'reasoning', reasoning: 'Hm' }, text('Two')] } }] },
    },
    { id: 1, epoch: 3, target: 't', output: { completion: '', choices: [] }, error: { message: 'Crashed.' } },
  ];
  const python = (value) => Buffer.from(JSON.stringify(value, null, 1).replace('"NAN"', 'NaN'));
  const expected = [
    { output: 'One', latency_ms: 1100, total_tokens: 4 },
    { output: 'Two' },
    { output: null, error: 'Crashed.' },
  ].map((row) => ({ case_id: '1', ...row }));
  await reads(t, 'inspect', python({ version: 2, eval: {}, results: { scores: [] }, samples }), expected, {
    attempts: 3,
  });
  const entries = Object.fromEntries(samples.map((sample) => [`samples/1_epoch_${sample.epoch}.json`, python(sample)]));
  await reads(t, 'inspect', zipSync({ 'header.json': python({}), ...entries }), expected, { attempts: 3 });
  await reads(t, 'inspect', zstdZip('samples/1_epoch_1.json', python(samples[0])), expected.slice(0, 1));
});

t.test('promptfoo', async (t) => {
  const row = (case_id, more) => ({
    provider: { id: 'p1', label: '' },
    prompt: { label: 'Short' },
    promptIdx: 0,
    vars: { case_id },
    success: false,
    latencyMs: 9,
    cost: 0,
    ...more,
  });
  const rows = [
    row('a', {
      response: { output: 'Wrong', tokenUsage: { prompt: 1, completion: 2, total: 3 } },
      failureReason: 1,
      error: 'An assertion failed.',
    }),
    row('b', { response: { output: 'Cached', cached: true, cost: 0.5 } }),
    row('c', { failureReason: 2, error: 'API down.' }),
  ];
  const expected = [
    { output: 'Wrong', error: null, cost: null, latency_ms: 9, total_tokens: 3 },
    { cost: 0.5, latency_ms: null },
    { output: null, error: 'API down.' },
  ];
  await reads(t, 'promptfoo', { evalId: 'e', results: { version: 3, results: rows } }, expected);
  const mixed = [...rows, row('a', { provider: { id: 'p2' }, promptIdx: 1, response: { output: 'Other' } })];
  const snapshot = await snapshotOf(api, ['a']);
  refused(t, await snapshot.upload(mixed), 422, 'mixed_candidates', /provider=p1&prompt=0.*provider=p2&prompt=1/);
  refused(t, await snapshot.upload(mixed, { provider: 'p3' }), 422, 'mixed_candidates', /No row matches/);
  await reads(t, 'promptfoo', mixed, expected, { provider: 'p1', prompt: 'Short' });
  await reads(
    t,
    'promptfoo',
    [1, 0].map((repeatIndex) => row('a', { repeatIndex, response: { output: `${repeatIndex}` } })),
    [{ output: '0' }, { case_id: 'a', output: '1' }],
    { attempts: 2 },
  );
  refused(
    t,
    await snapshot.upload([{ ...rows[0], vars: { id: 'a' } }]),
    422,
    'missing_column',
    /columns=case_id:vars.id/,
  );
});

t.test('lm-evaluation-harness', async (t) => {
  const file = ['strict', 'loose'].map((filter) => ({
    doc_id: 0,
    resps: [['x', 'y']],
    filtered_resps: [filter],
    filter,
  }));
  await reads(
    t,
    'lm-eval',
    file,
    ['x', 'y'].map((output) => ({ case_id: '0', output })),
    { attempts: 2 },
  );
});
