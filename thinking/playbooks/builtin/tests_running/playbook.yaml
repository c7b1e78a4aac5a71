version: 1
name: tests-running
domain: testing

goal:
  needs:
    - [test, tests, test suite, testsuite, specs, pytest]
    - [run, runs, running, runnable, set up, setup, bootstrap, going, environment, env,
       rerun, re run, execute, kick off, cargo test, go test, npm test]
  allows: [get, getting, make, the, this, these, that, my, our, its, it, them, all, existing, unit,
           to, up, "for", of, "on", in, from, here, locally, again, so, i, we, can, be, able, how,
           do, are, is, what, which, command, commands, work out, figure out, find out, tell me,
           show me, project, "project's", repo, "repo's", repository, codebase, folder, package,
           fresh, new, checkout, clone, just, cloned, checked out, machine, dev,
           development, virtual, virtualenv, venv, install, dependencies, deps, needed, need,
           needs, they, then, with, build an environment, create an environment,
           build a test environment, create a test environment, prepare, "can't", cannot, "won't",
           "don't run", "do not run", "doesn't run", even, clean checkout, clean clone,
           clean machine, clean environment, clean env, clean test, clean venv, clean virtual,
           clean virtualenv, cargo, crate, workspace, whole, entire, full, suite, rust, what fails,
           "what's failing", what is failing, which ones fail]
  can_use: [Python, Node.js, JavaScript, TypeScript, Rust, Go, pytest]
  example: get the tests running

let:
  python: "{{ folder.find('test*.py', '*_test.py', '*_tests.py') | length > 0 }}"
  node: >-
    {{ project.stacks | selectattr('language', 'eq', 'Node') | selectattr('test_command') | list
       | length > 0 }}
  tested: "{{ project.stacks | selectattr('test_command') | map(attribute='language') | list }}"
  rust: "{{ folder.has('Cargo.toml') }}"
  go: "{{ folder.has('go.mod') and 'Go' in tested }}"
  stacks: "{{ ['Python' if python, 'Node' if node, 'Rust' if rust, 'Go' if go] | select | list }}"
  others: "{{ tested | reject('in', ['Python', 'Node', 'Make'] + stacks) | list }}"
  said: >-
    {{ ['Python' if says('python', 'pytest'),
        'Node' if says('npm') or uses | select('in', ['Node.js', 'JavaScript', 'TypeScript']) | list != [],
        'Rust' if says('rust', 'cargo', 'crate'), 'Go' if 'Go' in uses or says('go test')] | select | list }}
  ours: "{{ 'Written by XYGLUE' in folder.read('run-tests.sh') }}"
  script: "{{ 'run-tests.sh' if ours or not folder.has('run-tests.sh') else 'run-tests-xyglue.sh' }}"
  locked: >-
    {{ folder.has('uv.lock', 'poetry.lock', 'pdm.lock', 'package-lock.json', 'npm-shrinkwrap.json',
       'pnpm-lock.yaml', 'yarn.lock') }}
  helpers: >-
    {{ bundle('python.sh', 'shell.py', 'scratch.py', 'known_packages.py', 'outcome.py',
       'recipe.py', 'python_stack.py', 'node_stack.py', 'node_managers.py',
       'compiled_stacks.py', 'environment.py',
       'prove_running.py', 'get_running.py') }}
  ways:
    A:
      label: As little as the tests need
      risk: medium
      breaks: [Install every development dependency, Lint as part of the tests]
      python: Installs the project and its runner, then adds only what a run shows to be missing.
      node: Installs with no lock file and no install scripts, and runs the tests without the linters.
      rust: Runs `cargo test`.
      go: Runs `go test`.
    B:
      label: What the project declares for its tests
      risk: low
      breaks: [Install every development dependency]
      python: Installs the extras, groups, requirements files and tox dependencies that are named for tests.
      node: Installs with the project's own package manager, and runs `npm test` as it is.
      rust: Turns every feature on.
      go: Adds missing sums to go.sum first.
    C:
      label: The lock file, or everything
      risk: low
      breaks: []
      python: Installs the locked versions, or else every extra, or else as much as will install.
      node: Installs the locked versions or overlooks peer conflicts, builds, and runs the tests without the linters.
      rust: Renews Cargo.lock first.
      go: Runs `go mod tidy` first.

decline:
  - when: others
    because: >-
      it knows Python and Node, and Rust and Go at the top of a folder, and this one has other
      {{ others | listing }} tests
  - when: not stacks
    because: the folder has no tests to run (no test file, and no test script in package.json)
  - when: said | reject('in', stacks) | list
    because: the folder has no tests in {{ said | reject('in', stacks) | listing }}
  - when: says('pytest') and not says('run', 'running')
    because: it runs the tests that there are, and does not set a runner up for the project
  - when: >-
      says('new test', 'new tests', 'new unit', 'make a test', 'make tests for')
      and not says('new test environment')
    because: it runs the tests that there are, and writes none

notes:
  - >-
    The result is {{ script }}, with the exact commands. Tests that run and fail are listed, not
    fixed: that needs a model.
  - Only packages that the project declares, and well-known ones that its tests import, are installed.

benchmark:
  summary: >-
    Getting tests to run is usually done by reading the contributing guide, installing every
    development dependency, and trying commands until one works.
  tools: [venv and pip, tox, npm]
  sequence: [Find the runner, Install the dependencies, Run the tests, Forget how]
  assumptions: [The declared dependencies still install together, The tests need all of them]
  ideas:
    - "From linkers: resolve only the names that turn out to be undefined."
    - "From laboratories: a result counts once someone repeats it from the written method."

constraints:
  - name: The commands work on a fresh checkout
    kind: physics
    reason: An environment that cannot be rebuilt helps only once.
  - name: Every test file loads, and no test or source file changes
    kind: physics
    reason: Otherwise they are not the project's tests that run.
  - name: Install every development dependency
    kind: habit
    reason: Documentation and release tools are slow to install, and one stale pin blocks the rest.
    alternatives: [Only the set named for tests, Only what a run shows to be missing]
  - name: Lint as part of the tests
    kind: habit
    reason: A linter or an audit can fail before any test has run.
    alternatives: [Call the runner directly]

# The project's tests may fail, and still be running.
project_tests: false

checks:
  - name: the tests run on a fresh checkout
    run: sh "$XYGLUE_CHECKS/python.sh" "$XYGLUE_CHECKS/prove_running.py" {{ script }}
    files: "{{ helpers }}"
    network: packages
    timeout: 1800
    proves_setup: true
    needs_change: true

paths:
  - each: "['A', 'B', 'C']"
    id: "{{ item }}"
    label: "{{ ways[item].label }}"
    summary: "{% for stack in stacks %}{{ ways[item][stack | lower] }}{{ ' ' if not loop.last }}{% endfor %}"
    risk: "{{ ways[item].risk }}"
    breaks: "{{ ways[item].breaks }}"
    steps:
      - id: build
        label: Build an environment, run the tests and write {{ script }}
        tool: shell_exec
        params:
          command: sh "$XYGLUE_FILES/python.sh" "$XYGLUE_FILES/get_running.py" {{ item }} {{ script }}
        files: "{{ helpers }}"
        network: packages
        idempotent: true
        timeout: 3600
        answers: true

recommend:
  - when: not python and not node
    path: A
    because: The language's own tool fetches and builds what the tests need.
  - when: locked
    path: C
    because: The lock file has the versions with which the tests are known to have run.
  - path: B
    because: It is what the project's authors meant, without the tools that tests do not need.
