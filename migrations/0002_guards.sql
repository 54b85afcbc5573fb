-- What the database refuses, whoever asks. A foreign key costs about 5 µs a row, so most guards run once per statement.
-- Their lookups are lateral or scalar subqueries, which keeps them linear on tables that have no statistics yet.

-- Each function pins this path, so that a temporary table cannot stand in for a real one.
select set_config('search_path', quote_ident(current_schema()) || ', pg_temp', true);

create function refuse_if(broken boolean, rule text, message text) returns void
language plpgsql set search_path from current as $$
begin
  if broken then
    raise exception using errcode = 'integrity_constraint_violation', constraint = rule, message = message,
      hint = 'Evidence is never edited. Freeze a new Snapshot, or commit a new Mapping.';
  end if;
end $$;

create function refuse_change() returns trigger language plpgsql set search_path from current as $$
begin
  perform refuse_if(true, tg_name, format('%s on %s is not allowed', tg_op, tg_table_name));
  return null;
end $$;

-- Snapshots

create trigger snapshots_immutable before update or delete or truncate on snapshots execute function refuse_change();
create trigger snapshot_cases_immutable before update or delete or truncate on snapshot_cases execute function refuse_change();
create trigger snapshot_rubrics_immutable before update or delete or truncate on snapshot_rubrics execute function refuse_change();
create trigger snapshot_tags_immutable before update or delete or truncate on snapshot_tags execute function refuse_change();
create trigger snapshot_identities_immutable before update or delete or truncate on snapshot_identities
  execute function refuse_change();
create trigger case_contents_immutable before update or truncate on case_contents execute function refuse_change();

-- A Snapshot is sealed by count: every ordinal below its header's count is taken when it commits, and no other is allowed.
create unique index snapshot_tags_ordinal_unique on snapshot_tags ((snapshot_id + 0), ordinal);

create function check_ordinals() returns trigger language plpgsql set search_path from current as $$
begin
  perform refuse_if(exists (
    select from (select snapshot_id, min(ordinal) low, max(ordinal) high from added group by 1) a
    where a.low < 0
       or a.high >= coalesce((select (to_jsonb(s) ->> tg_argv[0])::int from snapshots s where s.id = a.snapshot_id), 0)
  ), tg_name, 'Nothing can be added to a Snapshot');
  return null;
end $$;
create trigger snapshot_cases_sealed after insert on snapshot_cases referencing new table added
  execute function check_ordinals('case_count');
create trigger snapshot_rubrics_sealed after insert on snapshot_rubrics referencing new table added
  execute function check_ordinals('rubric_count');
create trigger snapshot_tags_sealed after insert on snapshot_tags referencing new table added
  execute function check_ordinals('tag_count');

create function check_snapshot_whole() returns trigger language plpgsql set search_path from current as $$
begin
  perform refuse_if(
    (select count(*) from snapshot_cases where snapshot_id = new.id) <> new.case_count
    or (select count(*) from snapshot_rubrics where snapshot_id = new.id) <> new.rubric_count
    or (select count(*) from snapshot_tags where snapshot_id = new.id) <> new.tag_count,
    tg_name, 'A Snapshot must be written whole, in one transaction');
  return null;
end $$;
create constraint trigger snapshots_whole after insert on snapshots deferrable initially deferred
  for each row execute function check_snapshot_whole();

create function check_case_identity() returns trigger language plpgsql set search_path from current as $$
declare
  snapshot snapshots;
  foreign_content boolean;
  other_identity boolean;
begin
  for snapshot in select * from snapshots where id = any (array(select distinct snapshot_id from added)) loop
    perform from benchmarks where id = snapshot.benchmark_id for no key update;
    with frozen as (
      select a.*, c.id is null or a.content_id > snapshot.last_content_id as is_foreign, (
        select i.content_id from snapshot_identities i
        where (i.benchmark_id, i.base_id, i.revision) = (snapshot.benchmark_id, a.base_id, a.revision)
      ) as first_content_id
      from added a left join lateral (
        select id from case_contents
        where id = a.content_id and (benchmark_id, base_id, revision) = (snapshot.benchmark_id, a.base_id, a.revision)
        offset 0
      ) c on true
      where a.snapshot_id = snapshot.id
    ), registered as (
      insert into snapshot_identities (content_id, benchmark_id, revision, base_id)
      select content_id, snapshot.benchmark_id, revision, base_id from frozen where first_content_id is null
    )
    select bool_or(is_foreign), bool_or(case when first_content_id <> content_id then
      (select array[input, context] from case_contents where id = first_content_id)
      is distinct from (select array[input, context] from case_contents where id = content_id) end)
    into foreign_content, other_identity from frozen;
    perform refuse_if(foreign_content, 'snapshot_cases_own_content', 'A frozen Case must point at its own content');
    perform refuse_if(other_identity, tg_name, 'A frozen case_id means one input and context, for good');
  end loop;
  return null;
