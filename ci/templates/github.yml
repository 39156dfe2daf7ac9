# For .github/workflows/. Not run on GitHub.
# Replace OWNER/samesink with the repository that you take samesink from, and install what your pipeline needs.
name: idempotency
on: pull_request
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/samesink/ci/action@main
        with:
          spec: pipeline
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: samesink-reports
          path: samesink-reports
