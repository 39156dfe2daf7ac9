# For .github/workflows/: one check across four runners. Not run on GitHub.
# Set the repository variable SAMESINK_IMAGE to an image that holds samesink and what your pipeline needs.
name: idempotency
on: pull_request
permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-24.04
    container: ${{ vars.SAMESINK_IMAGE }}
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      # The verdict is the merge's, which also refuses a shard that left no report.
      - run: samesink run pipeline --shard "$SHARD/$SHARDS" --json "shard-$SHARD.json" || test -s "shard-$SHARD.json"
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    container: ${{ vars.SAMESINK_IMAGE }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - run: samesink merge shard-*.json --html report.html --markdown summary.md
      - run: cat summary.md >> "$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: samesink-report
          path: report.html
