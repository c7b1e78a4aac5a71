name: XYGLUE
description: Proves or reviews a pull request, and keeps one comment on it up to date.

inputs:
  command:
    description: prove, which runs the tests and needs no key, or review, which asks a model.
    default: review
  require:
    description: For prove, the lowest grade that passes the job (verified, tested, unproven).
    default: unproven
  checks:
    description: For prove, commands that must pass, one a line.
    default: ""
  protect:
    description: For prove, files that may not change, one glob a line.
    default: ""
  suite:
    description: For prove, the command that runs the tests, or false. By default it is found.
    default: ""
  model:
    description: provider:model. By default Claude, when ANTHROPIC_API_KEY is set.
    default: ""
  fail-on:
    description: The mildest severity that fails the job (critical, high, medium, low), or never.
    default: high
  exclude:
    description: Files to pass over, one glob a line.
    default: ""
  budget:
    description: The most to spend on one review, in US dollars.
    default: "10"
  token:
    description: A token that may write to pull requests.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    # setup-python has builds only for the systems of GitHub's own runners.
    - id: own
      shell: bash
      run: |
        cd "$RUNNER_TEMP"
        suits='import ensurepip, sys, venv; assert (3, 11) <= sys.version_info < (3, 15); print(sys.executable)'
        for name in python3.11 python3.12 python3.13 python3; do
          if found=$("$name" -I -c "$suits" 2>/dev/null); then
            echo "python-path=$found" >> "$GITHUB_OUTPUT"
            break
          fi
        done

    # The environment stays as it is, since the project's own Python must come first.
    - id: python
      if: steps.own.outputs.python-path == ''
      uses: actions/setup-python@v7
      with:
        python-version: "3.11"
        update-environment: false

    # From this action's own checkout: the name on the public index belongs to another project.
    # -I keeps the pull request's files, which are in the working folder, off Python's path.
    - id: install
      shell: bash
      env:
        OWN: ${{ steps.own.outputs.python-path }}
        FETCHED: ${{ steps.python.outputs.python-path }}
      run: |
        # That Python finds its library by itself only where GitHub's own runners keep it.
        if [ -n "$FETCHED" ]; then
          export LD_LIBRARY_PATH="${FETCHED%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        fi
        "${OWN:-$FETCHED}" -I -m venv "$RUNNER_TEMP/xyglue"
        "$RUNNER_TEMP/xyglue/bin/python" -I -m pip install --quiet --no-compile \
          --constraint "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH/."

    - id: run
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        FETCHED: ${{ steps.python.outputs.python-path }}
        COMMAND: ${{ inputs.command }}
        PROVE_REQUIRE: ${{ inputs.require }}
        PROVE_CHECKS: ${{ inputs.checks }}
        PROVE_PROTECT: ${{ inputs.protect }}
        PROVE_SUITE: ${{ inputs.suite }}
        REVIEW_MODEL: ${{ inputs.model }}
        REVIEW_FAIL_ON: ${{ inputs.fail-on }}
        REVIEW_EXCLUDE: ${{ inputs.exclude }}
        REVIEW_BUDGET: ${{ inputs.budget }}
      run: |
        if [ -n "$FETCHED" ]; then
          export LD_LIBRARY_PATH="${FETCHED%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        fi
        # In a container the checkout is another user's, and actions/checkout trusts it only for itself.
        git rev-parse --git-dir >/dev/null 2>&1 || git config --global --add safe.directory "$PWD"
        each_line() {
          while read -r line; do
            if [ -n "$line" ]; then flags+=("$1=$line"); fi
          done <<< "$2"
        }
        case "$COMMAND" in
          prove)
            flags=(--markdown "--require=$PROVE_REQUIRE")
            if [ -n "$PROVE_SUITE" ]; then flags+=("--suite=$PROVE_SUITE"); fi
            each_line --check "$PROVE_CHECKS"
            each_line --protect "$PROVE_PROTECT" ;;
          review)
            flags=("--fail-on=$REVIEW_FAIL_ON" "--budget=$REVIEW_BUDGET")
            if [ -n "$REVIEW_MODEL" ]; then flags+=("--model=$REVIEW_MODEL"); fi
            each_line --exclude "$REVIEW_EXCLUDE" ;;
          *) echo "The input command should be prove or review."; exit 2 ;;
        esac
        # The output quotes the pull request, and the runner must not take that for commands.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        trap 'echo "::$resume::"' EXIT
        XYGLUE_HOME="$RUNNER_TEMP/xyglue-home" "$RUNNER_TEMP/xyglue/bin/xyglue" "$COMMAND" --github "${flags[@]}" 2>&1
