version: 1
name: clean-up-lint
domain: code quality

goal:
  needs:
    - [lint, linting, linter, linters, lints, delint, ruff, eslint, flake8, clippy, modernise,
       modernize, modernising, modernizing, modern syntax, modern python, modern javascript,
       pyupgrade, code style, style issues, style problems, style violations, style errors,
       style warnings, pep8, pep 8, more modern]
    - [clean, cleanup, cleaning, fix, fixing, autofix, auto fix, tidy, resolve, address, clear, reduce,
       sort out, get rid of, deal with, take care of, apply, run, use, update the code to, delint,
       modernise, modernize, modernising, modernizing, lint the, lint my, lint our, lint this,
       lint everything, lint those files, lint and format, format and lint, remove, eliminate,
       up to modern python, up to modern javascript, make the code more modern]
  allows: [the, my, our, its, all, all of, any, this, these, those files, of, in, "on", for, up, it,
           them, to, here, under, from, across, throughout, whole, entire, some, remaining,
           everything, project, "project's", repo, repository, code, codebase, code base, source,
           files, syntax, old, ancient, crusty, legacy, outdated, existing, errors, error, warnings,
           warning, findings, issues, issue, problems, violations, complaints, messages, failures,
           suggestions, annoying, stuff, fixes, fixable, automatic, automatically, with, using,
           python, javascript, js, typescript, node, rust, cargo, crate, workspace, prettier, black,
           rustfmt, fmt, format, formatting, reformat, then, unused imports, sort the imports,
           sort imports, what it finds, what it reports, whatever it finds, is complaining,
           complains about, is complaining about, what, whatever, there are, we have, ruff check,
           what you can, whatever you can, where possible, as much as possible, safely, safe, only,
           without breaking anything, without breaking the tests, without breaking tests, but,
           "don't break anything", "don't break the tests", keep the tests passing,
           keep the tests green, keep tests passing, keep tests green, run the tests,
           make sure the tests still pass, make sure tests still pass, make sure nothing breaks,
           make sure the tests pass, make sure tests pass, without formatting, without reformatting,
           no formatting, no reformatting, "don't reformat", "tell me what is left",
           "tell me what's left", bring]
  slots:
    places:
      kind: paths
      after: [in, of, "on", for, under, from, lint, modernise, modernize, delint, clean up]
      reads_as: those files
      required: false
    by_hand:
      kind: phrase
      one_of: ["{the rest,what is left,what's left,whatever is left,whatever's left,what remains}{, by hand, manually, yourself}",
               "{by hand,manually}{, if needed, if necessary, where needed}"]
      required: false
  can_use: [Python, Node.js, JavaScript, TypeScript, Rust]
  example: clean up the lint