end $$;
create trigger snapshot_cases_with_one_identity after insert on snapshot_cases referencing new table added
  execute function check_case_identity();

create function check_contents_unfrozen() returns trigger language plpgsql set search_path from current as $$
begin
  perform from benchmarks where id = any (array(select distinct benchmark_id from removed)) for no key update;
  perform refuse_if(exists (
    select from (select benchmark_id, min(id) low from removed group by 1) r
    where r.low <= (select max(last_content_id) from snapshots s where s.benchmark_id = r.benchmark_id)
  ), tg_name, 'The content of a frozen Case cannot be deleted');
  return null;
end $$;
create trigger case_contents_kept after delete on case_contents referencing old table removed
  execute function check_contents_unfrozen();

-- Runs

create trigger runs_fixed before update on runs for each row when (
  (old.id, old.public_id, old.snapshot_id, old.label, old.candidate, old.candidate_version)
    is distinct from (new.id, new.public_id, new.snapshot_id, new.label, new.candidate, new.candidate_version)
  or new.attempts < old.attempts
) execute function refuse_change();
create trigger runs_not_truncated before truncate on runs execute function refuse_change();

create function delete_run_contents() returns trigger language plpgsql set search_path from current as $$
begin
  delete from check_verdicts where run_id = old.id;
  delete from rubric_verdicts where run_id = old.id;
  delete from verdict_history where run_id = old.id;
  delete from run_history where run_id = old.id;
  delete from run_outputs where run_id = old.id;
  delete from mappings where run_id = old.id;
  delete from judge_jobs where run_id = old.id;
  delete from evaluation_batches
  where id = any (array(select id from evaluation_batches where run_id = old.id for update skip locked));
  return null;
end $$;
create trigger runs_delete_contents after delete on runs for each row execute function delete_run_contents();

create function check_run_gone() returns trigger language plpgsql set search_path from current as $$
begin
  perform refuse_if(exists (select from runs where id = any (array(select distinct run_id from removed))),
    tg_name, format('Rows of %s are deleted only with their Run', tg_table_name));
  return null;
end $$;

-- Mappings

create trigger mappings_receipt_immutable before update on mappings for each row
  when (old.run_id is not null or (old.id, old.snapshot_id) <> (new.id, new.snapshot_id)) execute function refuse_change();
create trigger mappings_not_truncated before truncate on mappings execute function refuse_change();
create trigger mappings_kept after delete on mappings referencing old table removed execute function check_run_gone();

create function delete_mapping_rows() returns trigger language plpgsql set search_path from current as $$
declare
  low bigint := old.id::bigint << 24;
  high bigint := low + (1 << 24) - 1;
begin
  delete from mapping_rows where id between low and high;
  delete from mapping_issues
  where kind = any ('{invalid,unknown,ambiguous,duplicate,mismatched,updated}') and row_id between low and high;
  return null;
end $$;
create trigger mappings_delete_rows after delete on mappings for each row execute function delete_mapping_rows();

create function check_mapping_uncommitted() returns trigger language plpgsql set search_path from current as $$
begin
  perform refuse_if(exists (
    select from (select run_id from mappings where id = any (array(select distinct id >> 24 from changed)) for share) m
    where m.run_id is not null
  ), tg_name, 'The rows of a committed Mapping cannot change');
  return null;
end $$;
create trigger mapping_rows_immutable before update or truncate on mapping_rows execute function refuse_change();
create trigger mapping_rows_kept after delete on mapping_rows referencing old table changed
  execute function check_mapping_uncommitted();

-- Outputs

create function check_outputs() returns trigger language plpgsql set search_path from current as $$
declare
  part record;
  run runs;
begin
  for part in select run_id, snapshot_id, output_id >> 24 as mapping_id, max(attempt) as attempt from added group by 1, 2, 3 loop
    select * into run from runs where id = part.run_id for key share;
    perform refuse_if(run.snapshot_id is distinct from part.snapshot_id,
      'run_outputs_own_snapshot', 'An output must belong to a Case of its Run''s Snapshot');
    perform refuse_if(part.attempt > run.attempts,
      'run_outputs_attempt_in_range', 'An output''s attempt must be within its Run''s attempts');
    -- now() is the start of this transaction, so nothing can be slipped in under an earlier receipt.
    perform refuse_if(
      not exists (select from mappings where id = part.mapping_id and (run_id, snapshot_id, committed_at) = (run.id, run.snapshot_id, now())),
      'run_outputs_committed', 'An output must come from a Mapping that is being committed to its Run');
  end loop;
  return null;
