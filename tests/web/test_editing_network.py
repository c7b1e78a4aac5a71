import pytest
from django.http import QueryDict

from runs.web.editing import checks_from, rows_of
from xyglue_core.brief.model import Check


def posted(check, level, hosts):
    form = QueryDict(mutable=True)
    form.update({"row": "0", "0.required": "on", "0.network": level, "0.hosts": hosts})
    return Check.model_validate(checks_from(rows_of([check], form))[0])


@pytest.mark.parametrize("network", [False, "packages", ["a.example", "localhost:5432"], True])
def test_a_row_that_is_left_alone_keeps_its_network(network):
    check = Check(name="a", run="true", network=network)
    (row,) = rows_of([check])
    assert posted(check, row.level, row.hosts) == check


def test_hosts_count_only_at_their_level():
    check = Check(name="a", run="true")
    assert posted(check, "hosts", "A.example db:5432,").network == ["a.example", "db:5432"]
    assert posted(check, "hosts", "").network == "packages"
    assert posted(check, "false", "a.example").network is False
