version: 1
name: upgrade-dependencies
domain: dependencies

goal:
  needs:
    - [upgrade, update, bump, refresh, upgrading, updating, bumping, upgraded, updated, up to date,
       outdated, out of date, freshen, renew, to the latest, to latest, to the newest,
       dependency updates, dependency upgrades, dependencies current, deps current,
       modernise the dependencies, modernize the dependencies]
    - [dependencies, deps, dependency versions, dependency upgrade, dependency update, packages,
       dependency updates, dependency upgrades,
       package versions, requirements.txt, the requirements file, the requirements files,
       upgrade the requirements, upgrade requirements, bump the requirements, bump requirements,
       upgrade my requirements, upgrade our requirements, pinned requirements, python requirements,
       update the requirements, update requirements, update my requirements, update our requirements,
       npm update, everything to the latest, everything to latest,
       libraries, pins, pinned versions, package.json, uv.lock, node modules, node_modules]
  allows: [the, my, our, its, their, all, all of, every, everything in, this, these, of, in, for,
           project, "project's", repo, repository, codebase, app, here, third party, old, stale,
           pinned, bring, get, move, do, run, them, are, is, up, pip, npm, uv, python, node,
           pyproject.toml, pyproject, requirements, dependency, versions, version, releases, latest,
           newest, most recent, current, newer, as far as possible, where possible, if possible,
           safely, safe, carefully, without breaking anything, without breaking the tests,
           without breaking tests, "don't break anything", "don't break the tests", but, so that,
           keep the tests passing, keep the tests green, keep tests passing, keep tests green,
           make sure the tests still pass, make sure tests still pass, check the tests still pass,
           check that the tests still pass, make sure nothing breaks, run the tests, then,
           make sure the tests pass, make sure tests pass, tell me what changed,
           patches only, patch only, only patches, patch versions, patch releases, patch level,
           latest patch, latest patches, only, minor, minor and patch, within major versions,
           within their major versions, within the same major version, no major, no majors,
           without major, stay, staying, no breaking changes, upgrades, updates, bumps,
           compatible, semver compatible, make sure, ensure, ensure that, make sure that, apply,
           # "To" alone would let in "move them to uv" and "to the old versions".
           to their latest, to its latest, to newest, to their newest, to the most recent,
           to their most recent, to current, to the current, to their current, to newer,
           to compatible, to semver compatible, to minor, to patch,
           including major, including majors, latest major, newest major, avoid major, skip major,
           see if the tests still pass, as long as the tests still pass, as long as the tests pass]
  can_use: [Python, Node.js]
  example: upgrade the dependencies

let:
  lists: >-
    {{ folder.find('*requirements*.txt', '*requirements*.in')
       + (['requirements'] if folder.has('requirements') else []) }}
  pyproject: "{{ folder.read('pyproject.toml') }}"
  has_python: >-
    {{ lists | length > 0 or folder.has('uv.lock')
       or ('dependencies' in pyproject and '[project' in pyproject)
       or '[dependency-groups]' in pyproject }}
  wants_python: >-
    {{ says('python', 'pip', 'uv', 'uv.lock', 'requirements', 'requirements.txt', 'pyproject',
            'pyproject.toml') }}
  wants_node: "{{ says('node', 'npm', 'package.json', 'node_modules') }}"
  python: "{{ has_python and (wants_python or not wants_node) }}"
  node: "{{ folder.has('package.json') and (wants_node or not wants_python) }}"
  stacks: "{{ ['Python'] * python + ['Node'] * node }}"
  others: >-
    {{ ((['poetry.lock', 'pdm.lock', 'Pipfile'] if wants_python or not wants_node else [])
        + (['yarn.lock', 'pnpm-lock.yaml', 'bun.lock', 'bun.lockb'] if node else [])
        + (['go.mod', 'Cargo.toml', 'Gemfile', 'composer.json', 'pom.xml']
           if not (wants_python or wants_node) else []))
       | select('in', folder.entries) | list }}
  widest: >-
    {{ 'minor' if says('minor') else 'patch' if says('patch', 'patches')
       else 'minor' if says('no major', 'no majors', 'without major', 'avoid major', 'skip major',
                            'within', 'no breaking changes', 'compatible') else 'latest' }}
  must_pass: "{{ says('make sure the tests pass', 'make sure tests pass') }}"
  tested: "{{ project.test_commands | length > 0 }}"
  scripts: >-
    {{ bundle('upgrade.py', 'moves.py', 'common/chore.py', 'common/bench.py', 'common/judge.py',
              'common/results.py', 'tests_running/shell.py', 'tests_running/python.sh',
              'tests_running/outcome.py',
              *(['python_packages.py', 'uv_packages.py', 'rewriting.py',
                 'common/python_tests.py',
                 'tests_running/known_packages.py'] * python
                + ['npm_packages.py', 'common/node_tests.py'] * node)) }}
  ways:
    - id: A
      reach: latest
      label: Everything to the latest
      risk: high
      breaks: [Upgrade one package at a time, Stay within major versions]
      summary: >-
        Takes the newest releases that can be installed together, across major versions, and lifts
        upper bounds that stand in the way. If a test is lost, none of it is kept.
    - id: B
      reach: minor
      label: Within major versions
      risk: medium
      breaks: [Upgrade one package at a time]
      summary: >-
        Takes the newest release of each major version (of each minor version below 1.0), within
        the project's upper bounds. If a test is lost, none of it is kept.
    - id: C
      reach: patch
      label: Patches only
      risk: low
      breaks: []
      summary: Takes patch releases only, and leaves out any that loses a test.
  reaches: "{{ ['latest', 'minor', 'patch'][['latest', 'minor', 'patch'].index(widest):] }}"

