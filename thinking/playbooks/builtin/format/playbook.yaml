version: 1
name: format-code
domain: code quality

goal:
  needs:
    - [format, reformat, re format, autoformat, auto format, formatting, reformatting, formatter,
       formatted, prettify, blacken, black, prettier, rustfmt, cargo fmt, indentation]
    - [code, codebase, code base, source, sources, files, everything, project, repo, repository, crate,
       workspace, run, apply, fix the formatting, fix formatting, fix up the formatting, format it all,
       clean up the formatting, clean up formatting, tidy up the formatting, tidy the formatting,
       fix the indentation, fix indentation, with black, with prettier, with ruff, with rustfmt,
       cargo fmt, ruff format]
  allows: [the, my, our, its, all, all of, every, this, these, those files, of, in, "on", for, under,
           over, across, whole, entire, here, it, up, fix, "project's", file, with, using, properly,
           nicely, consistently, consistent, make, make sure, is, get, issues, only, python,
           javascript, js, typescript, ts, rust, ruff, messy,
           safely, carefully, without breaking anything, without breaking the tests, but, then,
           "don't break anything", keep the tests passing, keep the tests green, run the tests,
           make sure the tests still pass, make sure tests still pass, make sure nothing breaks]
  slots:
    places:
      kind: paths
      after: [in, of, "on", for, under, over, format, reformat, autoformat, prettify, blacken, only, just]
      reads_as: those files
      required: false
  can_use: [Python, Node.js, JavaScript, TypeScript, Rust]
  example: format the code

let:
  prettier: "{{ '\"prettier\"' in folder.read('package.json') ~ workspace.read('package.json') }}"
  said: >-
    {{ ['Python' if says('python', 'ruff', 'black', 'blacken'),
        'Node' if says('javascript', 'js', 'typescript', 'ts', 'prettier'),
        'Rust' if says('rust', 'cargo', 'crate', 'rustfmt')] | select | list }}
  present: >-
    {{ languages_in(places) if places else project.languages
       + (['Python'] if folder.find('*.py') and ('Python' in said or not project.languages) else []) }}
  wanted: "{{ said or present | unique | list }}"
  python: "{{ 'Python' in wanted and 'Python' in present }}"
  node: "{{ 'Node' in wanted and prettier }}"
  rust: "{{ 'Rust' in wanted and 'Rust' in present and folder.has('Cargo.toml') }}"
  stacks: "{{ ['Python' if python, 'Node' if node, 'Rust' if rust] | select | list }}"
  others: "{{ wanted | reject('in', stacks) | list }}"
  aim: format
  reach: safe
  options: >-
    {{ (['--in'] + places if places else [])
       + (['--with', 'black'] if says('black', 'blacken') else ['--with', 'ruff'] if says('ruff') else []) }}
  other_work: >-
    {% for clause in clauses if says('run', 'fix', 'apply', 'make', 'get', within=clause)
       and not says('format', 'reformat', 'formatting', 'formatted', 'formatter', 'indentation', 'black',
                    'prettier', 'rustfmt', 'fmt', 'the tests', 'tests still', 'nothing breaks', within=clause) %}{{ clause }}{% endfor %}
  everywhere: >-
    {% for clause in clauses if places and not says('those files', within=clause)
       and says('code', 'codebase', 'everything', 'project', 'repo', within=clause) %}{{ clause }}{% endfor %}
  names: "{% include 'lint/scripts.j2' %}"
  scripts: "{{ bundle(*names.split()) }}"

decline:
  - when: everywhere
    because: it works either on the files that a goal names or on all of them, and this goal has both
  - when: reading.lower().split()[0] == 'is'
    because: the goal asks a question, and it would change the files. "Format the code" does that
  - when: >-
      other_work or says('fix the formatter', 'fix the format', 'fix prettier', 'fix black', 'file format',
                         'format of', 'fix the code with', 'code black')
    because: it only lays code out, and will not do part of a goal
  - when: others
    because: >-
      it found no {{ others | listing }} code that it can format (for Node, the project needs its own
      Prettier), and will not do part of a goal
  - when: not stacks
    because: it found no Python or Rust code, and no Prettier

notes:
  - "{{ 'Only ' ~ places | listing ~ ' will change.' if places }}"

benchmark:
  summary: Code is usually formatted in one commit of its own, by the formatter that the project uses.
  tools: [ruff, Black, Prettier, rustfmt]
  sequence: [Run the formatter, Run the tests, Commit it apart]
  assumptions: [Layout cannot change behaviour]

constraints:
  - {name: Every test that passed still passes, kind: physics,
     reason: "Some tests read source code, or depend on its line numbers."}
  - {name: The project's own settings decide the layout, kind: physics,
     reason: Its formatter would undo any other.}

project_tests: false
# Test files are treated like any others. The tools' settings must not change.
protect: ["!*", pyproject.toml, ruff.toml, .ruff.toml, setup.cfg, package.json, ".prettier*",
          "prettier.config.*", Cargo.toml, "{,.}rustfmt.toml"]

checks:
  - name: fewer files are unformatted, or none was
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
    label: Run the formatter
    summary: Formats with the project's settings, and leaves out any file whose formatting loses a test.
    risk: low
    steps:
      - id: fix
        label: Format on a scratch copy, and run the tests there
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
