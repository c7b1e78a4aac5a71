"""JUnit XML, printed TAP, and runners that are not there."""

from pathlib import Path

import pytest

from tests.outcomes.project import BORROWED, Project, outcomes
from tests.programs import missing, require
from xyglue_core.environment.bubblewrap import Bubblewrap

JAVA = """\
package shop;
import org.junit.*;
public class CartTest {
    @Test public void adds() { Assert.assertEquals(3, -1); }
    @Test public void keeps() {}
    @Ignore("not yet") @Test public void later() {}
}
"""
POM = """\
<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>cart</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source>
<maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
<version>4.x</version></dependency></dependencies>
<build><plugins>{plugins}</plugins></build></project>
"""
CART = "src/test/java/shop/CartTest.java"
XML = """\
<testsuites><testsuite name="all">
<testcase classname="Cart" name="adds"><failure message="wrong sum">at line 4</failure></testcase>
<testcase classname="Cart" name="keeps(int)[1]" file="spec/cart.rb"/>
<testcase classname="Cart" name="later"><skipped/></testcase>
<testcase classname="Cart" name="later"/>
</testsuite></testsuites>
"""


@pytest.mark.long
def test_maven_is_read_from_its_reports(tmp_path):
    require("mvn")
    if not Path("/usr/share/maven-repo/org/apache/maven/surefire").is_dir():
        missing("Debian's libsurefire-java")
    # Debian's packages fill this repository, so nothing is downloaded.
    project = Project(tmp_path, {CART: JAVA})
    project.run_unwatched("cp -rs /usr/share/maven-repo ../repository")
    plugins = "".join(
        f"<plugin><artifactId>{plugin.parent.name}</artifactId>"
        f"<version>{plugin.name}</version></plugin>"
        for name in ("resources", "compiler", "surefire")
        for plugin in sorted(tmp_path.glob(f"repository/org/apache/maven/plugins/*{name}*/*"))[-1:]
    )
    project.write({"pom.xml": POM.format(plugins=plugins)})
    report = project.run("mvn -o -q -Dmaven.repo.local=../repository test")
    assert outcomes(report) == {
        f"{CART}::CartTest > adds": "failed",
        f"{CART}::CartTest > keeps": "passed",
        f"{CART}::CartTest > later": "skipped",
    }, project.result.output
    failure = report.tests[f"{CART}::CartTest > adds"]
    assert (failure.file, failure.title) == (CART, "adds") and "but was:<-1>" in failure.output
    assert project.run("true").tests == {}


def test_only_the_reports_that_the_command_wrote_are_read(tmp_path):
    project = Project(tmp_path, {"old.xml": XML.replace("Cart", "Old"), "text": XML})
    report = project.run("sleep 0.05; cp text new.xml; head -c 60 text > cut.xml")
    assert outcomes(report) == {
        ".::Cart > adds": "failed",
        "spec/cart.rb::Cart > keeps(int)[1]": "passed",
        ".::Cart > later": "skipped",
        ".::Cart > later #2": "passed",
    }
    assert report.tests[".::Cart > adds"].output == "wrong sum\nat line 4"
    assert report.tests["spec/cart.rb::Cart > keeps(int)[1]"].title == "keeps"


def test_printed_tap_is_read_whole(tmp_path):
    tap = "1..9003\r\nnot ok 1 adds\r\n  ---\r\n  actual: -1\r\n  ...\r\n"
    tap += "\x1b[32mok 2 - zero # time=3ms\r\nok 3 later # SKIP not yet\r\n" + "ok same\n" * 9000
    report = Project(tmp_path, {"listing": tap}).run("cat listing")
    assert list(outcomes(report).items())[:3] == [
        ("adds", "failed"),
        ("zero", "passed"),
        ("later", "skipped"),
    ]
    assert report.tests["adds"].output == "actual: -1" and "same #9000" in report.tests


def test_tapes_assertions_count_as_the_test_that_they_are_in(tmp_path):
    tap = "# a\nok 1 equal\n# b\nnot ok 2 equal\nok 3 equal\n\n1..3\n# tests 3\n# pass  2\n"
    report = Project(tmp_path, {"listing": tap}).run("cat listing")
    assert outcomes(report) == {"a": "passed", "b": "failed"}


def test_other_output_gives_no_tests(tmp_path):
    assert Project(tmp_path, {}).run("echo ok; echo '✓ saved'").tests == {}


def test_a_lacking_runner_is_told_apart_from_a_lacking_product(tmp_path):
    expected = {
        "python -m pytest": True,
        "jest --ci": True,
        ".venv/bin/mypy .": True,
        "node_modules/.bin/vitest run": True,
        "./hello.sh": False,
        "hello --help": False,
        "python -m myapp": False,
        "sh run.sh": False,
        "python app.py --port 1": False,
    }
    files = {"app.py": "import argparse; argparse.ArgumentParser().parse_args()"}
    project = Project(tmp_path, files).with_venv("")
    assert {command: project.run(command).lacks_runner for command in expected} == expected


def test_the_test_that_a_time_limit_falls_on_has_not_failed(tmp_path):
    tests = "import time\ndef test_a(): pass\ndef test_b(): time.sleep(60)"
    project = Project(tmp_path, {"test_a.py": tests}).with_venv(BORROWED)
    assert "failed" not in outcomes(project.run("python -m pytest", timeout=1.5)).values()


@pytest.mark.long
def test_runners_are_watched_in_the_sandbox_too(tmp_path):
    for program in ("bwrap", "node", "cargo"):
        require(program)
    files = {
        "test_a.py": "import unittest\nclass A(unittest.TestCase):\n  def test_a(self): pass",
        "a.test.js": 'require("node:test")("b", () => {})',
        "Cargo.toml": '[package]\nname = "c"\nversion = "0.1.0"\n',
        "src/lib.rs": "#[test] fn c() {}",
    }
    project = Project(tmp_path, files, Bubblewrap())
    report = project.run("python3 -m unittest; node --test; cargo test")
    names = ["test_a.py::A::test_a", "a.test.js::b", "src/lib.rs::c"]
    assert outcomes(report) == dict.fromkeys(names, "passed"), project.result.output
