# Not run on GitHub.
name: samesink
description: Checks that a data pipeline is idempotent, writes the result to the job's summary, and annotates the lines of each finding.

inputs:
  spec:
    description: A samesink.toml, or its folder.
    default: .
  flags:
    description: Further flags for `samesink run`, separated by spaces or newlines.
    default: ""
  reports:
    description: The folder for report.json, junit.xml, report.html, summary.md and the saved findings.
    default: samesink-reports

runs:
  using: composite
  steps:
    - name: Build samesink, unless it is installed
      shell: bash
      run: |
        if ! command -v samesink > /dev/null; then
          "$GITHUB_ACTION_PATH/../build"
          realpath "$GITHUB_ACTION_PATH/../../build" >> "$GITHUB_PATH"
        fi

    - name: Check the pipeline
      shell: bash
      # Inputs go in as variables, so that none is read as shell code.
      env:
        SPEC: ${{ inputs.spec }}
        FLAGS: ${{ inputs.flags }}
        REPORTS: ${{ inputs.reports }}
      run: |
        read -ra flags <<< "${FLAGS//$'\n'/ }"
        status=0
        samesink run "$SPEC" "${flags[@]}" --out "$REPORTS" --json "$REPORTS/report.json" \
          --junit "$REPORTS/junit.xml" --html "$REPORTS/report.html" --markdown "$REPORTS/summary.md" || status=$?
        if [[ -f $REPORTS/summary.md ]]; then
          cat "$REPORTS/summary.md" >> "$GITHUB_STEP_SUMMARY"
        fi
        if [[ -f $REPORTS/report.json ]]; then
          python3 "$GITHUB_ACTION_PATH/annotate.py" "$REPORTS/report.json"
        fi
        exit "$status"
