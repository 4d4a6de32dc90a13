name: ruleproof
description: Proves a compiler's rewrite rules, and fails on a fault that is not in the baseline.
branding:
  icon: check-circle
  color: green

inputs:
  working-directory:
    description: The folder that holds the configuration.
    default: .
  since:
    description: Judge only the rules whose meaning differs from this git ref.
    default: ""
  extras:
    description: The extras of the package that the compiler and the configured targets need, such as tvm,cuda.
    default: ""
  python:
    description: A Python, 3.11 or later, that imports your own build of the compiler.
    default: ""
  artifact:
    description: The name of the artifact with the reports and the new cases. Empty uploads nothing.
    # Jobs that shared a name would replace each other's artifact.
    default: ruleproof-${{ github.job }}-${{ strategy.job-index }}

outputs:
  reports:
    description: The folder with report.html, report.json, report.sarif, junit.xml and cases/.
    value: ${{ runner.temp }}/ruleproof/reports

runs:
  using: composite
  steps:
    - id: python
      if: ${{ inputs.python == '' }}
      uses: actions/setup-python@v7
      with:
        python-version: "3.11"
        update-environment: false

    - name: Install ruleproof
      id: install
      shell: bash
      env:
        PYTHON: ${{ inputs.python || steps.python.outputs.python-path }}
        OWN_PYTHON: ${{ inputs.python }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        # Without update-environment, nothing else tells this Python where its shared library is.
        [[ $OWN_PYTHON ]] || export LD_LIBRARY_PATH=${PYTHON%/*/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
        echo "libraries=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"
        "$PYTHON" -m venv "$RUNNER_TEMP/ruleproof/venv"
        "$RUNNER_TEMP/ruleproof/venv/bin/pip" install --quiet "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
        if [[ $OWN_PYTHON ]]; then
          # Its packages come after ruleproof's, editable installs included.
          packages=$("$RUNNER_TEMP/ruleproof/venv/bin/python" -c 'import site; print(site.getsitepackages()[0])')
          "$OWN_PYTHON" -c 'import site
        for folder in site.getsitepackages(): print(f"import site; site.addsitedir({folder!a})")' > "$packages/own.pth"
        fi

    - name: Restore the proofs
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/ruleproof/cache
        key: ruleproof-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: |
          ruleproof-${{ github.job }}-${{ strategy.job-index }}-
          ruleproof-

    - name: Prove the rules
      id: verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        SINCE: ${{ inputs.since }}
      run: |
        if [[ $GITHUB_EVENT_NAME == pull_request && $(git rev-parse HEAD) == "$GITHUB_SHA" ]]; then
          echo "::warning title=ruleproof::This checkout is a merge with the base branch, which can hide a" \
            "missing rule. Give actions/checkout the pull request's head.sha as its ref."
        fi
        export RULEPROOF_CACHE=$RUNNER_TEMP/ruleproof/cache
        reports=$RUNNER_TEMP/ruleproof/reports
        rm -rf "$reports"
        # In a folder without rules, `verify` would pass on the shipped ones. --config makes that an error.
        "$RUNNER_TEMP/ruleproof/venv/bin/ruleproof" verify --config . ${SINCE:+"--since=$SINCE"} \
          --format github --report "markdown=$GITHUB_STEP_SUMMARY" \
          --report "html=$reports/report.html" --report "json=$reports/report.json" \
          --report "sarif=$reports/report.sarif" --report "junit=$reports/junit.xml" \
          --save-cases "$reports/cases" --no-edge-cases

    - name: Replay the corpus
      id: replay
      if: ${{ !cancelled() && steps.install.outcome == 'success' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
      run: |
        export RULEPROOF_CACHE=$RUNNER_TEMP/ruleproof/cache
        bin=$RUNNER_TEMP/ruleproof/venv/bin
        exists=$("$bin/python" -P -c 'from ruleproof.gate.config import find_config
        from ruleproof.gate.project_rules import has_corpus
        print(has_corpus(find_config()))')
        if [[ $exists == True ]]; then
          "$bin/ruleproof" replay
        else
          echo "The project has no corpus folder yet, so nothing was replayed."
        fi

    # Unlike actions/cache, this keeps the proofs of a run that fails.
    - name: Keep the proofs
      if: ${{ !cancelled() && steps.install.outcome == 'success' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/ruleproof/cache
        key: ruleproof-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_id }}-${{ github.run_attempt }}

    - name: Upload the reports and the new cases
      if: ${{ !cancelled() && inputs.artifact != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/ruleproof/reports
        overwrite: true
