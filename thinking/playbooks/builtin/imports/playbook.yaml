version: 1
name: tidy-imports
domain: code quality

goal:
  needs:
    - [imports, import, import statements, import order]
    - [unused imports, unused import, unused python imports, unused rust imports, dead imports,
       unneeded imports, unnecessary imports, useless imports, imports that are not used,
       "imports that aren't used", "imports we don't use", imports that are unused, sort, organise,
       organize, reorder, clean up, clean, cleanup, tidy, import order]
    - [remove, delete, drop, strip, prune, get rid of, kill, eliminate, clean, cleanup, clear, tidy,
       fix, take out, removing, sort, organise, organize, reorder]
  allows: [the, my, our, its, all, all of, any, every, this, these, those files, of, in, from, for,
           under, across, throughout, whole, entire, here, up, out, them, ones, unused ones, code,
           codebase, project, "project's", repo, repository, files, everywhere, crate, only, python,
           rust, with ruff, using ruff, format, reformat, warnings, alphabetically,
           safely, carefully, without breaking anything, without breaking the tests, but, then,
           "don't break anything", keep the tests passing, keep the tests green, run the tests,
           make sure the tests still pass, make sure tests still pass, make sure nothing breaks]
  slots:
    places: {kind: paths, after: [in, of, from, for, under], reads_as: those files, required: false}
  can_use: [Python, Rust]
  example: remove unused imports

let:
  said: "{{ ['Python' if says('python', 'ruff'), 'Rust' if says('rust', 'crate')] | select | list }}"
  present: >-
    {{ languages_in(places) if places else project.languages
       + (['Python'] if folder.find('*.py') and ('Python' in said or not project.languages) else []) }}
  wanted: "{{ said or present | unique | list }}"
  python: "{{ 'Python' in wanted and 'Python' in present }}"
  node: false
  rust: "{{ 'Rust' in wanted and 'Rust' in present and folder.has('Cargo.toml') }}"
  stacks: "{{ ['Python' if python, 'Rust' if rust] | select | list }}"
  others: "{{ wanted | reject('in', stacks) | list }}"
  unused: "{{ says('unused', 'dead', 'unneeded', 'unnecessary', 'useless', 'used', 'use') }}"
  sorts: "{{ says('sort', 'organise', 'organize', 'reorder', 'order') and not says('sort out') }}"
  removes: "{{ unused or not sorts }}"
  formats: "{{ says('format', 'reformat') }}"
  aim: "{{ 'imports-and-format' if formats else 'imports' }}"
  reach: "{{ 'safe' if formats else 'minimal' }}"
  options: >-
    {{ (['--in'] + places if places else [])
       + (['--rules', 'F401' if removes, 'I001' if sorts] | select | list if python else []) }}
  settings: "{{ folder.read('pyproject.toml') ~ folder.read('setup.cfg') ~ folder.read('tox.ini') }}"
  other_work: >-
    {% for clause in clauses if says('remove', 'delete', 'drop', 'strip', 'prune', 'rid', 'kill', 'eliminate',
       'clean', 'cleanup', 'clear', 'tidy', 'fix', 'take', 'sort', 'organise', 'organize', 'reorder', within=clause)
       and not says('import', 'imports', 'them', 'ones', within=clause) %}{{ clause }}{% endfor %}
  everywhere: >-
    {% for clause in clauses if places and not says('those files', within=clause)
       and says('code', 'codebase', 'everything', 'project', 'repo', within=clause) %}{{ clause }}{% endfor %}
  names: "{% include 'lint/scripts.j2' %}"
  scripts: "{{ bundle(*names.split()) }}"

decline:
  - when: everywhere
    because: it works either on the files that a goal names or on all of them, and this goal has both
  - when: >-
      (not unused and (says('import') and not says('import order', 'import statements')
                       or says('remove', 'delete', 'drop', 'strip', 'kill', 'eliminate', 'rid', 'out')))
      or other_work or says('imports and the', 'imports and all', 'imports and files', 'imports and code')
    because: it removes only imports that nothing uses, and will not do part of a goal
  - when: others
    because: it has no tool for the imports of the {{ others | listing }} code, and will not do part of a goal
  - when: not stacks
    because: it found no Python or Rust code
  - when: sorts and rust and not formats
    because: rustfmt sorts imports only as it formats. "Format the code" does that
  - when: sorts and (folder.has('.isort.cfg') or 'isort]' in settings) and 'tool.ruff' not in settings
    because: it sorts with ruff, which does not read the project's settings for isort

notes:
  - "{{ 'Only ' ~ places | listing ~ ' will change.' if places }}"
  - >-
    {{ 'An import that is there for its side effect, or for other projects, is guarded by the tests alone.'
       if python }}

benchmark:
  summary: Imports are usually tidied by an editor or a linter, one file at a time.
  tools: [ruff, autoflake, isort, cargo fix]
  sequence: [Run the linter's rule for imports, Run the tests]
  assumptions: [An import that its file does not use is not needed]

constraints:
  - {name: Every test that passed still passes, kind: physics,
     reason: Importing a module runs it.}
  - {name: A name that other files take from a module stays there, kind: physics,
     reason: A linter sees one file at a time.}

project_tests: false
# Test files are treated like any others. The tools' settings must not change.
protect: ["!*", pyproject.toml, ruff.toml, .ruff.toml, setup.cfg, package.json, ".prettier*",
          "prettier.config.*", Cargo.toml, "{,.}rustfmt.toml"]

checks:
  - name: fewer imports are untidy, or none could be fixed
    run: >-
      sh "$XYGLUE_CHECKS/python.sh" "$XYGLUE_CHECKS/lint.py" findings {{ reach }} {{ reach }}
      {{ aim }} {{ stacks }} {{ options }}
    files: "{{ scripts }}"
    network: packages
    needs_change: true
    timeout: 1800
  - name: every test that passed still passes
    run: sh "$XYGLUE_CHECKS/python.sh" "$XYGLUE_CHECKS/lint.py" tests same {{ aim }} {{ stacks }}
    files: "{{ scripts }}"
    network: packages
    needs_change: true
    timeout: 3600

paths:
  - id: A
    label: Apply the linter's fixes for imports
    summary: Changes only imports{{ ' and layout' if formats }}, and leaves out any file whose change loses a test.
    risk: low
    steps:
      - id: fix
        label: Fix the imports on a scratch copy, and run the tests there
        tool: shell_exec
        params:
          command: >-
            sh "$XYGLUE_FILES/python.sh" "$XYGLUE_FILES/lint.py" fix {{ reach }} {{ aim }}
            {{ stacks }} {{ options }}
        files: "{{ scripts }}"
        network: packages
        idempotent: true
        answers: true
        timeout: 3600

recommend:
  - {path: A, because: "The tool decides every edit, so there is no other way to try."}
