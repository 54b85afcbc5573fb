// What requests call a Run's Cases, Rubrics and tags. A name that it does not have is refused, never read as "none".
import { splitCaseId } from '../benchmarks/contents.js';
import type { Db } from '../db/pool.js';
import { Problem } from '../errors.js';
import { type CasePlace, type FrozenRubric, frozenTags, lookUpCases, nameOf } from '../snapshots/queries.js';
import { listOf, quote } from '../text.js';
import type { Run, ScoredRun } from './queries.js';

export const unknownName = (run: Run, what: string, name: string, known: string[]) =>
  new Problem('invalid_request', `No ${what} ${quote(name)} in ${nameOf(run)}. It has: ${listOf(known) || 'none'}.`);

export function rubricNamed(run: ScoredRun, name: string): FrozenRubric {
  const found = run.rubrics.find(({ rubric }) => rubric === name);
  if (!found)
    throw unknownName(
      run,
      'Rubric',
      name,
      run.rubrics.map(({ rubric }) => rubric),
    );
  return found;
}

export async function casesTagged(db: Db, run: Run, name: string): Promise<Int32Array> {
  const [found] = await frozenTags(db, run.snapshot_id, name);
  if (!found)
    throw unknownName(
      run,
      'tag',
      name,
      (await frozenTags(db, run.snapshot_id)).map(({ tag }) => tag),
    );
  return found.ordinals;
}

/** The ordinal of each of these ids. A Snapshot has one revision of a Case, so here the `--r` suffix may be left out. */
export async function ordinalsOf(db: Db, run: Run, caseIds: string[]): Promise<(number | undefined)[]> {
  const names = caseIds.map(splitCaseId);
  const places: Map<string, CasePlace> = await lookUpCases(
    db,
    run.snapshot_id,
    names.map(({ base_id }) => base_id),
  );
  return names.map(({ base_id, revision }) => {
    const place = places.get(base_id);
    return revision === undefined || revision === place?.revision ? place?.ordinal : undefined;
  });
}