end $$;
create trigger run_outputs_inserted after insert on run_outputs referencing new table added execute function check_outputs();
create trigger run_outputs_updated after update on run_outputs referencing new table added execute function check_outputs();

create function check_replacement() returns trigger language plpgsql set search_path from current as $$
begin
  perform refuse_if(exists (
    select from removed o
    where (o.has_output and (
        select h.replaced_by from run_history h
        where (h.run_id, h.ordinal, h.attempt, h.output_id) = (o.run_id, o.ordinal, o.attempt, o.output_id)
      ) is distinct from (select output_id from run_outputs n where (n.run_id, n.ordinal, n.attempt) = (o.run_id, o.ordinal, o.attempt)))
      or (select true from check_verdicts v where (v.run_id, v.ordinal, v.attempt) = (o.run_id, o.ordinal, o.attempt))
      or (select true from rubric_verdicts v where (v.run_id, v.ordinal, v.attempt) = (o.run_id, o.ordinal, o.attempt) limit 1)
  ), tg_name, 'A replaced output must move to history with its verdicts');
  return null;
end $$;
create trigger run_outputs_replaced after update on run_outputs referencing old table removed
  execute function check_replacement();
create trigger run_outputs_slot_fixed before update of run_id, snapshot_id, ordinal, attempt or truncate on run_outputs
  execute function refuse_change();
create trigger run_outputs_kept after delete on run_outputs referencing old table removed execute function check_run_gone();

create trigger run_history_immutable before update or truncate on run_history execute function refuse_change();
create trigger run_history_kept after delete on run_history referencing old table removed execute function check_run_gone();

-- Verdicts

create function check_verdict_outputs() returns trigger language plpgsql set search_path from current as $$
begin
  perform refuse_if(exists (
    select from added v where v.output_id is distinct from (
      select output_id from run_outputs o
      where (o.run_id, o.ordinal, o.attempt) = (v.run_id, v.ordinal, v.attempt) and o.has_output
    )
  ), tg_name, 'A verdict must name the output that its slot holds');
  return null;
end $$;
create trigger check_verdicts_on_output after insert on check_verdicts referencing new table added
  execute function check_verdict_outputs();
create trigger rubric_verdicts_on_output after insert on rubric_verdicts referencing new table added
  execute function check_verdict_outputs();

-- Only an error or a pending result may become something else.
create trigger check_verdicts_final before update on check_verdicts for each row when (
  (old.output_id, old.run_id, old.ordinal, old.attempt) <> (new.output_id, new.run_id, new.ordinal, new.attempt)
  or new.codes not like translate(old.codes, 'et?', '___')
) execute function refuse_change();
create trigger check_verdicts_not_truncated before truncate on check_verdicts execute function refuse_change();

create function check_output_replaced() returns trigger language plpgsql set search_path from current as $$
begin
  perform refuse_if(exists (
    select from removed v where v.run_id = any (array(select id from runs where id in (select distinct run_id from removed)))
      and v.codes is distinct from (
        select codes from run_history h
        where (h.run_id, h.ordinal, h.attempt, h.output_id) = (v.run_id, v.ordinal, v.attempt, v.output_id)
      )
  ), tg_name, 'A verdict is deleted only with its Run, or moves to history with its output');
  return null;
end $$;
create trigger check_verdicts_kept after delete on check_verdicts referencing old table removed
  execute function check_output_replaced();

create function keep_verdict_history() returns trigger language plpgsql set search_path from current as $$
begin
  insert into verdict_history select * from removed
  where run_id = any (array(select id from runs where id in (select distinct run_id from removed)));
  return null;
end $$;
create trigger rubric_verdicts_to_history after delete on rubric_verdicts referencing old table removed
  execute function keep_verdict_history();
create trigger rubric_verdicts_immutable before update or truncate on rubric_verdicts execute function refuse_change();

create trigger verdict_history_immutable before update or truncate on verdict_history execute function refuse_change();
create trigger verdict_history_kept after delete on verdict_history referencing old table removed
  execute function check_run_gone();

-- Replica mode switches ordinary triggers off.
do $$
declare
  guard record;
begin
  for guard in
    select t.tgname, t.tgrelid::regclass as relation from pg_trigger t join pg_proc p on p.oid = t.tgfoid
    where not t.tgisinternal and p.pronamespace = current_schema()::regnamespace and p.xmin = pg_current_xact_id()::xid
  loop
    execute format('alter table %s enable always trigger %I', guard.relation, guard.tgname);
  end loop;
end $$;
