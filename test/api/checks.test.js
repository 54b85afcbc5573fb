import t from 'tap';
import { answers, ok, refused, yesCases } from '../support/client.js';
import { serve } from '../support/service.js';

const api = await serve(t, { CASEBOOK_CHECK_TIMEOUT_MS: '500' });
const attempt = async (check, samples) => ok(await api.post('/v1/checks/try', { check, samples })).results;

// Each line: a check, the Case's fields, and the outputs that must pass, fail and error.
const EXPECTATIONS = [
  [{ kind: 'equals' }, { reference: 'Paris' }, ['Paris', ' Paris\n'], ['paris', 'Paris.', '', 0, false]],
  [{ kind: 'equals', ignore_case: true, value: 'Straße' }, {}, ['STRASSE'], ['Strase']],
  [{ kind: 'equals' }, { reference: { a: 1, b: [2] } }, [{ b: [2], a: 1 }, '{"b": [2.0], "a": 1}'], [{ a: 1 }, 'text']],
  [{ kind: 'equals' }, { reference: '1.0' }, ['1.0', 1], ['1', '1.00']],
  [{ kind: 'equals', value: false }, {}, [false, 'false'], [0, '']],
  [{ kind: 'equals', negate: true }, { reference: 'a' }, ['b'], ['a']],
  [
    { kind: 'equals', extract: { pattern: 'is (\\w+)', which: 'last' } },
    { reference: 'B' },
    ['It is A. No, it is B'],
    ['is B, is A', 'none'],
  ],
  [
    { kind: 'equals', negate: true, extract: { pattern: '\\d+' } },
    { reference: '1' },
    ['2 or 1'],
    ['1 or 2', 'no digits'],
  ],
  [
    { kind: 'equals', extract: { path: 'items.0.n' } },
    { reference: 3 },
    [{ items: [{ n: 3 }] }, '{"items":[{"n":3}]}'],
    [{ items: [] }, 'prose'],
  ],
  [{ kind: 'equals' }, {}, [], [], ['anything']],
  [{ kind: 'contains' }, { reference: 'cat' }, ['concatenate', { pet: 'cat' }], ['Cat']],
  [
    { kind: 'contains', value: 'caf', whole_word: true, ignore_case: true },
    {},
    ['A CAF.', 'café caf'],
    ['café', 'decaf'],
  ],
  [{ kind: 'contains', value: { from: 'metadata.k' } }, { metadata: { k: ['a', 'b'] } }, ['b a'], ['a']],
  [{ kind: 'contains', value: { from: 'metadata.k' }, mode: 'any' }, { metadata: { k: '["x","y"]' } }, ['y'], ['z']],
  [{ kind: 'contains', value: ['a', 'b'], mode: 'none' }, {}, ['c'], ['b']],
  [{ kind: 'contains', value: ['a', 'b'], mode: 'all', negate: true }, {}, ['a'], ['ab']],
  [{ kind: 'contains', value: { from: 'metadata.k' }, negate: true }, { metadata: { k: ['a', 'b'] } }, [], [], ['a']],
  [{ kind: 'regex', pattern: '^ok$', flags: 'im' }, {}, ['x\nOK\ny'], ['okay']],
  [{ kind: 'regex', pattern: '\\d+', min: 2, max: 3 }, {}, ['1 2', '1 2 3'], ['1', '1 2 3 4']],
  [{ kind: 'regex', pattern: '!', max: 0 }, {}, ['calm'], ['loud!']],
  [{ kind: 'regex', pattern: '(a+)+$' }, {}, ['aaa'], [`${'a'.repeat(5000)}!`]],
  [{ kind: 'regex', pattern: { from: 'metadata.p' }, negate: true }, { metadata: { p: '(' } }, [], [], ['x']],
  [
    { kind: 'number' },
    { reference: '#### 1,000' },
    ['So 1000.0.', '$1,000', 1000, '1e3', '7,8,1000', '999-1000', '1{,}000', [1, 1000], { a: 'x 1000', b: null }],
    ['1000 or 2', '-1000', '1,0001', 'none'],
  ],
  [{ kind: 'number', value: -0.5 }, {}, ['x = -.5', '−0.50', '–0.5', { a: 'x\n-0.5' }, '-$0.5'], ['0.5', 'a-0.5']],
  [{ kind: 'number', value: '9007199254740993' }, {}, ['9007199254740993'], ['9007199254740992']],
  [{ kind: 'number', value: 1, tolerance: 0.1 }, {}, ['1.1', '0.9'], ['1.11']],
  [{ kind: 'number' }, { reference: 'none' }, [], [], ['1']],
  [{ kind: 'length', min: 1, max: 2 }, {}, ['😀😀', 'a'], ['', 'abc']],
  [
    { kind: 'length', unit: 'words', max: { from: 'metadata.most' } },
    { metadata: { most: '2' } },
    [' one\ntwo '],
    ['a b c'],
  ],
  [
    { kind: 'choice' },
    { reference: 'B' },
    [
      'B',
      '(b)',
      '**B**.',
      'B) Paris',
      'A guess: the answer is B',
      'Answer: A. No wait, the answer is (B).',
      '\\boxed{B}',
      'I pick B',
      '{"answer": "B"}',
    ],
    [
      'A',
      'Because',
      'The answer is not B',
      'The answer is B/C',
      'The answer is B, C',
      'B or C',
      'The answer is B or C',
      'The answer is a bird',
      'A) x\nB) y',
      'B is wrong, so the answer is C',
    ],
  ],
  [{ kind: 'choice' }, { reference: 'A' }, ['The answer is A because', 'A.'], ['A cat sat.', 'The answer is a cat']],
  [
    {
      kind: 'json_schema',
      schema: {
        type: 'object',
        required: ['a', 'constructor'],
        properties: { a: { pattern: '^x' }, b: { pattern: '^y' } },
      },
    },
    {},
    [{ a: 'x', b: 'y', constructor: 1 }, '{"a":"x","constructor":1}'],
    [{ a: 'x' }, { a: 'x', b: 'x', constructor: 1 }, '{"a":', '[]'],
  ],
  [
    { kind: 'json_schema', schema: { $schema: 'http://json-schema.org/draft-07/schema#', format: 'date' } },
    {},
    ['"2024-02-29"'],
    ['"2023-02-29"'],
  ],
  [
    { kind: 'similarity', metric: 'token_f1', threshold: 1 },
    { reference: 'the red cat' },
    ['Cat, the red!'],
    ['the red red cat', ''],
  ],
  [{ kind: 'similarity', metric: 'rouge_l', threshold: 0.75 }, { reference: 'a b c d' }, ['a x c d'], ['d c b a']],
  [{ kind: 'similarity', metric: 'token_f1', threshold: 0.7 }, { reference: '东京是首都' }, ['首都是东京吗'], ['大阪']],
  [{ kind: 'similarity', metric: 'levenshtein', threshold: 0.8 }, { reference: 'house' }, ['mouse'], ['moose']],
  [{ kind: 'budget', field: 'cost', max: 0.01 }, { cost: 0 }, ['x']],
  [{ kind: 'budget', field: 'latency_ms', max: 10 }, { latency_ms: 11 }, [], ['x']],
  [{ kind: 'budget', field: 'cost', max: 1, negate: true }, { cost: null }, [], [], ['x']],
];