let:
  package: "{{ folder.read('package.json') ~ workspace.read('package.json') }}"
  eslint: "{{ '\"eslint\"' in package }}"
  prettier: "{{ '\"prettier\"' in package }}"
  said: >-
    {{ ['Python' if says('python', 'ruff', 'flake8', 'pyupgrade', 'pep8', 'pep 8', 'black'),
        'Node' if says('javascript', 'js', 'typescript', 'node', 'eslint', 'prettier'),
        'Rust' if says('rust', 'clippy', 'cargo', 'crate', 'rustfmt')] | select | list }}
  # A stray script does not make a Node or Rust project a Python one.
  present: >-
    {{ languages_in(places) if places else project.languages
       + (['Python'] if folder.find('*.py') and ('Python' in said or not project.languages) else []) }}
  wanted: "{{ said or present | unique | list }}"
  python: "{{ 'Python' in wanted and 'Python' in present and folder.find('*.py') | length > 0 }}"
  node: "{{ 'Node' in wanted and (eslint or prettier) }}"
  rust: "{{ 'Rust' in wanted and 'Rust' in present and folder.has('Cargo.toml') }}"
  stacks: "{{ ['Python' if python, 'Node' if node, 'Rust' if rust] | select | list }}"
  others: "{{ [] if said else wanted | reject('in', stacks + ['Python']) | list }}"
  aim: >-
    {{ 'modernise' if says('modernise', 'modernize', 'modernising', 'modernizing', 'modern',
                           'pyupgrade') else 'clean' }}
  keeps_layout: >-
    {{ says('without formatting', 'without reformatting', 'no formatting', 'no reformatting',
            "don't reformat") }}
  must_format: >-
    {{ says('format', 'formatting', 'reformat', 'prettier', 'black', 'rustfmt', 'fmt', 'pep8', 'pep 8')
       and not keeps_layout }}
  whole_aim: "{{ aim ~ '-and-format' if must_format else aim }}"
  # Clippy has no unsafe fixes, and its users do not expect it to format.
  reaches: >-
    {{ ['minimal'] if keeps_layout else ['safe' if must_format else 'minimal'] if stacks == ['Rust'] else
       ['all' if not says('safe', 'safely'), 'safe', 'minimal' if not must_format] | select | list }}
  rules: "{{ ['F401' if says('unused imports'), 'I001' if says('sort imports', 'sort the imports')] | select | list }}"
  options: >-
    {{ (['--in'] + places if places else []) + (['--rules'] + rules if rules else [])
       + (['--with', 'black'] if says('black') else []) + (['--leave', 'nothing'] if by_hand else []) }}
  about_lint: [lint, lints, linting, linter, linters, delint, ruff, eslint, flake8, clippy, pep8, pep 8,
               style, format, formatting, modern, modernise, modernize, pyupgrade, prettier, imports]
  # In "fix the errors and run ruff", the errors are not the linter's.
  fixes_first: >-
    {% for clause in clauses if says('fix', *about_lint, within=clause)
       %}{{ clause if loop.first and not says(*about_lint, within=clause) }}{% endfor %}
  must_pass: "{{ says('make sure the tests pass', 'make sure tests pass') }}"
  tested: "{{ project.test_commands | length > 0 }}"
  everywhere: >-
    {% for clause in clauses if places and not says('those files', within=clause)
       and says('code', 'codebase', 'everything', 'project', 'repo', within=clause) %}{{ clause }}{% endfor %}
  names: "{% include 'lint/scripts.j2' %}"
  scripts: "{{ bundle(*names.split()) }}"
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
  - when: everywhere
    because: it works either on the files that a goal names or on all of them, and this goal has both
  - when: by_hand and not has_model
    because: what no tool fixes needs a model. "Clean up the lint" makes the automatic fixes
  - when: says('python 3', 'python3', 'to python', 'to javascript', 'to typescript', 'to node', 'to js')
    because: it keeps to the language and versions that the project declares
  - when: >-
      says('use ruff', 'use eslint', 'use prettier', 'use flake8', 'use clippy', 'use black', 'to black', 'to rust', 'use rust', 'use a linter',
           'use the linter',
           'to ruff', 'to eslint', 'to prettier', 'to flake8', 'use python', 'use typescript',
           'use javascript', 'use node') and not says('to fix', 'to clean', 'to tidy', 'to modernise',
           'to modernize')
    because: it runs linters, and does not set one up or change the project's tools
  - when: says('fix the linter', 'fix my linter', 'fix eslint', 'fix ruff', 'fix flake8',
             'remove', 'eliminate', 'rid of ruff', 'rid of flake8', 'rid of eslint',
             'rid of prettier', 'rid of the linter', 'rid of linting')
      and not says('errors', 'warnings', 'findings', 'issues', 'problems', 'violations',
                   'complaints', 'messages', 'error', 'warning', 'unused imports', 'failures')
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
  - when: ('Node' in said and not node) or (says('eslint') and not eslint) or (says('prettier') and not prettier)
    because: it uses the project's own ESLint and Prettier, and package.json lacks what the goal needs
  - when: node and ((aim == 'modernise' and not eslint) or (must_format and not prettier))
    because: package.json has no {{ 'Prettier to format' if eslint else 'ESLint to modernise' }} with
  - when: not stacks or said | reject('in', stacks) | list
    because: >-
      it found no {{ said | reject('in', stacks) | listing or 'Python or Rust' }}
      code{{ '' if said else ', and no ESLint or Prettier,' }} in {{ places | listing or 'the folder' }}
  - when: rust and aim == 'modernise'
    because: it does not move Rust code to a newer edition. "Fix the clippy warnings" makes Clippy's fixes
  - when: rules and stacks != ['Python'] and (node or 'I001' in rules)
    because: it tidies imports only in Python and Rust, and will not do part of a goal

