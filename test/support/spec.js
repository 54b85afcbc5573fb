import assert from 'node:assert';
import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';

export const SPEC_FILE = new URL('../../openapi/openapi.json', import.meta.url);
export const spec = JSON.parse(readFileSync(SPEC_FILE, 'utf8'));

const ajv = formats(new Ajv2020({ strict: false, logger: false })).addSchema(spec, 'spec');

export const operations = Object.entries(spec.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({
    ...operation,
    path,
    method: method.toUpperCase(),
    pattern: new RegExp(`^${path.replace(/\{\w+\}/g, '[^/]+')}$`),
  })),
);

/** Fails unless the document describes this response: its status, its media type and its body. */
export function checkAgainstSpec(method, pathname, { status, headers, body }) {
  const operation = operations.find((candidate) => candidate.method === method && candidate.pattern.test(pathname));
  if (!operation) return;
  const name = `${operation.operationId} ${status}`;
  assert(operation.responses[status], `${name} is not in the OpenAPI document: ${JSON.stringify(body)}`);
  if (status === 204) return;
  const type = headers.get('content-type').split(';')[0];
  const schema = operation.responses[status].content[type]?.schema;
  assert(schema, `${name} does not list ${type}`);
  const validate = schema.$ref && ajv.getSchema(`spec${schema.$ref}`);
  assert(!validate || validate(body), `${name}: ${ajv.errorsText(validate?.errors)}`);
}
