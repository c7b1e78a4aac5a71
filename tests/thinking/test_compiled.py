from thinking.playbooks.templating import Templates


def test_a_compiled_file_is_used_only_while_it_is_whole_and_current(tmp_path, monkeypatch):
    monkeypatch.setenv("XYGLUE_HOME", str(tmp_path))

    def rendered():
        templates, source = Templates(tmp_path), "{% include 'part' %}"
        return templates.render(source, {"x": "a b"}), templates.command(source, {"x": "a b"})

    (tmp_path / "part").write_text("echo {{ x }}")
    assert rendered() == rendered() == ("echo a b", "echo 'a b'")
    (tmp_path / "part").write_text("ls {{ x }}")
    assert rendered() == ("ls a b", "ls 'a b'")
    for file in (kept := list((tmp_path / "compiled").iterdir())):
        file.write_bytes(file.read_bytes()[:25])
    assert kept and rendered() == ("ls a b", "ls 'a b'")


def test_kept_expressions_are_told_apart(tmp_path, monkeypatch):
    monkeypatch.setenv("XYGLUE_HOME", str(tmp_path))
    sources = ["{{ x + 1 }}", "{{ x + 1.0 }}", "{{ x - 1 }}", "{{ x + 1 }}!", "{{ x + 1 }}?"]
    for _ in range(2):
        rendered = Templates(tmp_path).render(sources, {"x": 2})
        assert list(map(repr, rendered)) == ["3", "3.0", "1", "'3!'", "'3?'"]
        assert len(list((tmp_path / "compiled").iterdir())) == len(sources)
