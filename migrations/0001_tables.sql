-- Users' values are JSON text in `text` columns: `jsonb` refuses NUL and lone surrogates, and reorders keys.
-- Ids sort with COLLATE "C", by their UTF-8 bytes, so that order and hashes are the same in every database.

-- Access

create table projects (
  id int generated always as identity constraint projects_pk primary key,
  name text not null constraint projects_name_unique unique,
  created_at timestamptz not null default now()
);

create table api_keys (
  id uuid default gen_random_uuid() constraint api_keys_pk primary key,
  project_id int not null constraint api_keys_project_fk references projects,
  name text not null,
  hash bytea not null constraint api_keys_hash_unique unique,
  scopes text[] not null
    constraint api_keys_scopes_known check (scopes <> '{}' and scopes <@ '{read,import,curate,admin}'),
  from_environment boolean not null default false,
  created_at timestamptz not null default now(),
  expires_at timestamptz,
  revoked_at timestamptz
);
create index api_keys_by_project on api_keys (project_id, id);

-- What is measured, while it can still be edited

create table policies (
  project_id int not null constraint policies_project_fk references projects,
  key text collate "C" not null,
  description text,
  status text not null constraint policies_status_known check (status in ('draft', 'approved')),
  rubrics text not null,
  updated_at timestamptz not null default now(),
  constraint policies_pk primary key (project_id, key)
);

create table benchmarks (
  id int generated always as identity constraint benchmarks_pk primary key,
  project_id int not null constraint benchmarks_project_fk references projects,
  key text collate "C" not null,
  description text,
  created_at timestamptz not null default now(),
  archived_at timestamptz,
  constraint benchmarks_key_unique unique (project_id, key),
  constraint benchmarks_in_project unique (id, project_id)
);

create table benchmark_policies (
  benchmark_id int not null,
  project_id int not null,
  policy_key text collate "C" not null,
  constraint benchmark_policies_pk primary key (benchmark_id, policy_key),
  constraint benchmark_policies_benchmark_fk foreign key (benchmark_id, project_id) references benchmarks (id, project_id),
  constraint benchmark_policies_policy_fk foreign key (project_id, policy_key) references policies
);

-- One immutable state of a Case. Live and frozen Cases point at it, so a freeze copies no text.
-- The id that users see is base_id, followed by "--r<revision>" from the second revision on.
create table case_contents (
  id bigint generated always as identity constraint case_contents_pk primary key,
  benchmark_id int not null,
  revision int not null constraint case_contents_revision_positive check (revision >= 1),
  base_id text collate "C" not null constraint case_contents_id_length check (octet_length(base_id) between 1 and 512),
  input text not null,
  context text not null,
  reference text not null,
  metadata text not null,
  tags text not null
);

create table cases (
  content_id bigint not null,
  benchmark_id int not null,
  selected boolean not null,
  base_id text collate "C" not null,
  constraint cases_pk primary key (benchmark_id, base_id)
);

-- What is measured, frozen

create table snapshots (
  id int generated always as identity constraint snapshots_pk primary key,
  project_id int not null,
  benchmark_id int not null,
  version int not null constraint snapshots_version_positive check (version >= 1),
  label text not null,
  content_hash text not null constraint snapshots_hash_hex check (content_hash ~ '^[0-9a-f]{64}$'),
  case_count int not null,
  policy_count int not null,
  rubric_count int not null,
  tag_count int not null,
  -- The Benchmark's contents up to this id may be frozen, and are kept for good.
  last_content_id bigint not null,
  representation text not null,
  created_by uuid not null constraint snapshots_key_fk references api_keys,
  created_at timestamptz not null default now(),
  constraint snapshots_not_empty check (case_count >= 1 and rubric_count >= 1 and tag_count >= 0),
  constraint snapshots_benchmark_fk foreign key (benchmark_id, project_id) references benchmarks (id, project_id),
  constraint snapshots_version_unique unique (benchmark_id, version),
  constraint snapshots_hash_unique unique (benchmark_id, content_hash),
  constraint snapshots_in_project unique (id, project_id)
);

