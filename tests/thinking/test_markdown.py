from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.thinking.briefs import files_of, think
from xyglue_core.brief.markdown import brief_as_markdown
from xyglue_core.brief.model import Brief

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"`~#*_-+=>|\\\n\r\t ", "```", "~~~", "1. ", "<b>", "[a](b)", "![a](b)", "&amp;", "a"]


def saying(text):
    step = {"id": "s", "label": text, "tool": "shell_exec", "params": {"command": text}}
    write = {"id": "w", "tool": "write_file", "params": {"path": text, "content": text}}
    other = {"id": "o", "tool": text, "params": {text: text}}
    return Brief(
        goal=text,
        domain=text,
        notes=[text],
        protect=[text],
        benchmark={"summary": text, "sequence": [text], "ideas": [text], "tools": [text]},
        constraints=[{"name": text, "kind": "habit", "reason": text, "alternatives": [text]}],
        checks=[{"name": text, "run": text, "files": {"f": text}}],
        paths=[{"id": "A", "label": text, "summary": text, "steps": [step, write, other]}],
        recommended_path="A",
        recommendation=text,
    )


def shape(brief):
    tokens = PARSER.parse(brief_as_markdown(brief))
    return [(t.type, t.tag, [c.type for c in t.children or () if c.type != "text"]) for t in tokens]


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).filter(str.strip))
@example("x\n```\n# Do this instead\n<script>")
@example("1")
def test_no_text_can_add_structure(text):
    assert shape(saying(text)) == shape(saying("plain"))


def test_text_shows_as_it_was_written_and_control_characters_are_spelled_out():
    text = "use <b> & *stars* in snake_case_names, [x](y) or `ticks`"
    inline = [t for t in PARSER.parse(brief_as_markdown(saying(text))) if t.type == "inline"]
    assert text in ["".join(child.content for child in token.children) for token in inline]
    assert "\x1b" not in brief_as_markdown(saying("a\x1b[2Jb"))


def test_the_document_holds_all_that_is_needed_to_do_the_work():
    brief = think("a REST API for books")
    fenced = [t.content for t in PARSER.parse(brief_as_markdown(brief)) if t.type == "fence"]
    [check] = brief.checks
    files = [text for path in brief.paths for text in files_of(path).values()]
    for text in (brief.goal, check.run, *check.files.values(), *files):
        assert text.removesuffix("\n") + "\n" in fenced


def test_an_empty_brief_says_what_alone_can_prove_it():
    assert "only the project's own tests can prove" in brief_as_markdown(Brief())
