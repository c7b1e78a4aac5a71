import pytest

from xyglue_core.delivery.message import CommitLog, message_for
from xyglue_core.quotations import quoting_goal

CONVENTIONAL = ["feat(cart): add coupons", "fix: handle no items", "docs: say how", "Start"]
TICKETS = ["[SHOP-12] Add coupons", "[SHOP-9] Handle no items", "Start"]
AREAS = ["net/http: add a limit", "cart: handle no items"]
CART = ["src/cart/total.py", "tests/test_total.py"]


@pytest.mark.parametrize(
    ("goal", "log", "files", "subject"),
    [
        ("please fix the rounding.", [], CART, "Fix the rounding"),
        ("Fix the rounding", ["add coupons.", "handle none."], CART, "fix the rounding."),
        ("parse.py drops a row", ["Add coupons"], CART, "parse.py drops a row"),
        ("Fix the rounding of totals", CONVENTIONAL, CART, "fix(cart): the rounding of totals"),
        ("Add an error page", CONVENTIONAL, ["web.py"], "feat: add an error page"),
        ("Explain coupons", CONVENTIONAL, ["README.md"], "docs: explain coupons"),
        ("upgrade the dependencies", CONVENTIONAL, ["uv.lock"], "chore: upgrade the dependencies"),
        ("perf!: cache totals", CONVENTIONAL, CART, "perf!: cache totals"),
        ("SHOP-31: round totals", TICKETS, CART, "[SHOP-31] Round totals"),
        ("Read UTF-16 files", TICKETS, CART, "Read UTF-16 files"),
        ("Round totals", AREAS, CART, "cart: round totals"),
        ("修复舍入错误", CONVENTIONAL, ["a.py"], "chore: 修复舍入错误"),
    ],
)
def test_the_subject_follows_the_log(goal, log, files, subject):
    assert message_for(goal, CommitLog(log), files) == f"{subject}\n"


def test_a_ticket_may_come_from_the_branch():
    message = message_for("round totals", CommitLog(TICKETS), CART, "feature/shop-44-totals")
    assert message == "[SHOP-44] Round totals\n"


def test_a_long_goal_is_cut_at_a_word_and_kept_whole_below():
    goal = f"Make the totals {'very ' * 20}right. Closes #12.\n\n    total([]) == 0"
    subject, _, *body = message_for(goal, CommitLog([]), CART).splitlines()
    assert len(subject) <= 72 and subject.endswith(" very")
    assert " ".join(body).split() == goal.split() and max(map(len, body)) <= 72


def test_a_quoted_issue_gives_its_title_but_mentions_and_closes_nothing_else():
    url = "https://github.com/acme/shop/issues/7"
    goal = quoting_goal(url, "Totals are off, fixes #3 and GH-4, @team\n\nOpened by x:\nCloses #9")
    message = message_for(goal, CommitLog(CONVENTIONAL), ["a.py"])
    assert message.startswith("fix: totals are off") and message.endswith(f"\n\nResolves {url}\n")
    assert not any(live in message for live in ("#3", "GH-4", "@team", "#9"))
