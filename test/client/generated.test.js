import { copyFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import openapiTS, { astToString } from 'openapi-typescript';
import t from 'tap';
import { ROOT, scratchFolder, serve, shell } from '../support/service.js';
import { SPEC_FILE } from '../support/spec.js';

t.test('a generated client compiles, and does the main job', async (t) => {
  const folder = scratchFolder();
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
  writeFileSync(join(folder, 'schema.ts'), astToString(await openapiTS(SPEC_FILE)));
  copyFileSync(new URL('main-job.ts', import.meta.url), join(folder, 'main-job.ts'));
  const compiled = await shell(
    'node_modules/.bin/tsc --strict --module nodenext --target es2022 --types node --skipLibCheck main-job.ts',
    {},
    folder,
  );
  t.equal(compiled.status, 0, compiled.stdout);
  const { url, key } = await serve(t);
  const { mainJob } = await import(join(folder, 'main-job.js'));
  t.strictSame(await mainJob(url, key), { passRate: 0.5, cost: null, code: 'gate_failed' });
});
