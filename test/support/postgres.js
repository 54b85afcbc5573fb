import { randomUUID } from 'node:crypto';
import pg from 'pg';

export const TEMPLATE = 'casebook_template';

export function urlOf(serverUrl, database) {
  return serverUrl.replace('/postgres?', `/${database}?`);
}

/** Runs statements on a connection of their own, and returns the rows of the last. */
export async function query(url, text, values) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  try {
    return [await client.query(text, values)].flat().at(-1).rows;
  } finally {
    await client.end();
  }
}

/** A new database on the server that `npm test` started: migrated, unless it is to be empty. */
export async function newDatabase({ empty = false } = {}) {
  const server = process.env.TEST_POSTGRES_URL;
  if (!server) throw new Error('Run tests with "npm test" or "npm test -- FILE", which starts their Postgres.');
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await query(server, `create database ${name} template ${empty ? 'template0' : TEMPLATE}`);
  return urlOf(server, name);
}
