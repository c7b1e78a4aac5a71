"""A run's secrets, which its commands get and its journal never does."""

from runs.lifecycle import State
from runs.options import RunOptions
from runs.redaction import redactor_for, secret_files_of
from runs.runner.journal import JournalWriter
from runs.runner.project import RunProject
from runs.runtime import Runtime, Unredacted
from runs.servers import secrets_of
from xyglue_core.brief.model import Brief
from xyglue_core.trust.variables import secrets_in

SECRET_NOTE = (
    "A step or check holds a secret, which is never stored. Only the process that started this "
    "run can run it; elsewhere it fails rather than run altered."
)


class RunSecrets:
    def __init__(
        self, journal: JournalWriter, project: RunProject, options: RunOptions, runtime: Runtime
    ) -> None:
        self._journal, self._run = journal, journal.run
        self._project, self._options, self._runtime = project, options, runtime

    @property
    def kept(self) -> Unredacted | None:
        """The run's input as this process was given it, if that held a secret."""
        return self._runtime.unredacted.get(self._run.pk)

    def learn(self) -> None:
        """Redact the environment's secrets, and those of the project once it is captured."""
        captured = self._run.is_proof or (self._run.folder and self._run.state != State.CREATED)
        found = secret_files_of(self._project.origin) if captured else ()
        secrets = [*secrets_of(self._run, self._options, self._runtime)]
        secrets += secrets_in(self._project.original.passthrough) if captured else ()
        self._journal.redactor = redactor_for(
            self._run.folder, self._runtime.config, found, secrets
        )

    def restored(self, stored: Brief) -> Brief:
        """The stored Brief, with what executes as it was given, if this process was given it."""
        kept = self.kept
        if kept is None or kept.brief is None or kept.brief.revision != stored.revision:
            return stored
        checks = [
            check.model_copy(update={"run": given.run, "files": given.files})
            for check, given in zip(stored.checks, kept.brief.checks, strict=True)
        ]
        paths = []
        for path, given_path in zip(stored.paths, kept.brief.paths, strict=True):
            steps = [
                step.model_copy(
                    update={
                        "params": given.params,
                        "fallback": given.fallback,
                        "files": given.files,
                    }
                )
                for step, given in zip(path.steps, given_path.steps, strict=True)
            ]
            paths.append(path.model_copy(update={"steps": steps}))
        return stored.model_copy(update={"checks": checks, "paths": paths})

    def storable(self, brief: Brief) -> Brief:
        """The Brief without its secrets. This process keeps them, for as long as the run lives."""
        content = brief.model_dump(mode="json")
        redacted = self._journal.redactor.value(content)
        if redacted == content:
            return brief
        given = self.kept
        goal = given.goal if given else self._run.goal
        checks = given.checks if given else self._run.options["checks"]
        self._runtime.unredacted[self._run.pk] = Unredacted(goal, checks, brief)
        executes = ("paths", "checks")
        if (
            any(redacted[key] != content[key] for key in executes)
            and SECRET_NOTE not in brief.notes
        ):
            redacted["notes"].append(SECRET_NOTE)
        return Brief.model_validate(redacted)