notes:
  - >-
    {{ 'No tests were found, so nothing will show that the code still behaves as it did.'
       if not tested else 'Tests that already fail can judge nothing; the result counts them.' }}
  - >-
    {{ 'The model fixes what is left after the automatic fixes, and may silence no rule.' if by_hand else
       'Only automatic fixes are made, in test files too. The result lists the findings that are left.' }}
  - "{{ 'Only ' ~ places | listing ~ ' will change.' if places }}"

benchmark:
  summary: >-
    Lint is usually cleaned up a few files at a time, by running the linter's own fixes and reading
    the rest.
  tools: [ruff, ESLint, Prettier, Clippy, pre-commit]
  sequence: [Run the linter, Apply its safe fixes, Format, Fix the rest by hand, Run the tests]
  assumptions: [A fix that is called safe is safe, A large diff cannot be trusted]
  ideas:
    - "From ratchets: the count may only go down, so it need not reach zero at once."

constraints:
  - {name: Every test that passed still passes, kind: physics,
     reason: A clean-up must not change what the code does.}
  - {name: The project's own settings decide what is lint, kind: physics,
     reason: Turning a rule off lowers the count and fixes nothing.}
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
          "{{ ['pyproject.toml', 'ruff.toml', '.ruff.toml', 'setup.cfg', 'tox.ini', '.flake8'] if python else [] }}",
          "{{ ['package.json', '.eslint*', 'eslint.config.*', '.prettier*', 'prettier.config.*'] if node else [] }}",
          "{{ ['Cargo.toml', '{,.}clippy.toml', '{,.}rustfmt.toml'] if rust else [] }}"]

checks:
  - name: "{{ 'no lint is left' if by_hand else 'there is less lint, or none could be fixed' }}"
    run: >-
      sh "$XYGLUE_CHECKS/python.sh" "$XYGLUE_CHECKS/lint.py" findings {{ reaches[0] }}
      {{ reaches[-1] }} {{ whole_aim }} {{ stacks }} {{ options }}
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
            {{ stacks }} {{ options }}
        files: "{{ scripts }}"
        network: packages
        idempotent: true
        answers: "{{ not by_hand }}"
        timeout: 3600
      - when: by_hand
        id: repair
        label: Fix the findings that are left
        tool: agent
        params:
          instruction: >-
            Fix each finding that the step before lists as left, and keep what the code does. Silence
            no rule, change no linter's settings, and add or delete no file. If none is left, finish.
      - when: by_hand
        id: report
        label: Count the findings again
        tool: shell_exec
        params:
          command: >-
            sh "$XYGLUE_FILES/python.sh" "$XYGLUE_FILES/lint.py" report {{ whole_aim }} {{ stacks }}
            {{ options }}
        files: "{{ scripts }}"
        network: packages
        idempotent: true
        answers: true
        timeout: 3600

recommend:
  - when: stacks == ['Rust'] and 'minimal' in reaches
    path: C
    because: It makes Clippy's fixes, and the goal asks for no formatting.
  - when: tested and 'all' in reaches
    path: A
    because: The tests judge it, and a more careful path follows if it loses one.
  - when: "'minimal' in reaches and (not tested or keeps_layout)"
    path: C
    because: It changes the least{{ ', and there are no tests to judge more' if not tested }}.
  - path: B
    because: It formats, and makes only the safe fixes.
