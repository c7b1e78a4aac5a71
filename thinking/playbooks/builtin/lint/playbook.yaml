version: 1
name: clean-up-lint
domain: code quality

goal:
  needs:
    - [lint, linting, linter, linters, lints, delint, ruff, eslint, flake8, modernise, modernize,
       modernising, modernizing, modern syntax, modern python, modern javascript, pyupgrade,
       code style, style issues, style problems, style violations, style errors, pep8, pep 8]
    - [clean, cleanup, fix, autofix, auto fix, tidy, resolve, address, clear, reduce, sort out,
       get rid of, deal with, apply, run, use, update the code to, delint, modernise, modernize,
       modernising, modernizing, lint the, lint my, lint our, lint this, lint everything,
       lint and format, remove, eliminate, up to modern python, up to modern javascript]
  allows: [the, my, our, its, all, all of, any, this, these, of, in, "on", for, up, it, them, to, here,
           everything, project, "project's", repo, repository, code, codebase, code base, source,
           syntax, old, legacy, outdated, existing, errors, warnings, findings, issues, problems,
           violations, complaints, messages, fixes, fixable, automatic, automatically, with, using,
           python, javascript, js, typescript, node, prettier, format, formatting, reformat, then,
           what you can, whatever you can, where possible, as much as possible, safely, safe, only,
           without breaking anything, without breaking the tests, without breaking tests, but,
           "don't break anything", "don't break the tests", keep the tests passing,
           keep the tests green, keep tests passing, keep tests green, run the tests,
           make sure the tests still pass, make sure tests still pass, make sure nothing breaks,
           make sure the tests pass, make sure tests pass, without formatting, without reformatting,
           no formatting, no reformatting, "don't reformat", "tell me what is left",
           "tell me what's left", bring]
  can_use: [Python, Node.js, JavaScript, TypeScript]
  example: clean up the lint

let:
  package: "{{ folder.read('package.json') }}"
  eslint: "{{ '\"eslint\"' in package }}"
  prettier: "{{ '\"prettier\"' in package }}"
  wants_python: "{{ says('python', 'ruff', 'flake8', 'pyupgrade', 'pep8', 'pep 8') }}"
  wants_node: "{{ says('javascript', 'js', 'typescript', 'node', 'eslint', 'prettier') }}"
  # A stray script does not make a Node project a Python one.
  has_python: >-
    {{ folder.find('*.py') | length > 0
       and (wants_python or 'Python' in project.languages or not package) }}
  python: "{{ has_python and (wants_python or not wants_node) }}"
  node: "{{ (eslint or prettier) and (wants_node or not wants_python) }}"
  stacks: "{{ ['Python'] * python + ['Node'] * node }}"
  others: >-
    {{ [] if wants_python or wants_node else
       project.languages | select('in', ['Go', 'Rust'] + ([] if node else ['Node'])) | list }}
  aim: >-
    {{ 'modernise' if says('modernise', 'modernize', 'modernising', 'modernizing', 'modern',
                           'pyupgrade') else 'clean' }}
  keeps_layout: >-
    {{ says('without formatting', 'without reformatting', 'no formatting', 'no reformatting',
            "don't reformat") }}
  must_format: >-
    {{ says('format', 'formatting', 'reformat', 'prettier', 'pep8', 'pep 8') and not keeps_layout }}
  whole_aim: "{{ aim ~ '-and-format' if must_format else aim }}"
  reaches: >-
    {{ ['minimal'] if keeps_layout else
       ['all'] * (not says('safe', 'safely')) + ['safe'] + ['minimal'] * (not must_format) }}
  clauses: "{{ goal.lower().replace(',', ' and ').replace(' then ', ' and ').split(' and ') }}"
  # In "fix the errors and run ruff", the errors are not the linter's.
  fixes_first: >-
    {{ clauses | length > 1 and 'fix ' in clauses[0] and not ['lint', 'ruff', 'flake8', 'pep', 'style',
       'format', 'modern', 'pyupgrade', 'prettier'] | select('in', clauses[0]) | list }}
  must_pass: "{{ says('make sure the tests pass', 'make sure tests pass') }}"
  tested: "{{ project.test_commands | length > 0 }}"
  scripts: >-
    {{ bundle('lint.py', 'findings.py', 'common/chore.py', 'common/bench.py', 'common/judge.py',
              'common/results.py', 'tests_running/shell.py', 'tests_running/python.sh',
              'tests_running/outcome.py',
              *(['ruff_linter.py', 'ruff_settings.py', 'common/python_tests.py',
                 'tests_running/known_packages.py'] * python
                + ['node_linters.py', 'common/node_tests.py'] * node)) }}
  ways:
    - id: A
      reach: all
      label: Every automatic fix, and formatting
      risk: high
      breaks: [Apply only fixes that cannot change behaviour, Keep formatting apart from fixes]
      summary: >-
        Applies every fix, also those that may change behaviour, and then formats. If a test is
        lost, none of it is kept.
    - id: B
      reach: safe
      label: Safe fixes, and formatting
      risk: medium
      breaks: [Keep formatting apart from fixes]
      summary: >-
        Applies the safe fixes{{ ' (for ESLint, those for problems and layout)' if node }}, and then
        formats. If a test is lost, none of it is kept.
    - id: C
      reach: minimal
      label: Safe fixes only
      risk: low
      breaks: []
      summary: Applies the same safe fixes, formats nothing, and leaves out any rule that loses a test.

