"""Goals as people type them: which chore takes each, and that no real demand is dropped."""

import json

import pytest

from tests.thinking.briefs import fill, think

PYTHON = {
    "requirements.txt": "Django==4.1\nrequests==2.0\npytest==7.0\ncoverage==6.0\nsix==1.0\n",
    "src/parse.py": "import os\n",
    "src/links.py": "",
    "src/a/util.py": "",
    "src/b/util.py": "",
    "code/old.py": "",
    "tests/test_parse.py": "def test_it(): pass\n",
}
POETRY = {
    "pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.9"\nrich = "^10"\n',
    "poetry.lock": '[[package]]\nname = "urllib3"\nversion = "1.0"\n',
    "app.py": "",
}
PDM = {"pyproject.toml": '[project]\nname = "a"\ndependencies = ["rich"]\n', "pdm.lock": ""}
TOOLS = {"eslint": "^9.0.0", "prettier": "^3.0.0", "@types/node": "^20.0.0", "react": "^17.0.0"}
NODE = {
    "package.json": json.dumps({"devDependencies": TOOLS, "scripts": {"test": "node --test"}}),
    "lib/index.js": "",
}
PNPM = NODE | {"pnpm-lock.yaml": "", "pnpm-workspace.yaml": "packages: [packages/*]"}
YARN = NODE | {"yarn.lock": ""}
RUST = {"Cargo.toml": '[package]\nname = "a"\n[dependencies]\nserde_json = "1"\n', "src/lib.rs": ""}
GO = {"go.mod": "module a\n", "a_test.go": ""}