-- Ordinals count from 0, in the order of the Snapshot's export.
create table snapshot_cases (
  snapshot_id int not null,
  ordinal int not null,
  content_id bigint not null,
  revision int not null,
  base_id text collate "C" not null,
  -- One bit per Rubric ordinal: whether it applies to this Case.
  rubrics varbit not null,
  constraint snapshot_cases_pk primary key (snapshot_id, ordinal)
);
-- A new Snapshot has no statistics, so the planner would take either index for either lookup. "+ 0" keeps them apart.
create unique index snapshot_cases_id_unique on snapshot_cases ((snapshot_id + 0), base_id);

create table snapshot_rubrics (
  snapshot_id int not null constraint snapshot_rubrics_snapshot_fk references snapshots,
  ordinal int not null,
  case_count int not null,
  line text not null,
  constraint snapshot_rubrics_pk primary key (snapshot_id, ordinal)
);

create table snapshot_tags (
  snapshot_id int not null constraint snapshot_tags_snapshot_fk references snapshots,
  ordinal int not null,
  tag text collate "C" not null,
  -- The ordinals of the Cases with this tag, ascending, as big-endian 32-bit integers.
  cases bytea not null,
  constraint snapshot_tags_pk primary key (snapshot_id, tag)
);

-- The input and context that a frozen case_id stands for: those of the content that first froze it.
create table snapshot_identities (
  content_id bigint not null,
  benchmark_id int not null,
  revision int not null,
  base_id text collate "C" not null,
  constraint snapshot_identities_pk primary key (benchmark_id, base_id, revision)
);

-- Runs and their outputs

create domain duration as float8 constraint duration_measured check (value >= 0 and value < 'infinity');
create domain tokens as int constraint tokens_measured check (value >= 0);
create domain dollars as numeric constraint dollars_measured check (value >= 0 and value < 'infinity');

create table runs (
  id int generated always as identity constraint runs_pk primary key,
  public_id uuid not null default gen_random_uuid() constraint runs_public_id_unique unique,
  project_id int not null,
  snapshot_id int not null,
  label text not null,
  attempts int not null constraint runs_attempts_range check (attempts between 1 and 32767),
  candidate text,
  candidate_version text,
  metadata text not null default '{}',
  from_run text,
  produced_at timestamptz,
  created_at timestamptz not null default now(),
  commits int not null default 0,
  -- Progress. Each counter changes under this row's lock, in the transaction that changes what it counts.
  present int not null default 0,
  errored int not null default 0,
  replaced int not null default 0,
  passed int not null default 0,
  failed int not null default 0,
  results bigint not null default 0,
  results_pending bigint not null default 0,
  results_awaited bigint not null default 0,
  results_errored bigint not null default 0,
  constraint runs_counters_not_negative check (
    least(present, errored, replaced, passed, failed, results, results_pending, results_awaited, results_errored) >= 0
  ),
  constraint runs_snapshot_fk foreign key (snapshot_id, project_id) references snapshots (id, project_id),
  constraint runs_label_unique unique (snapshot_id, label)
);
create index runs_by_project on runs (project_id, id);

create table mappings (
  id int generated always as identity constraint mappings_pk primary key,
  public_id uuid not null default gen_random_uuid() constraint mappings_public_id_unique unique,
  project_id int not null,
  snapshot_id int not null,
  -- What the upload asked for, what it found and how it would change the Run.
  preview text not null,
  created_by uuid not null constraint mappings_key_fk references api_keys,
  created_at timestamptz not null default now(),
  expires_at timestamptz,
  run_id int constraint mappings_run_fk references runs deferrable initially deferred,
  commit_number int,
  committed_by uuid constraint mappings_committer_fk references api_keys,
  committed_at timestamptz,
  constraint mappings_previewed_or_committed check (
    num_nulls(run_id, commit_number, committed_by, committed_at) = case when expires_at is null then 0 else 4 end
  ),
  constraint mappings_snapshot_fk foreign key (snapshot_id, project_id) references snapshots (id, project_id),
  constraint mappings_commit_unique unique (run_id, commit_number)
);
create index mappings_by_expiry on mappings (expires_at) where expires_at is not null;

-- Every row of an upload. An output's text is written here once, at preview, and only if a commit would need it.
-- The id is (mapping id << 24) + row number: one Mapping's rows are one range of the index. Users see it as output_id.
create table mapping_rows (
  id bigint constraint mapping_rows_pk primary key,
  latency_ms duration,
  replaces bigint,
  copied_from bigint,
  line int not null,
  ordinal int,
  input_tokens tokens,
  output_tokens tokens,
  total_tokens tokens,
  attempt smallint,
  output_is_json boolean not null,
  kind text not null,
  cost dollars,
  case_id text,
  detail text,
  error text,
  metadata text,
  -- The text itself, or JSON for any other value and for text that Postgres cannot hold.
  output text
);

