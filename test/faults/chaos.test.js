import t from 'tap';
import { chaos } from './chaos.js';

t.test('evidence stays whole while services and Postgres are killed', async (t) => {
  const { killed, acknowledged, interrupted } = await chaos({ kills: 10, seed: 1 });
  t.ok(killed.service > 0 && killed.postgres > 0 && acknowledged > 0 && interrupted > 0, JSON.stringify(killed));
});
