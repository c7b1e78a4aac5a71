version: 1
name: culprit
domain: debugging

goal:
  needs:
    - [commit, commits, revision, changeset, bisect, bisection, culprit, which change, what change,
       the change, when did, who broke, what broke, when the, since when]
    - [test, tests, test suite, specs, breaking commit, bad commit]
    - [broke, broken, break, breaks, breaking, fail, fails, failing, failed, failure, failures, red,
       regression, regressed, stop passing, stopped passing, stop working, stopped working, bisect,
       bad commit]
    - [find, identify, locate, track down, hunt down, pinpoint, figure out, work out, determine,
       tell me, show me, name, search for, look for, which, what, who, when, bisect, bisection]
  allows: [find out, find, which, what, who, when, where,
           that, the, this, these, my, our, them, it, its, one, first, bad, exact, offending,
           guilty, git, use, using, run, with, to find, to see, to identify, history, unit, did,
           has, have, is, are, was, were, been, made, caused, causes, causing, to fail, introduced,
           start, started, began, begin, turned, went, responsible, behind, "for", in, of, at,
           through, repo, repository, project, branch, now, recent, recently, suddenly, here,
           show its diff, show the diff, show me the diff, diff, used to pass, used to work,
           passed before, were passing, but, they, yesterday, last week]
  can_use: [Python, Node.js, JavaScript, TypeScript, pytest, unittest]
  example: find the commit that broke the tests

let:
  python: "{{ folder.find('test*.py', '*_test.py', '*_tests.py') | length > 0 }}"
  tested: "{{ project.stacks | selectattr('test_command') | map(attribute='language') | list }}"
  others: "{{ tested | reject('in', ['Python', 'Node', 'Make']) | list }}"
  helpers: >-
    {{ bundle('tests_running/python.sh', 'tests_running/shell.py', 'tests_running/scratch.py',
       'tests_running/known_packages.py', 'tests_running/outcome.py',
       'tests_running/recipe.py', 'tests_running/python_stack.py', 'tests_running/node_stack.py',
       'tests_running/node_managers.py', 'tests_running/compiled_stacks.py',
       'tests_running/environment.py', 'history.py', 'commit_tester.py', 'answer.py') }}
  ways:
    A:
      label: Question the suspects
      summary: >-
        Ranks commits by how close the files that they touch are to the failure, and tests the four
        likeliest with their parents. It is the quickest, and gives up if it is none of them.
      risk: medium
      breaks: [Treat every commit as equally likely, Start from a known good commit]
    B:
      label: Bisect
      summary: >-
        Goes back in ever longer strides to a commit that passes, then halves the range, passing
        over commits that cannot be tested. It can stride over a short spell of passing.
      risk: low
      breaks: [Start from a known good commit]
    C:
      label: Walk back
      summary: Tests one commit after another, up to 200. It is slow, and steps over nothing.
      risk: low
      breaks: []

decline:
  - when: >-
      says('which tests', 'which test', 'what tests', 'find the tests', 'name the tests',
      'identify the tests', 'show me the tests', 'this commit')
    because: it starts from failing tests and finds their commit, not the other way round
  - when: not folder.has('.git')
    because: the folder is not the top of a git repository, so it has no history to search
  - when: others
    because: it knows Python and Node, and the folder has {{ others | listing }} tests
  - when: not python and 'Node' not in tested
    because: the folder has no tests (no Python test file, and no test script in package.json)

notes:
  - >-
    The answer is the run's output. No file changes, so there is nothing to apply, and nothing is
    fixed or reverted. Uncommitted changes count as the newest commit.
  - The network is for installing the tests' dependencies, if the folder lacks them.

benchmark:
  summary: >-
    The commit that broke the tests is usually found with git bisect: stash your work, think of a
    commit that passed, and test the middle of the range until one commit is left.
  tools: [git bisect, git stash, the test runner]
  sequence: [Reproduce the failure, Find a good commit, Halve the range, Read the diff]
  assumptions: [The tests broke once, Every commit can be tested, No test was failing before]
  ideas:
    - "From detective work: question those who were near the scene first."
    - "From epidemiology: trace each case on its own, since two outbreaks can overlap."

constraints:
  - name: The named commit fails and its parent passes
    kind: physics
    reason: That is what breaking means, and anything less is a guess.
  - name: Your branch, index and files stay as they are
    kind: physics
    reason: The goal is a question.
  - name: Treat every commit as equally likely
    kind: habit
    reason: The failure names files, and most commits touch none of them.
    alternatives: [Rank commits by the files that they touch]
  - name: Start from a known good commit
    kind: habit
    reason: Few people remember one, and it can be searched for.
    alternatives: [Go back in doubling strides]

# The tests still fail afterwards: the goal is a question.
project_tests: false

checks:
  - name: the commit fails and its parent passes
    run: sh "$XYGLUE_CHECKS/python.sh" "$XYGLUE_CHECKS/prove_culprit.py"
    files: "{{ dict(helpers, **bundle('prove_culprit.py')) }}"
    network: packages
    timeout: 3600

paths:
  - each: "['A', 'B', 'C']"
    id: "{{ item }}"
    label: "{{ ways[item].label }}"
    summary: "{{ ways[item].summary }}"
    risk: "{{ ways[item].risk }}"
    breaks: "{{ ways[item].breaks }}"
    steps:
      - id: search
        label: Run the tests at earlier commits, in a throwaway copy
        tool: shell_exec
        params:
          command: sh "$XYGLUE_FILES/python.sh" "$XYGLUE_FILES/find_culprit.py" {{ item }}
        files: "{{ dict(helpers, **bundle('searches.py', 'find_culprit.py')) }}"
        network: packages
        idempotent: true
        timeout: 3600
        answers: true

recommend:
  - path: A
    because: It usually needs the fewest test runs, and bisection follows if it finds nothing.
