import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseCsv } from 'csv-parse/sync';
import t from 'tap';
import { parse } from 'yaml';
import { answers, jsonl, ok, times, yesCases } from '../support/client.js';
import { codeBlocks, dataFile, dataPath, needsData, ROOT, scratchFolder, serve, shell } from '../support/service.js';

const api = await serve(t);
const { key } = ok(await api.post('/v1/keys', { name: 'ci', scopes: ['import'] }));
const recipe = (name) => parse(readFileSync(join(ROOT, 'docs/examples', name), 'utf8'));
const [github, gitlab] = [recipe('github-actions.yml'), recipe('gitlab-ci.yml')];
const stepsOf = (job) => job.steps.flatMap(({ run }) => run ?? []).join('\n');

const RECIPES = {
  'GitHub Actions': { env: github.env, upload: stepsOf(github.jobs.upload), gate: stepsOf(github.jobs.gate) },
  GitLab: { env: gitlab.variables, upload: gitlab.upload.script.join('\n'), gate: gitlab.gate.script.join('\n') },
};

/** Stands in for a model: it fills each row of a template from a file of outputs. */
const PRODUCER = `#!/bin/sh\nexec jq -c --slurpfile made "$MODEL" 'INDEX($made[]; .case_id) as $by | (., inputs) | .output = $by[.case_id].output'\n`;

let pipelines = 0;

async function runPipeline({ env, upload, gate }, snapshot, CANDIDATE, MODEL) {
  const variables = {
    ...env,
    CASEBOOK_URL: api.url,
    CASEBOOK_KEY: key,
    BENCHMARK: snapshot.benchmark.key,
    RUN_LABEL: `ci-${++pipelines}`,
    REVISION: 'abc',
    CANDIDATE,
    MODEL,
  };
  const job = (script, more) => {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'produce-outputs'), PRODUCER, { mode: 0o755 });
    return shell(script, { ...variables, GITHUB_STEP_SUMMARY: 'summary.md', ...more }, folder);
  };
  const shards = await Promise.all(
    times(4, (index) => job(upload, { SHARD: index + 1, CI_NODE_INDEX: index + 1, CI_NODE_TOTAL: 4 })),
  );
  return shards.find(({ status }) => status !== 0) ?? job(gate);
}

async function assertRecipes(t, snapshot, [worse, main, better], drop) {
  for (const [name, steps] of Object.entries(RECIPES)) {
    t.match(await runPipeline(steps, snapshot, 'main', main), { status: 0, stdout: 'Gate passed.' }, name);
    t.match(await runPipeline(steps, snapshot, 'feature/better', better), { status: 0, stdout: 'Gate passed.' });
    t.match(await runPipeline(steps, snapshot, 'feature/worse', worse), { status: 22, stdout: drop });
  }
}

function modelFile(rows) {
  const file = join(scratchFolder(), 'outputs.jsonl');
  writeFileSync(file, jsonl(rows));
  return file;
}

const modelPassing = (count) => modelFile(answers(times(40, (index) => (index < count ? 'yes' : 'no'))));

t.test('the recipes pass a better model and fail a worse one', async (t) => {
  await assertRecipes(
    t,
    await api.snapshot(yesCases(40)),
    [10, 20, 30].map(modelPassing),
    /^Against "ci-\d+" the change is -25 points.*10 regressed/,
  );
});

t.test('on GSM8K too', needsData, async (t) => {
  const snapshot = await api.snapshot(dataFile('gsm8k/cases.jsonl'), { answer: { kind: 'number' } });
  const main = modelFile(parseCsv(dataFile('gsm8k/175b_finetuning.csv'), { columns: true }));
  await assertRecipes(
    t,
    snapshot,
    [dataPath('gsm8k/6b_finetuning.jsonl'), main, dataPath('gsm8k/6b_verification.jsonl')],
    /the change is -13.04 points/,
  );
});

t.test("the CI page's two calls", async (t) => {
  const { benchmark } = await api.snapshot(yesCases(40));
  const variables = { CASEBOOK_URL: api.url, CASEBOOK_KEY: key, BENCHMARK: benchmark.key };
  const job = (RUN_LABEL, count) =>
    shell(codeBlocks('docs/ci.md', 'bash').join('\n'), { ...variables, RUN_LABEL }, join(modelPassing(count), '..'));
  t.equal((await job('good', 36)).status, 0);
  t.match(await job('bad', 35), { status: 22, stdout: /87.5% \(35 of 40\), below the required 90%/ });
});
