version: 1
name: upgrade-dependencies
domain: dependencies

goal:
  needs:
    - [upgrade, update, bump, refresh, upgrading, updating, bumping, upgraded, updated, up to date,
       outdated, out of date, freshen, renew, to the latest, to latest, to the newest,
       dependency updates, dependency upgrades, dependencies current, deps current,
       modernise the dependencies, modernize the dependencies, latest version of, newest version of,
       modernise the deps, modernize the deps]
    - [dependencies, deps, dependency versions, dependency upgrade, dependency update, packages,
       dependency updates, dependency upgrades,
       package versions, requirements.txt, the requirements file, the requirements files,
       upgrade the requirements, upgrade requirements, bump the requirements, bump requirements,
       upgrade my requirements, upgrade our requirements, pinned requirements, python requirements,
       update the requirements, update requirements, update my requirements, update our requirements,
       npm update, everything to the latest, everything to latest,
       libraries, pins, pinned versions, package.json, uv.lock, node modules, node_modules, crates,
       cargo update, poetry update, pdm update, pnpm update, yarn upgrade, lock file, lockfile,
       poetry.lock, pdm.lock, cargo.lock, cargo.toml, yarn.lock, pnpm-lock.yaml, package-lock.json,
       upgrade everything, update everything except, named package]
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
           see if the tests still pass, as long as the tests still pass, as long as the tests pass,
           poetry, pdm, pnpm, yarn, cargo, rust, js, javascript, with, using, via, workspace, monorepo,
           across, whole, entire, everything, it, way, really old, ancient, getting, a bunch of,
           upgrade to, update to, use, need, available, possible, we use]
  slots:
    spared:
      kind: packages
      after: [except, except for, but not, apart from, other than, excluding, but leave, but skip,
              but keep, skip]
      required: false
    only:
      kind: packages
      after: [upgrade, update, bump, refresh, upgrading, updating, bumping, bump up, only, just, bring,
              get, move, latest, newest, version of, upgrade to, update to]
      reads_as: named package
      required: false
    source: {kind: version, after: [from], required: false}
    target: {kind: version, after: [to, to version, up to, to the latest, to latest], required: false}
    repair:
      kind: phrase
      one_of:
        - "{fix,fix up,repair,mend,deal with,handle,sort out,address,resolve,fixing} {what,whatever,anything that,everything that,all that,anything,stuff that,things that} {breaks,broke,fails,it breaks,that breaks,they break,gets broken}"
        - "{fix,fix up,repair,deal with,handle,sort out,address,resolve,fixing} {,any ,the ,all }{,resulting }{breakage,breakages,fallout,breaking changes,incompatibilities,regressions,failures,test failures,failing tests,broken tests,tests that break,issues that come up,errors that come up}"
        - "{adapt,adjust,fix,update} the code {to match,accordingly,if needed,as needed,where needed,if anything breaks}"
      required: false
  can_use: [Python, Node.js, JavaScript, Rust]
  example: upgrade the dependencies

let:
  lists: >-
    {{ folder.find('*requirements*.txt', '*requirements*.in')
       + (['requirements'] if folder.has('requirements') else []) }}
  pyproject: "{{ folder.read('pyproject.toml') }}"
  present: >-
    {{ ['Python' if lists | length > 0 or folder.has('uv.lock', 'poetry.lock', 'pdm.lock', 'Pipfile')
                     or 'dependencies' in pyproject or '[dependency-groups]' in pyproject,
        'Node' if folder.has('package.json'), 'Rust' if folder.has('Cargo.toml')] | select | list }}
  said: >-
    {{ ['Python' if says('python', 'pip', 'uv', 'poetry', 'pdm', 'requirements', 'pyproject'),
        'Node' if says('node', 'npm', 'pnpm', 'yarn', 'js', 'javascript', 'package.json',
                         'package-lock.json', 'node_modules'),
        'Rust' if says('rust', 'cargo', 'crates')] | select | list }}
  with_packages: "{{ only | map(attribute='language') | unique | list }}"
  wanted: "{{ said or with_packages or present }}"
  stacks: "{{ present | select('in', wanted) | list }}"
  python: "{{ 'Python' in stacks }}"
  node: "{{ 'Node' in stacks }}"
  rust: "{{ 'Rust' in stacks }}"
  locks: >-
    {{ {'uv': 'uv.lock', 'poetry': 'poetry.lock', 'pdm': 'pdm.lock', 'pnpm': 'pnpm-lock.yaml',
        'yarn': 'yarn.lock'} }}
  not_used: >-
    {% for tool in locks if says('with ' ~ tool, 'using ' ~ tool, 'via ' ~ tool, 'use ' ~ tool, locks[tool])
       and not workspace.has(locks[tool]) %}{{ locks[tool] }} {% endfor %}
  others: >-
    {{ ((['Pipfile'] if python else []) + (['bun.lock', 'bun.lockb'] if node else [])
        + (['go.mod', 'Gemfile', 'composer.json', 'pom.xml'] if not (said or only) else []))
       | select('in', folder.entries + workspace.entries) | list }}
  widest: >-
    {{ target if target else 'minor' if says('minor') else 'patch' if says('patch', 'patches')
       else 'minor' if says('no major', 'no majors', 'without major', 'avoid major', 'skip major',
                            'within', 'no breaking changes', 'compatible') else 'latest' }}
  must_pass: >-
    {{ says('make sure the tests pass', 'make sure tests pass', 'failing tests', 'broken tests') }}
  tested: "{{ project.test_commands | length > 0 }}"
  named: "{{ only | map(attribute='name') | unique | list }}"
  options: >-
    {{ (['--only'] + named if only else [])
       + (['--except'] + spared | map(attribute='name') | unique | list if spared else []) }}
  names: "{% include 'scripts.j2' %}"
  scripts: "{{ bundle(*names.split()) }}"
  if_lost: >-
    {{ 'If a test is lost, the model adapts the code.' if repair else 'If a test is lost, none of it is kept.' }}
  ways:
    - id: A
      reach: "{{ target or 'latest' }}"
      label: "{{ named | listing or 'Everything' }} to {{ target or 'the latest' }}"
      risk: high
      breaks: [Upgrade one package at a time, Stay within major versions]
      summary: >-
        Takes the newest releases {{ 'of that version ' if target }}that can be installed together,
        across major versions, and lifts upper bounds that stand in the way. {{ if_lost }}
    - id: B
      reach: minor
      label: Within major versions
      risk: medium
      breaks: [Upgrade one package at a time]
      summary: >-
        Takes the newest release of each major version (of each minor version below 1.0), within
        the project's upper bounds. {{ if_lost }}
    - id: C
      reach: patch
      label: Patches only
      risk: low
      breaks: []
      summary: Takes patch releases only, and leaves out any that loses a test.
  reaches: >-
    {{ [target] if target else ['latest', 'minor', 'patch'][['latest', 'minor', 'patch'].index(widest):] }}