decline:
  - when: says('python 3', 'python3', 'to python', 'to javascript', 'to typescript', 'to node', 'to js')
    because: it keeps to the language and versions that the project declares
  - when: >-
      says('use ruff', 'use eslint', 'use prettier', 'use flake8', 'use a linter', 'use the linter',
           'to ruff', 'to eslint', 'to prettier', 'to flake8', 'use python', 'use typescript',
           'use javascript', 'use node') and not says('to fix', 'to clean', 'to tidy', 'to modernise',
           'to modernize')
    because: it runs linters, and does not set one up or change the project's tools
  - when: says('fix the linter', 'fix my linter', 'fix eslint', 'fix ruff', 'fix flake8',
             'remove', 'eliminate', 'rid of ruff', 'rid of flake8', 'rid of eslint',
             'rid of prettier', 'rid of the linter', 'rid of linting')
      and not says('errors', 'warnings', 'findings', 'issues', 'problems', 'violations',
                   'complaints', 'messages')
    because: it fixes what a linter finds, and not the linter's own set-up
  - when: fixes_first
    because: it fixes only what a linter finds, and will not do part of a goal
  - when: says('remove', 'eliminate', 'get rid of') and says('code', 'syntax', 'formatting', 'fixes')
    because: it fixes what a linter finds, and removes no code or formatting
  - when: others
    because: >-
      it has no linter for the {{ others | listing }} code (for Node, the project needs its own
      ESLint or Prettier), and will not do part of a goal{{ '. "Clean up the Python lint" asks for
      that part alone' if python }}
  - when: (wants_node and not node) or (says('eslint') and not eslint) or (says('prettier') and not prettier)
    because: it uses the project's own ESLint and Prettier, and package.json lacks what the goal needs
  - when: node and ((aim == 'modernise' and not eslint) or (must_format and not prettier))
    because: package.json has no {{ 'Prettier to format' if eslint else 'ESLint to modernise' }} with
  - when: not stacks or (wants_python and not python)
    because: it found no Python code{{ '' if wants_python else ', and no ESLint or Prettier,' }} in the folder

notes:
  - >-
    {{ 'No tests were found, so nothing will show that the code still behaves as it did.'
       if not tested else 'Tests that already fail can judge nothing; the result counts them.' }}
  - Only automatic fixes are made, in test files too. The result lists the findings that are left.

benchmark:
  summary: >-
    Lint is usually cleaned up a few files at a time, by running the linter's own fixes and reading
    the rest.
  tools: [ruff, ESLint, Prettier, pre-commit]
  sequence: [Run the linter, Apply its safe fixes, Format, Mend the rest by hand, Run the tests]
  assumptions: [A fix that is called safe is safe, A large diff cannot be trusted]
  ideas:
    - "From ratchets: the count may only go down, so it need not reach zero at once."

constraints:
  - {name: Every test that passed still passes, kind: physics,
     reason: A clean-up must not change what the code does.}
  - {name: The project's own settings decide what is lint, kind: physics,
     reason: Turning a rule off lowers the count and mends nothing.}
  - {name: Apply only fixes that cannot change behaviour, kind: habit,
     reason: "It stands in for tests, which can judge the others.",
     alternatives: [Apply them all and run the tests]}
  - {name: Keep formatting apart from fixes, kind: habit,
     reason: "It eases review, at the price of a second one.",
     alternatives: [One commit that blame is told to ignore]}
  - {name: Go file by file, kind: habit,
     reason: "It suits work by hand, and a tool does all files at once.",
     alternatives: [Go rule by rule]}

project_tests: false
# Test files are linted like any others. The linters' settings must not change.
protect: ["!*",
          "{{ ['pyproject.toml', 'ruff.toml', '.ruff.toml', 'setup.cfg', 'tox.ini', '.flake8'] * python }}",
          "{{ ['package.json', '.eslint*', 'eslint.config.*', '.prettier*', 'prettier.config.*'] * node }}"]

checks:
  - name: there is less lint, or none could be fixed
    run: >-
      sh "$XYGLUE_CHECKS/python.sh" "$XYGLUE_CHECKS/lint.py" findings {{ reaches[0] }}
      {{ reaches[-1] }} {{ whole_aim }} {{ stacks }}
    files: "{{ scripts }}"
    network: packages
    needs_change: true
    timeout: 1800
  - name: "{{ 'every test passes' if must_pass else 'every test that passed still passes' }}"
    run: >-
      sh "$XYGLUE_CHECKS/python.sh" "$XYGLUE_CHECKS/lint.py" tests
      {{ 'all' if must_pass else 'same' }} {{ whole_aim }} {{ stacks }}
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
      - id: fix
        label: Fix on a scratch copy, run the tests there, and list what is left
        tool: shell_exec
        params:
          command: >-
            sh "$XYGLUE_FILES/python.sh" "$XYGLUE_FILES/lint.py" fix {{ item.reach }} {{ whole_aim }}
            {{ stacks }}
        files: "{{ scripts }}"
        network: packages
        idempotent: true
        answers: true
        timeout: 3600

recommend:
  - when: tested and 'all' in reaches
    path: A
    because: The tests judge it, and a more careful path follows if it loses one.
  - when: "'minimal' in reaches and (not tested or keeps_layout)"
    path: C
    because: It changes the least{{ ', and there are no tests to judge more' if not tested }}.
  - path: B
    because: It formats, and makes only the safe fixes.
