name: Evaluate
on:
  pull_request:
  push:
    branches: [main]

env:
  CASEBOOK_URL: ${{ vars.CASEBOOK_URL }}
  CASEBOOK_KEY: ${{ secrets.CASEBOOK_KEY }}
  BENCHMARK: arithmetic
  VERSION: 1
  ATTEMPTS: 3
  MIN_PASS_RATE: 0.2
  RUN_LABEL: ci-${{ github.run_id }}
  CANDIDATE: ${{ github.head_ref && format('pr/{0}', github.head_ref) || github.ref_name }}
  REVISION: ${{ github.sha }}

defaults:
  run:
    shell: bash

jobs:
  upload:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
      - name: Produce this shard's outputs, once for each attempt, and commit them
        run: |
          api() { curl -sS --fail-with-body --retry 5 -H "Authorization: Bearer $CASEBOOK_KEY" "$@"; }
          snapshot="$CASEBOOK_URL/v1/benchmarks/$BENCHMARK/snapshots/$VERSION"
          api "$snapshot/template?format=jsonl" -o template.jsonl
          awk -v shard="$SHARD" 'NR % 4 == shard % 4' template.jsonl >shard.jsonl
          for attempt in $(seq "$ATTEMPTS"); do
            ./produce-outputs <shard.jsonl >outputs.jsonl
            api "$snapshot/mappings?commit=true&allow=missing,updated&attempts=$ATTEMPTS&attempt=$attempt" \
              -F file=@outputs.jsonl --form-string "run=$RUN_LABEL" \
              --form-string "candidate=$CANDIDATE" --form-string "candidate_version=$REVISION"
          done

  gate:
    needs: upload
    runs-on: ubuntu-latest
    steps:
      - name: Decide
        run: |
          api() { curl -sS --fail-with-body --retry 20 -H "Authorization: Bearer $CASEBOOK_KEY" "$@"; }
          id=$(api "$CASEBOOK_URL/v1/runs?benchmark=$BENCHMARK&version=$VERSION&label=$RUN_LABEL" | jq -er '.items[0].id')
          conditions="wait=300&min_pass_rate=$MIN_PASS_RATE"
          [ "$CANDIDATE" = main ] || conditions="$conditions&baseline_candidate=main&max_drop=0.01&significant=true"
          api "$CASEBOOK_URL/v1/runs/$id/report?$conditions" >>"$GITHUB_STEP_SUMMARY"
          api "$CASEBOOK_URL/v1/runs/$id/report?$conditions&format=html" -o report.html
          api "$CASEBOOK_URL/v1/runs/$id/gate?$conditions" | jq -r '.detail // "Gate \(.result)."'
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: casebook-report
          path: report.html
