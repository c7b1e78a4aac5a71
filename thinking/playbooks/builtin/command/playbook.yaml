version: 1
name: command
domain: command-line tools

goal:
  needs:
    - [turn, convert, make, package, wrap, ship, install, installable, distribute,
       add an entry point, add a console script, from anywhere]
    - [command, cli, command line tool, command line program, console script, installable,
       pip install, pipx install, with pip, with pipx, entry point, can install it,
       from anywhere, package this script, package the script, package my script]
  allows: [this, that, the, my, our, it, its, script, file, into, in to, to, as, up, proper, real,
           standalone, global, shell, terminal, tool, program, utility, package, pip, pipx, uv, via,
           so, i, we, people, others, can, be, installed, run, from anywhere, anywhere, is, out of,
           of, from, "on my path", able, command line, create, build, entry point for,
           console script for]
  slots:
    name: {kind: word, after: [called, named], required: false}
    file: {kind: file, required: false}
  can_use: [Python]
  example: turn report.py into an installable command called report

let:
  candidates: >-
    {% for path in folder.files[:200] if path.count('/') < 2
       and not path.startswith(('test', 'doc', 'example'))
       and path.split('/')[-1] not in ['setup.py', 'conftest.py', 'noxfile.py', '__init__.py']
       and (path.endswith('.py') or '.' not in path and folder.read(path).startswith('#!')
            and 'python' in folder.read(path).split('\n')[0]) %}{{ path ~ '\n' }}{% endfor %}
  runnable: >-
    {% for path in candidates.splitlines()
       if '__main__' in folder.read(path) or folder.read(path).startswith('#!') %}{{ path ~ '\n' }}{% endfor %}
  scripts: "{{ [file] if file else (runnable or candidates).splitlines() }}"
  script: "{{ scripts | first | default('') }}"
  source: "{{ folder.read(script) }}"
  first_line: "{{ source.split('\\n')[0] }}"
  command: "{{ name or script.split('/')[-1].removesuffix('.py').replace('_', '-').replace(' ', '-') }}"
  manifests: "{{ folder.read('pyproject.toml') ~ folder.read('setup.py') ~ folder.read('setup.cfg') }}"
  packaged: "{{ folder.has('setup.py') or '[project' in manifests or '[build-system]' in manifests }}"
  squeezed: "{{ manifests.replace(' ', '').replace('\"', '').replace(\"'\", '') }}"
  provided: >-
    {{ 'scripts' in manifests and ('\n' ~ command ~ '=' in squeezed or '[' ~ command ~ '=' in squeezed
       or script ~ '=' ~ command in squeezed) }}
  helpers: >-
    {{ bundle('tests_running/python.sh', 'tests_running/shell.py', 'tests_running/known_packages.py',
       'needs.py') }}
  checking: "{{ dict(helpers, **bundle('tests_running/scratch.py', 'prove_command.py')) }}"
  ways:
    A:
      label: The file is the command
      summary: >-
        Hatchling installs the file itself under the command's name, with no module or entry point.
        It needs a #! line, and a script that stands alone. It is not for Windows.
      risk: medium
      breaks: [A package folder, An entry point]
    B:
      label: A module with an entry point
      summary: >-
        setuptools installs the script and its helpers as modules, and the command calls its main
        function. It needs such a function, and a file name that can be imported.
      risk: low
      breaks: [A package folder]
    C:
      label: A package around the script
      summary: >-
        A small package starts the script, and the build puts the script, its helpers and its data
        inside, where they clash with nothing. It suits any script.
      risk: low
      breaks: []

decline:
  - when: >-
      says('shell script', 'into a script', 'to a script')
      or (says('this command', 'the command', 'my command', 'this cli', 'the cli', 'my cli')
          and not says('install', 'installable', 'from anywhere', 'into the', 'as the'))
    because: it makes a Python script installable, and does not change what a program is or does
  - when: not scripts
    because: the folder has no Python script, and it packages no other kind
  - when: scripts | length > 1
    because: the folder has several scripts ({{ scripts[:5] | listing }}), and the goal names none
  - when: not script.endswith('.py') and not (first_line.startswith('#!') and 'python' in first_line)
    because: "{{ script }} is not a Python script, and it packages no other kind"
  - when: not file and not says('script', 'this', 'it', 'file')
    because: the goal names no script, and it does not write new programs
  - when: >-
      not (command.isascii() and command.replace('-', '').replace('_', '').replace('.', '').isalnum()
      and command[0].isalnum() and command[-1].isalnum())
      or command.rstrip('0123456789.') in ['python', 'pip', 'activate']
    because: '"{{ command }}" will not do as a command''s name; add "called NAME" to the goal'
  - when: packaged and not provided
    because: the folder is a package already, and fitting a command into its build needs a model

notes:
  - >-
    {{ script }} becomes the command `{{ command }}`. It is not edited or moved, so whatever uses
    or tests it is unaffected.
  - >-
    The check runs the script and the command in an empty folder with --help. If that shows no
    usage, it also runs them with no arguments, and on a sample text file.

# The check compares the command with the script, so the script has to stay the original.
protect: ["/{{ script }}"]

benchmark:
  summary: >-
    A script usually becomes a command by moving it into a package, wrapping its code in main(), and
    declaring an entry point in pyproject.toml.
  tools: [pyproject.toml, setuptools or Hatchling, pipx]
  sequence: [Make a package, Write main(), Declare dependencies and the entry point, Install it]
  assumptions: [A command has to be importable, The script has to be rewritten]
  ideas:
    - "From shipping: put the cargo in a standard container, and leave it as it is."

constraints:
  - name: It installs into a clean environment, with all that it needs
    kind: physics
    reason: Other machines have neither this folder nor your packages.
  - name: The command behaves as the script does
    kind: physics
    reason: The goal changes how it is started, and nothing else.
  - name: A package folder
    kind: habit
    reason: A wheel can hold a single file.
    alternatives: [Install it as one module]
  - name: An entry point
    kind: habit
    reason: Installers can put a file on the PATH as it is.
    alternatives: [Install the file itself]

project_tests: false

checks:
  - name: it installs into a clean environment
    run: sh "$XYGLUE_CHECKS/python.sh" "$XYGLUE_CHECKS/prove_command.py" install {{ script }} {{ command }}
    files: "{{ checking }}"
    network: packages
  - name: the command behaves as the script does
    run: sh "$XYGLUE_CHECKS/python.sh" "$XYGLUE_CHECKS/prove_command.py" run {{ script }} {{ command }}
    files: "{{ checking }}"

paths:
  - each: "['A', 'B', 'C']"
    id: "{{ item }}"
    label: "{{ ways[item].label }}"
    summary: "{{ ways[item].summary }}"
    risk: "{{ ways[item].risk }}"
    breaks: "{{ ways[item].breaks }}"
    steps:
      - id: package
        label: Read what {{ script }} needs, and write pyproject.toml
        tool: shell_exec
        params:
          command: >-
            sh "$XYGLUE_FILES/python.sh" "$XYGLUE_FILES/package_script.py" {{ item }} {{ script }}
            {{ command }}
        files: "{{ dict(helpers, **bundle('package_script.py')) }}"
        answers: true

recommend:
  - when: "'__main__' in source and 'def main(' in source and script.endswith('.py')"
    path: B
    because: The script has a main function, so the usual entry point needs one new file.
  - path: C
    because: It works whatever the script's shape.