decline:
  - when: reading.lower().split()[0] in ['are', 'is'] or says('do i need', 'do we need', 'do we use', 'are we')
    because: the goal asks a question, and it would change the files. "Upgrade the dependencies" does that
  - when: >-
      uses and not says('python dependencies', 'python deps', 'python packages', 'python libraries',
      'python requirements', 'python project', 'node dependencies', 'node deps', 'node packages',
      'node modules', 'node project', 'rust dependencies', 'rust deps', 'rust crates', 'rust project',
      'js dependencies', 'js deps', 'js packages', 'javascript dependencies', 'javascript packages')
      or says('pip and', 'npm and', 'uv and', 'poetry and', 'pdm and', 'pnpm and', 'yarn and')
      and not says('with', 'using', 'pip and npm')
    because: it upgrades packages, and not the language or the tools that they run on
  - when: >-
      only and says('dependencies', 'deps', 'packages', 'libraries', 'crates', 'everything', 'all')
      and not says('only', 'just')
    because: it upgrades either the packages that a goal names or all of them, and this goal has both
  - when: (says('named package') and not only) or ((target or source) and named | length != 1)
    because: a version belongs to one package, as in "upgrade django to 5.2"
  - when: repair and not has_model
    because: '"{{ repair }}" needs a model. Without those words, an upgrade that loses a test is left out'
  - when: others
    because: it cannot keep {{ others | listing }} up to date, and will not do part of a goal
  - when: not_used.strip()
    because: the project has no {{ not_used.split() | listing }}, and it does not change a project's tools
  - when: python and '--hash' in folder.read('requirements.txt')
    because: requirements.txt has hashes, which the tool that compiled it has to renew
  - when: not stacks or wanted | reject('in', stacks) | list
    let:
      lacking: >-
        {{ {'Python': 'requirements file and no dependencies in pyproject.toml',
            'Node': 'package.json', 'Rust': 'Cargo.toml'} }}
    because: >-
      it found no {{ lacking[wanted | reject('in', stacks) | first] if wanted else 'requirements file,
      no dependencies in pyproject.toml, no package.json and no Cargo.toml' }} at the top of the folder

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
      {{ reaches[-1] }} {{ stacks }} {{ options }}
    files: "{{ scripts }}"
    network: packages
    needs_change: true
    timeout: 1800
  - name: "{{ 'every test passes' if must_pass else 'every test that passed still passes' }}"
    run: >-
      sh "$XYGLUE_CHECKS/python.sh" "$XYGLUE_CHECKS/upgrade.py" tests
      {{ 'all' if must_pass else 'same' }} {{ stacks }} {{ options }}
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
            {{ options }} {{ ['--keep', 'broken'] if repair else [] }}
        files: "{{ scripts }}"
        network: packages
        idempotent: true
        timeout: 3600
      - when: repair and item.reach != 'patch'
        id: repair
        label: Adapt the code to the new versions
        tool: agent
        params:
          instruction: >-
            The step before wrote the new versions into the manifests and locks, and says which tests
            that breaks. If it breaks none{{ ' and every test passes' if must_pass }}, finish.
            Otherwise install the new versions, run the tests, and change the project's code until
            they pass. Take no upgrade back, and edit no test.
        network: packages
      - id: report
        label: List what moved, and find out what holds the rest back
        tool: shell_exec
        params:
          command: sh "$XYGLUE_FILES/python.sh" "$XYGLUE_FILES/upgrade.py" report {{ stacks }} {{ options }}
        files: "{{ scripts }}"
        network: packages
        idempotent: true
        answers: true
        timeout: 3600

recommend:
  - when: target
    path: A
    because: The goal names the version.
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
