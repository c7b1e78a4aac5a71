"""The rule-based Scout: what kind of job this is, and what the folder holds."""

from thinking.agents import Request, Survey
from thinking.domains import GENERAL
from thinking.language.classifying import domain_of
from thinking.language.technologies import demands_in
from thinking.language.words import words_of
from thinking.recalling import recall
from thinking.rules.playbook_choice import choose_playbook, demands_of
from thinking.rules.specifics import files_named, listing, subject_of, suited_domain
from xyglue_core.project.facts import Project
from xyglue_core.project.folder import Folder
from xyglue_core.project.stacks import read_project

NOT_UNDERSTOOD = "The rules did not understand this goal, so what they say of it is only general."


class RuleScout:
    async def survey(self, request: Request) -> Survey:
        demands = demands_in(words_of(request.own_words))
        folder = Folder(request.folder)
        project = read_project(folder)
        recalled, set_aside = recall(request.memory, demands)
        known = Survey(
            voice=request.author("scout", "rules"),
            project=project,
            demands=demands,
            recalled=recalled,
        )
        choice = choose_playbook(request, folder, project, demands, recalled)
        renderer = choice.renderer

        has_code = bool(project.languages)
        domain = (
            (renderer and renderer.spec.domain) or domain_of(request.own_words, has_code) or GENERAL
        )
        own = renderer.benchmark() if renderer else None
        benchmark = own or suited_domain(domain, project, known.decided).benchmark
        # A playbook has read the goal word by word, and says for itself what it found.
        subject = "" if renderer else subject_of(request.own_words)
        files = [] if renderer else files_named(request.own_words, folder)
        summary = [
            benchmark.summary,
            f"Here it concerns {subject}." if subject else "",
            _about(project),
            f"By name, the work may touch {listing(files)}." if files else "",
        ]
        particular = {
            "summary": " ".join(filter(None, summary)),
            "tools": benchmark.tools + ([] if renderer else _commands(project)),
        }
        understood = renderer is not None or domain != GENERAL
        return known.model_copy(
            update={
                "domain": domain,
                "benchmark": benchmark.model_copy(update=particular),
                "files": files,
                "demands": demands_of(choice.match, demands),
                "playbook": choice.match,
                "notes": [*set_aside, *choice.notes, *([] if understood else [NOT_UNDERSTOOD])],
            }
        )


def _about(project: Project) -> str:
    if not project.languages:
        return ""
    managers = list(dict.fromkeys(filter(None, (s.package_manager for s in project.stacks))))
    members = sum(len(stack.members) for stack in project.stacks)
    workspace = (
        f" as a workspace of {members} package{'s' if members > 1 else ''}" if members else ""
    )
    untested = "" if project.tested else " No tests were found."
    return f"The folder holds {project.describe()}{workspace}, using {listing(managers)}.{untested}"


def _commands(project: Project) -> list[str]:
    tests = [f"{stack.test_command} (its tests)" for stack in project.tested]
    return tests + [f"{command} (its lint)" for command in project.lint_commands]
