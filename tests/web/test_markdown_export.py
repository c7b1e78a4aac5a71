import re


def test_the_api_and_the_run_pages_link_give_the_same_markdown(server, owner):
    run = server.start_run(goal="back up my <photos>", until="pending")
    by_api = server.api.get(f"/api/runs/{run['id']}/brief", params={"format": "markdown"})
    assert by_api.headers["Content-Type"] == "text/markdown; charset=utf-8"
    assert by_api.text.startswith("# Brief: back up my \\<photos\\>\n")

    link = re.search(r'href="([^"]+)">As Markdown', owner.get(f"/runs/{run['id']}/").text)[1]
    download = owner.get(server.url + link)
    assert download.text == by_api.text
    assert download.headers["Content-Disposition"].endswith('-brief.md"')