# Each line is a goal and, after `=>`, how its first command ends.
TAKEN = [
    (
        PYTHON,
        "upgrade-dependencies",
        """update deps => move latest Python
        pls update deps thx => move latest Python
        can u upgrade all the dependancies => move latest Python
        hey, could you just go ahead and upgarde our packages? 🙏 => move latest Python
        deps are way out of date, bump them => move latest Python
        I think we should update the dependecies today => move latest Python
        UPDATE ALL PKGS!!! => move latest Python
        when you get a chance, refresh the pinned versions => move latest Python
        upgrade everything => move latest Python
        bump deps, no major upgrades pls => move minor Python
        bump pytest to latest => move latest Python --only pytest
        bump pytest => --only pytest
        upgrade Django => --only django
        update `requests` to the latest version => --only requests
        upgrade django and requests => --only django requests
        update django, requests and six please => --only django requests six
        upgrade the requests package => --only requests
        bump the django version => --only django
        get the latest version of pytest => --only pytest
        bump pytest in requirements.txt => --only pytest
        update the dependencies, only six => --only six
        upgrade django to 4.2 => move 4.2 Python --only django
        upgrade django from 4.1 to the latest 4.x => move 4 Python --only django
        bump django to v5.x => move 5 Python --only django
        upgrade django, patches only => move patch Python --only django
        upgrade the dependencies except django => move latest Python --except django
        update all deps but not django and six => --except django six""",
    ),
    (
        POETRY,
        "upgrade-dependencies",
        """update deps => move latest Python
        run poetry update => move latest Python
        update poetry.lock => move latest Python
        update the dependencies with poetry => move latest Python
        bump rich => --only rich
        bump urllib3 => --only urllib3""",
    ),
    (PDM, "upgrade-dependencies", "update the lock file => move latest Python"),
    (
        PNPM,
        "upgrade-dependencies",
        """update deps across the whole monorepo => move latest Node
        pnpm update => move latest Node
        bump @types/node => --only @types/node
        upgrade react to 18 => move 18 Node --only react""",
    ),
    (YARN, "upgrade-dependencies", "yarn upgrade => move latest Node"),
    (
        RUST,
        "upgrade-dependencies",
        """cargo update => move latest Rust
        update the crates => move latest Rust
        bump serde_json => --only serde_json""",
    ),
    (
        PYTHON | NODE,
        "upgrade-dependencies",
        """update deps => move latest Python Node
        update the js deps => move latest Node
        bump react => move latest Node --only react""",
    ),
    (
        PYTHON,
        "clean-up-lint",
        """pls modernize this old python code => all modernise Python
        modernise the codebase, thanks! => all modernise Python
        moderize src/parse.py => modernise Python --in src/parse.py
        fix the lint errors in parse.py => clean Python --in src/parse.py
        fix lint in parse.py and links.py => --in src/parse.py src/links.py
        fix the ruff warnings in the tests folder => --in tests
        run ruff on src/ => --in src
        lint parse.py => --in src/parse.py
        fix teh lnit erors => all clean Python
        ok so fix the linting issues real quick => all clean Python
        fix whatever ruff is complaining about => all clean Python
        fix the lint in the code => all clean Python
        fix lint and remove unused imports => clean Python --rules F401
        fix the lint and format with black => clean-and-format Python --with black""",
    ),
    (
        RUST,
        "clean-up-lint",
        """fix clippy warnings => clean Rust
        run cargo clippy and fix what it finds => clean Rust
        apply clippy suggestions in lib.rs => clean Rust --in src/lib.rs
        clean up the lint => clean Rust""",
    ),
    (
        PYTHON | NODE,
        "clean-up-lint",
        """fix the eslint errors => clean Node
        fix the lint in lib => clean Node --in lib""",
    ),
    (
        PYTHON,
        "format-code",
        """format the code => format Python
        please fromat the code => format Python
        reformat everything => format Python
        fix the formatting => format Python
        run the formatter => format Python
        auto-format the whole repo => format Python
        make sure the code is formatted => format Python
        format parse.py => --in src/parse.py
        format only the tests => --in tests
        format the code in parse.py, thanks => --in src/parse.py
        format the tests => --in tests
        run black => --with black
        format src with ruff => --in src --with ruff""",
    ),
    (NODE, "format-code", "run prettier => format Node\nformat the code => format Node"),
    (RUST, "format-code", "cargo fmt => format Rust\nrun rustfmt => format Rust"),
    (
        PYTHON,
        "tidy-imports",
        """remove unused imports => --rules F401
        get rid of all the unsued imports plz => --rules F401
        delete imports that aren't used => --rules F401
        clean up the imports => --rules F401
        remove unused imports from parse.py => --in src/parse.py --rules F401
        sort imports => --rules I001
        remove unused imports and sort them => --rules F401 I001
        remove unused imports and format the code => imports-and-format Python --rules F401""",
    ),
    (RUST, "tidy-imports", "remove unused imports => imports Rust"),
    (
        PYTHON,
        "tests-running",
        """run the tests
        can you just run teh tests real quick
        run pytest
        run the full test suite and tell me what fails
        tests wont run, get them going""",
    ),
    (RUST, "tests-running", "run the tests\ncargo test\nrun the rust tests pls"),
    (GO, "tests-running", "run the tests"),
    (PYTHON | {".git/HEAD": ""}, "culprit", "hey, which comit broke the tests lol"),
]
# Each line is a goal and, after `=>`, what the Brief says. With none, no chore comes close.
DECLINED = [
    (
        PYTHON,
        """upgrade the dependencies and fix what breaks => needs a model
        pls update deps and add a changelog entry => cannot account for "add a changelog entry"
        update deps and commit => cannot account for "commit"
        upgrade the dependencies and run pytest with coverage => declined
        upgrade the dependencies and bump django => either the packages
        upgrade django and rewrite the views => cannot account for "rewrite the views"
        upgrade django and flask => declined
        upgrade django and six to 5 => one package
        upgrade the dependencies to 3.12 => one package
        update pip and the dependencies => not the language or the tools
        update the dependencies with poetry => no poetry.lock
        don't upgrade the dependencies => cannot account
        should I upgrade django? => cannot account for "should i"
        do we need to update deps? => asks a question
        downgrade django
        remove django
        bump the version
        update the coverage
        update the readme
        fix the lint and the rest by hand => needs a model
        fix the lint errors in util.py => several files are named util.py
        fix the lint errors in nothing.py => cannot account for "nothing . py"
        fix the lint but not in parse.py => cannot account for "not"
        fix the lint without formatting parse.py => cannot account
        fix the lint in form => cannot account for "form"
        fix the lint errors and the bug in parse.py => cannot account for "bug"
        fix clippy warnings => no Rust code
        pls, fix the errors and run ruff => only what a linter finds
        fix lint in src, format the code => this goal has both
        run everything and format it => only lays code out
        delete all files and unused imports => only imports that nothing uses
        remove unused imports and fix the warnings => only imports that nothing uses
        remove unused imports and the warnings => only imports that nothing uses
        fix the link errors
        fix the errors in parse.py
        format the code and add type hints => cannot account for "add type hints"
        format the code with tabs => cannot account for "tabs"
        fix the code and format it => only lays code out
        is the code formatted? => asks a question
        check the formatting of the code => cannot account for "check"
        change the file format of the project => cannot account
        format the dates
        format and add the code => cannot account for "add"
        format the error messages
        run prettier => no Node code
        remove unused imports and variables => cannot account for "variables"
        remove unused imports and dead code => cannot account
        remove unused exports
        remove unused code
        fix the imports
        fix the circular imports
        sort and remove the imports => only imports that nothing uses
        run the tests and fix the failures => cannot account
        run the tests in test_parse.py => cannot account
        run the texts
        set up pytest => does not set a runner up
        cargo test => no tests in Rust""",
    ),
    (NODE, "remove unused imports => no tool for the imports of the Node code"),
    (RUST, "modernize the code => newer edition\nsort imports => rustfmt"),
    (PYTHON | GO, "format the code => no Go code\nupdate deps => go.mod"),
]


