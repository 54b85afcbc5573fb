import { SaxesParser } from 'saxes';
import t from 'tap';
import { answers, times, yesCases } from '../support/client.js';
import { serve } from '../support/service.js';

const api = await serve(t);
const HOSTILE = ['=1+1', '<script>alert(1)</script>', 'a | b', '@team [x](http://y) `z`', ']]>', '\u0001\ud800\uffff'];
const cases = yesCases(9).map((row) => ({ ...row, input: '<img src=x>', tags: ['<b>|'] }));
const snapshot = await api.snapshot(cases, {
  same: { kind: 'equals' },
  cheap: { kind: 'budget', field: 'cost', max: 1 },
});
const baseline = await snapshot.run(
  answers(
    times(9, () => 'yes'),
    { cost: 0 },
  ),
);
const options = { run: '"><i>label', allow: 'missing,updated' };
await snapshot.run(answers(['first']), options);
const run = await snapshot.run(
  [...answers([...HOSTILE, 'yes'], { cost: 0 }), { case_id: 'q7', output: 'yes' }],
  options,
);
const report = (format) => run.get('/report', { format, min_pass_rate: 0.9, baseline: baseline.id });

t.test('every format names the Snapshot, its hash, how complete the Run is, and what was replaced', async (t) => {
  for (const format of ['markdown', 'junit', 'html']) {
    const text = await report(format);
    for (const part of [
      snapshot.benchmark.key,
      'version 1',
      snapshot.content_hash,
      'Incomplete: 8 of 9 outputs',
      '1 replaced',
      '6 regressed',
    ])
      t.ok(text.includes(part), `${format}: ${part}`);
    t.notMatch(text, /<script|<img|<i>/);
  }
  t.match(await run.get('/report', { baseline_candidate: 'nobody' }), /No baseline/);
});

t.test('Markdown keeps text as text', async (t) => {
  const text = await report('markdown');
  t.notMatch(text, /@team|a \| b|\[x\]|`z`|http:\/\//);
  t.match(text, '<code>a &#124; b</code>');
  t.match(text, 'gate incomplete');
});

t.test('Markdown fits a pull request comment, whatever the Run', async (t) => {
  const checks = Object.fromEntries(times(60, (index) => [`rubric-${index}`, { kind: 'equals' }]));
  const large = await api.snapshot(
    yesCases(200).map((row, index) => ({ ...row, tags: ['|'.repeat(200) + index] })),
    checks,
  );
  const text = await (await large.run(answers(times(200, () => '<'.repeat(5000))))).get('/report');
  t.ok(Buffer.byteLength(text) < 65_536);
  t.match(text, /And 41 more/);
});

t.test('a strict parser accepts the JUnit file, and its totals are those of its tests', async (t) => {
  const elements = [];
  const parser = new SaxesParser();
  parser.on('opentag', (element) => elements.push(element));
  parser.write(await report('junit')).close();
  const count = (name) => String(elements.filter((element) => element.name === name).length);
  t.same(
    { ...elements[0].attributes },
    { name: 'Casebook', tests: count('testcase'), failures: count('failure'), errors: count('error'), skipped: '0' },
  );
  t.equal(count('failure'), '6');
  t.ok(
    elements.some(({ name, attributes }) => name === 'error' && /cost was not measured/.test(attributes.message)),
    "an evaluator's fault is an error",
  );
  t.ok(elements.some(({ attributes }) => attributes.message === 'Expected "yes"; found "]]>".'));
});

t.test('the HTML is one file with a chart, and failures beside their Case', async (t) => {
  const text = await report('html');
  t.match(text, /<svg.*<circle/s);
  t.match(text, /&lt;img src=x&gt;.*&lt;script&gt;alert\(1\).*Expected &quot;yes&quot;/s);
  t.notMatch(text, /<link|href=|url\(/);
});