decline:
  - when: goal.lower().split()[0] in ['are', 'is']
    because: the goal asks a question, and it would change the files. "Upgrade the dependencies" does that
  - when: >-
      uses and not says('python dependencies', 'python deps', 'python packages', 'python libraries',
      'python requirements', 'python project', 'node dependencies', 'node deps', 'node packages',
      'node modules', 'node project')
    because: it upgrades packages, and not the language that they run on
  - when: others
    because: it cannot keep {{ others | listing }} up to date, and will not do part of a goal
  - when: python and '[tool.poetry.dependencies]' in pyproject
    because: it does not edit Poetry's dependency tables
  - when: python and '--hash' in folder.read('requirements.txt')
    because: requirements.txt has hashes, which the tool that compiled it has to renew
  - when: >-
      (node and '"workspaces"' in folder.read('package.json'))
      or (python and '[tool.uv.workspace]' in pyproject)
    because: it edits one package's dependencies, and this is a workspace of several
  - when: not stacks or (wants_python and not python) or (wants_node and not node)
    because: >-
      it found no {{ 'package.json' if wants_node and not node else 'requirements file and no
      dependencies in pyproject.toml' if wants_python else 'requirements file, no dependencies in
      pyproject.toml and no package.json' }} in the folder

notes:
  - >-
    {{ 'No tests were found, so the only evidence will be that the new versions install.'
       if not tested else 'Tests that already fail can judge nothing; the result counts them.' }}
  - Packages are installed, and their install scripts run, in scratch copies. Your own environment
    is not changed, so install again after you apply.

benchmark:
  summary: >-
    Dependencies are usually upgraded by a bot that opens one pull request for each package, or by
    hand when something forces it.
  tools: [Dependabot, Renovate, npm-check-updates, uv lock --upgrade]
  sequence: [List what is outdated, Read the changelogs, Raise one version, Run the tests]
  assumptions: [Version numbers tell how risky a release is, Each upgrade needs its own review]
  ideas:
    - "From blood banks: test the pooled samples first, and split the pool only when it fails."

constraints:
  - {name: Every test that passed still passes, kind: physics,
     reason: An upgrade that breaks the project is none.}
  - {name: The versions can be installed together, kind: physics,
     reason: Packages set limits on each other.}
  - {name: Upgrade one package at a time, kind: habit,
     reason: "It makes blame easy, which halving does as well.",
     alternatives: [Upgrade together and halve on failure]}
  - {name: Stay within major versions, kind: habit,
     reason: A major release seldom breaks the part that one project uses.,
     alternatives: [Let the tests decide]}
  - {name: Read every changelog first, kind: habit,
     reason: Most of a changelog concerns other people's code.,
     alternatives: [Read only those of the packages that break a test]}

project_tests: false
protect: ["!*requirements*.txt", "!*requirements*.in"]

checks:
  - name: versions went up, or none could
    run: >-
      sh "$XYGLUE_CHECKS/python.sh" "$XYGLUE_CHECKS/upgrade.py" versions {{ widest }}
      {{ reaches[-1] }} {{ stacks }}
    files: "{{ scripts }}"
    network: packages
    needs_change: true
    timeout: 1800
  - name: "{{ 'every test passes' if must_pass else 'every test that passed still passes' }}"
    run: >-
      sh "$XYGLUE_CHECKS/python.sh" "$XYGLUE_CHECKS/upgrade.py" tests
      {{ 'all' if must_pass else 'same' }} {{ stacks }}
    files: "{{ scripts }}"
    network: packages
    needs_change: true
    timeout: 3600

paths:
  - each: ways | selectattr('reach', 'in', reaches)
    id: "{{ item.id }}"
    label: "{{ item.label }}"
    summary: "{{ item.summary }}"
    risk: "{{ item.risk }}"
    breaks: "{{ item.breaks }}"
    steps:
      - id: move
        label: Resolve newer versions, test them on a scratch copy, and write them down
        tool: shell_exec
        params:
          command: >-
            sh "$XYGLUE_FILES/python.sh" "$XYGLUE_FILES/upgrade.py" move {{ item.reach }} {{ stacks }}
        files: "{{ scripts }}"
        network: packages
        idempotent: true
        timeout: 3600
      - id: report
        label: List what moved, and find out what holds the rest back
        tool: shell_exec
        params:
          command: sh "$XYGLUE_FILES/python.sh" "$XYGLUE_FILES/upgrade.py" report {{ stacks }}
        files: "{{ scripts }}"
        network: packages
        idempotent: true
        answers: true
        timeout: 3600

recommend:
  - when: widest == 'patch' or not tested
    path: C
    because: >-
      {{ 'The goal asks for patches.' if widest == 'patch' else
         'With no tests to judge, patch releases are the ones least likely to do harm.' }}
  - when: widest == 'minor'
    path: B
    because: It goes as far as the goal allows.
  - path: A
    because: The tests judge it, and B and then C follow if it loses one.