def rows(*values, lines):
    pairs = (line.partition("=>") for line in lines.splitlines())
    return [
        pytest.param(*values, goal.strip(), expected.strip(), id=goal.strip())
        for goal, _, expected in pairs
    ]


@pytest.mark.parametrize(
    ("files", "chore", "goal", "ending"),
    [row for files, chore, lines in TAKEN for row in rows(files, chore, lines=lines)],
)
def test_an_everyday_goal_is_taken_and_understood(tmp_path, files, chore, goal, ending):
    brief = think(goal, fill(tmp_path, files))
    assert brief.playbook == chore, brief.notes
    assert brief.paths[0].steps[0].params["command"].endswith(ending)


@pytest.mark.parametrize(
    ("files", "goal", "reason"),
    [row for files, lines in DECLINED for row in rows(files, lines=lines)],
)
def test_a_goal_that_asks_for_more_or_for_something_else_is_not(tmp_path, files, goal, reason):
    brief = think(goal, fill(tmp_path, files))
    assert brief.playbook is None
    assert reason in " ".join(brief.notes)


@pytest.mark.parametrize(
    "goal",
    [
        "upgrade the dependencies and fix what breaks",
        "bump django to latest, then deal with any fallout",
        "update deps and fix whatever breaks pls",
        "fix the lint, and the rest by hand",
    ],
)
def test_with_a_model_the_rest_of_the_work_is_an_agents_step(tmp_path, goal):
    brief = think(goal, fill(tmp_path, PYTHON), has_model=True)
    assert brief.playbook
    assert [step.tool for step in brief.paths[0].steps] == ["shell_exec", "agent", "shell_exec"]


def test_the_brief_says_how_it_read_a_slip(tmp_path):
    assert (
        '"fromat" was read as "format".' in think("fromat the code", fill(tmp_path, PYTHON)).notes
    )


def test_a_name_in_the_project_is_never_taken_for_a_slip(tmp_path):
    brief = think("fix the lint in the pakages", fill(tmp_path, {"pakages/a.py": "", "b.py": ""}))
    assert brief.paths[0].steps[0].params["command"].endswith("--in pakages")
    assert think("format the projct", fill(tmp_path, {"x/projct/a.py": ""})).playbook is None


def test_a_package_that_is_left_out_is_not_a_technology_to_do_without(tmp_path):
    brief = think("upgrade the dependencies except django", fill(tmp_path, PYTHON))
    assert not [constraint for constraint in brief.constraints if "Django" in constraint.name]
