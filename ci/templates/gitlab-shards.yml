# For .gitlab-ci.yml: one check across four runners. Not run on GitLab.
# Set the variable SAMESINK_IMAGE to an image that holds samesink and what your pipeline needs.
idempotency-shard:
  image: $SAMESINK_IMAGE
  parallel: 4
  script:
    # The verdict is the merge's, which also refuses a shard that left no report.
    - report="shard-$CI_NODE_INDEX.json"
    - samesink run pipeline --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --json "$report" || test -s "$report"
  artifacts:
    paths: [shard-*.json]

idempotency:
  image: $SAMESINK_IMAGE
  needs: [idempotency-shard]
  when: always
  script:
    - samesink merge shard-*.json --junit junit.xml --html report.html
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: junit.xml
