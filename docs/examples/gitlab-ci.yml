# Set CASEBOOK_URL and a masked CASEBOOK_KEY in the project's CI/CD variables.
# The image needs bash, curl 7.76 or later, and jq.
variables:
  BENCHMARK: arithmetic
  VERSION: "1"
  ATTEMPTS: "3"
  MIN_PASS_RATE: "0.2"
  RUN_LABEL: ci-$CI_PIPELINE_ID
  CANDIDATE: $CI_COMMIT_REF_NAME
  REVISION: $CI_COMMIT_SHA

upload:
  parallel: 4
  script:
    - |
      api() { curl -sS --fail-with-body --retry 5 -H "Authorization: Bearer $CASEBOOK_KEY" "$@"; }
      snapshot="$CASEBOOK_URL/v1/benchmarks/$BENCHMARK/snapshots/$VERSION"
      api "$snapshot/template?format=jsonl" -o template.jsonl
      awk -v shard="$CI_NODE_INDEX" -v shards="$CI_NODE_TOTAL" 'NR % shards == shard % shards' template.jsonl >shard.jsonl
      for attempt in $(seq "$ATTEMPTS"); do
        ./produce-outputs <shard.jsonl >outputs.jsonl
        api "$snapshot/mappings?commit=true&allow=missing,updated&attempts=$ATTEMPTS&attempt=$attempt" \
          -F file=@outputs.jsonl --form-string "run=$RUN_LABEL" \
          --form-string "candidate=$CANDIDATE" --form-string "candidate_version=$REVISION"
      done

gate:
  needs: [upload]
  script:
    - |
      set -o pipefail
      api() { curl -sS --fail-with-body --retry 20 -H "Authorization: Bearer $CASEBOOK_KEY" "$@"; }
      id=$(api "$CASEBOOK_URL/v1/runs?benchmark=$BENCHMARK&version=$VERSION&label=$RUN_LABEL" | jq -er '.items[0].id')
      conditions="wait=300&min_pass_rate=$MIN_PASS_RATE"
      [ "$CANDIDATE" = main ] || conditions="$conditions&baseline_candidate=main&max_drop=0.01&significant=true"
      api "$CASEBOOK_URL/v1/runs/$id/report?$conditions&format=junit" -o junit.xml
      api "$CASEBOOK_URL/v1/runs/$id/report?$conditions&format=html" -o report.html
      api "$CASEBOOK_URL/v1/runs/$id/gate?$conditions" | jq -r '.detail // "Gate \(.result)."'
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: junit.xml
