"""Valid answers for the three agents, about a module whose `total` ignores discounts."""

GOAL = "Make total apply the discount"
SHOP = "def total(prices, discount):\n    return sum(prices)\n"
CHECK_FILE = "from shop import total\n\nassert total([10, 30], 0.25) == 30\n"
HELD_OUT_FILE = "from shop import total\n\nassert total([7001, 999], 0.5) == 4000\n"


def survey(**changes):
    return {
        "findings": ["shop.py: total(prices, discount) never reads discount"],
        "cause": "The discount is dropped in shop.py",
        "files": ["shop.py"],
        "commands": [],
        "only_way": "",
        "why_no_other": "",
        "domain": "Billing",
        "summary": "A small arithmetic bug, usually mended in place.",
        "tools": ["pytest"],
        "sequence": ["Reproduce", "Mend"],
        "assumptions": ["Money is a float"],
        "ideas": ["Ledgers keep adjustments as entries"],
        "playbook_fits": False,
    } | changes


def check(**changes):
    return {
        "name": "the discount applies",
        "files": [{"path": "discount.py", "content": CHECK_FILE}],
        "run": 'PYTHONPATH=. python3 "$XYGLUE_CHECKS/discount.py"',
        "fails_with": "AssertionError",
        "physics": "total keeps its signature",
        "held_out": False,
        "required": True,
        "network": False,
    } | changes


def held_out(**changes):
    files = [{"path": "discount.py", "content": HELD_OUT_FILE}]
    return check(name="any discount applies", files=files, held_out=True) | changes


def analysis(**changes):
    def constraint(name, kind, *alternatives):
        return {"name": name, "kind": kind, "reason": "So it is.", "alternatives": [*alternatives]}

    return {
        "kind": "bug",
        "constraints": [
            constraint("total keeps its signature", "physics"),
            constraint("Money is a float", "habit", "Decimal"),
            constraint("One formula", "habit", "A list of adjustments"),
        ],
        "not_demanded": [],
        "checks": [check(), held_out()],
        "why_no_check": "",
        "tried": [],
        "question": "",
        "protect": [],
        "outdated_tests": [],
    } | changes


def step(tool="agent", id="work", needs=(), **params):
    pairs = [{"parameter": name, "value": value} for name, value in params.items()]
    return {
        "id": id,
        "label": "Do it",
        "tool": tool,
        "params": pairs,
        "needs": list(needs),
        "network": False,
    }


def design(**steps):
    """Give A, B or C a list of steps to replace that path's."""

    def path(id, instruction, *habits):
        return {
            "id": id,
            "label": instruction,
            "breaks": [{"habit": habit, "instead": "Something else"} for habit in habits],
            "summary": instruction,
            "steps": steps.get(id, [step(instruction=instruction)]),
            "risk": "low",
            "confidence": 0.8,
        }

    return {
        "paths": [
            path("A", "Sum a ledger of exact adjustments", "money is a float", "One formula"),
            path("B", "Convert prices to Decimal and round once", "Money is a float"),
            path("C", "Multiply the sum by one minus the discount"),
        ],
        "why_fewer": "",
        "recommended_path": "C",
        "recommendation": "It is one line.",
    }


def form_asked_for(request):
    """The name of the form that a thinker is to fill in. None for a step's agent."""
    forms = ("SurveyForm", "AnalysisForm", "DesignForm")
    return next((form for form in forms if f'"title":"{form}"' in request.system), None)