create table mapping_issues (
  row_id bigint not null,
  kind text collate "C" not null,
  detail text,
  constraint mapping_issues_pk primary key (kind, row_id)
);

create table run_outputs (
  output_id bigint not null,
  latency_ms duration,
  run_id int not null,
  snapshot_id int not null,
  ordinal int not null,
  input_tokens tokens,
  output_tokens tokens,
  total_tokens tokens,
  attempt smallint not null constraint run_outputs_attempt_positive check (attempt >= 1),
  -- False where the producer failed.
  has_output boolean not null,
  cost dollars,
  constraint run_outputs_pk primary key (run_id, ordinal, attempt),
  constraint run_outputs_frozen_case_fk foreign key (snapshot_id, ordinal) references snapshot_cases
);

create table run_history (
  output_id bigint not null,
  replaced_by bigint not null,
  replaced_at timestamptz not null default now(),
  run_id int not null,
  ordinal int not null,
  attempt smallint not null,
  codes text,
  constraint run_history_pk primary key (run_id, ordinal, attempt, output_id)
);

-- Verdicts

-- One row per output, and one letter per Rubric ordinal: (p)ass, (f)ail, (e)rror, (t)imed out,
-- "-" does not apply, "?" is pending or stands in rubric_verdicts.
create table check_verdicts (
  output_id bigint not null,
  run_id int not null,
  ordinal int not null,
  attempt smallint not null,
  codes text collate "C" not null constraint check_verdicts_codes_known check (ltrim(codes, 'pfet?-') = ''),
  constraint check_verdicts_pk primary key (run_id, ordinal, attempt)
);
create index check_verdicts_not_passed on check_verdicts (run_id, ordinal) where ltrim(codes, 'p?-') <> '';

-- Verdicts of the judge and of external Rubrics. The reason is JSON text.
create table rubric_verdicts (
  output_id bigint not null,
  score float8 constraint rubric_verdicts_score_finite check (score > '-infinity' and score < 'infinity'),
  created_at timestamptz not null default now(),
  run_id int not null,
  ordinal int not null,
  attempt smallint not null,
  rubric smallint not null,
  input_tokens tokens,
  output_tokens tokens,
  posted_by uuid,
  code text not null constraint rubric_verdicts_code_known check (code in ('p', 'f', 'e')),
  reason text,
  constraint rubric_verdicts_pk primary key (run_id, ordinal, attempt, rubric)
);
create index rubric_verdicts_not_passed on rubric_verdicts (run_id, ordinal) where code <> 'p';

create table verdict_history (
  like rubric_verdicts,
  id bigint generated always as identity,
  replaced_at timestamptz not null default now(),
  constraint verdict_history_pk primary key (run_id, ordinal, attempt, id)
);

-- Work to do. It has no foreign key to runs: a worker locks its work before the Run, and a deletion must not wait on it.

create table evaluation_batches (
  id bigint generated always as identity constraint evaluation_batches_pk primary key,
  run_id int not null,
  -- Only an order: a large commit is spread ahead, so that a small one is not queued behind all of it.
  turn timestamptz not null,
  is_retry boolean not null,
  output_ids bigint[] not null
);
create index evaluation_batches_by_turn on evaluation_batches (turn);

create table judge_jobs (
  output_id bigint not null,
  -- When a worker should next see whether its key is answered, or free to ask about.
  due_at timestamptz not null default '-infinity',
  run_id int not null,
  ordinal int not null,
  attempt smallint not null,
  rubric smallint not null,
  key text collate "C" not null,
  question text not null,
  constraint judge_jobs_pk primary key (output_id, rubric)
);
create index judge_jobs_by_due on judge_jobs (run_id, due_at);
create index judge_jobs_by_key on judge_jobs (key);

-- What the judge has answered, or is being asked. The key hashes the Project, Rubric, Case and output.
create table judgements (
  key text collate "C" constraint judgements_pk primary key,
  leased_until timestamptz,
  code text constraint judgements_code_known check (code in ('p', 'f')),
  reason text,
  constraint judgements_leased_or_answered check (num_nulls(leased_until, code) = 1)
);
create index judgements_leased on judgements (leased_until) where leased_until is not null;