for (const [check, fields, pass, fail = [], error = []] of EXPECTATIONS) {
  t.test(JSON.stringify(check), async (t) => {
    const expected = Object.entries({ pass, fail, error }).flatMap(([verdict, outputs]) =>
      outputs.map((output) => ({ output, verdict })),
    );
    const results = await attempt(
      check,
      expected.map(({ output }) => ({ ...fields, output })),
    );
    t.strictSame(
      results.map(({ verdict }, index) => ({ output: expected[index].output, verdict })),
      expected,
    );
  });
}

t.test('a reason says what was expected and what was found', async (t) => {
  t.match(await attempt({ kind: 'number' }, [{ output: 'So 41.', reference: '42' }]), [
    { reason: /Expected 42.*found 41/, score: 0 },
  ]);
  t.match(await attempt({ kind: 'contains', value: ['a', 'z'] }, [{ output: 'a' }]), [
    { reason: /found "a", but not "z"/ },
  ]);
  t.match(
    await attempt({ kind: 'similarity', metric: 'token_f1', threshold: 0.9, value: 'a b' }, [{ output: 'a c' }]),
    [{ score: 0.5 }],
  );
  refused(
    t,
    await api.post('/v1/checks/try', { check: { kind: 'external' }, samples: [{ output: 1 }] }),
    422,
    'invalid_check',
  );
});

t.test('an output that is slow to parse still gets a verdict', async (t) => {
  const run = await (await api.snapshot(yesCases(1))).run(`{"case_id":"q0","output":[${'1.0,'.repeat(1e6)}1]}`);
  t.match(await run.get(), { evaluation: { done: 1 } });
});

t.test('a check that would run for minutes is an error for that output alone', async (t) => {
  const snapshot = await api.snapshot(yesCases(3), {
    slow: { kind: 'json_schema', schema: { uniqueItems: true } },
    quick: { kind: 'length', min: 1 },
  });
  const huge = Array.from({ length: 200_000 }, (_, index) => [index]);
  const run = await snapshot.run(answers([[1], huge, [2, 2]]));
  t.match(await run.get(), { evaluation: { status: 'completed_with_errors', errored: 1, done: 6 }, pass_rate: null });
  t.match(await run.outputs(), [
    { verdict: 'pass' },
    { results: [{ verdict: 'pass' }, { verdict: 'error', reason: /time limit/ }] },
    { verdict: 'fail' },
  ]);
  t.match(ok(await api.post(`${run.path}/retry`)), { retried: 1 });
  t.match(await run.get('', { wait: 30 }), { evaluation: { errored: 1, done: 6 } });
});
