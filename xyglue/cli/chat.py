"""The assistant in a terminal."""

import sys
import threading
import time
from contextlib import suppress
from typing import Protocol

import click
from django.db import connection

from runs.worker import has_a_shared_queue, stop_worker
from xyglue.cli.terminal import has_a_person, say
from xyglue.user import local_user
from xyglue_apps.automation import background
from xyglue_apps.automation.assistant.channel import Channel
from xyglue_apps.automation.assistant.messages import MessageList, MessageObject
from xyglue_apps.automation.assistant.remote import RemoteChannel
from xyglue_core.errors import InputError, SetupError, XyglueError
from xyglue_site.startup import open_database
from xyglue_site.tokens import api_token

_POLL_SECONDS = 0.5
_WAIT_SECONDS = 0.1
_SHOWN_AT_FIRST = 6
_PROMPT = "> "


class Reachable(Protocol):
    def hear(self, text: str, *, by: str, seen: int) -> MessageObject | None: ...
    def read(self, after: int | None = None) -> MessageList: ...


class Chat:
    def __init__(self, channel: Reachable, carries_runs: bool) -> None:
        self._channel, self._carries_runs = channel, carries_runs
        self._after = self._seen = 0
        self._own: set[int] = set()
        self._own_runs: set[str] = set()
        # For each run, the commands of the buttons that this terminal showed last.
        self._buttons: dict[str, dict[str, str]] = {}
        self._screen = threading.RLock()
        self._at_the_prompt = False

    def run(self) -> None:
        """With no person, as in a pipe, each line waits for all that the one before it started."""
        past = self._channel.read()
        self._after = past.after
        if not has_a_person():
            for line in sys.stdin:
                self._send(line, and_runs=True)
            return
        for message in past.items:
            if message.buttons or message in past.items[-_SHOWN_AT_FIRST:]:
                self._show(message)
        say("/help lists the commands. Ctrl-D leaves.", dim=True)
        self._converse()
        if self._carries_runs and (runs := self._own_runs & set(self._poll().working)):
            say(f"Waiting for run {min(runs)[:8]}. Ctrl-C leaves it resumable.", dim=True)
            self._wait(and_runs=True)

    def _converse(self) -> None:
        with suppress(ImportError):
            import readline  # noqa: F401  (gives `input` its editing keys)
        leaving = threading.Event()
        watcher = threading.Thread(target=self._watch, args=[leaving], daemon=True)
        watcher.start()
        try:
            while (line := self._typed()) is not None:
                try:
                    self._send(line, and_runs=False)
                except SetupError as error:
                    say(str(error), fg="red")
        finally:
            leaving.set()
            watcher.join()

    def _typed(self) -> str | None:
        self._at_the_prompt = True
        try:
            line = input(_PROMPT)
        except EOFError:
            say()
            return None
        finally:
            self._at_the_prompt = False
        return None if line.strip().lower() in ("/quit", "/exit") else line

    def _watch(self, leaving: threading.Event) -> None:
        while not leaving.wait(_POLL_SECONDS):
            # A server that is restarting will be back. The next message says so if it is not.
            with suppress(XyglueError):
                self._poll()
        connection.close()

    def _send(self, line: str, and_runs: bool) -> None:
        if not (text := line.strip("\ufeff").strip()):
            return
        try:
            with self._screen:
                text = self._command_of_button(text) or text
                if message := self._channel.hear(text, by=local_user(), seen=self._seen):
                    self._own.add(message.id)
        except InputError as error:
            say(str(error), fg="red")
        else:
            self._wait(and_runs)

    def _command_of_button(self, text: str) -> str | None:
        """A button is pressed by typing its label. A script cannot have meant another's run."""
        label = text.lower().replace("-", " ")
        runs = self._buttons.keys() if has_a_person() else self._own_runs
        commands = [self._buttons[run][label] for run in runs if label in self._buttons[run]]
        if len(commands) > 1:
            raise InputError("Several runs have that button. Type one of:\n" + "\n".join(commands))
        return commands[0] if commands else None

    def _wait(self, and_runs: bool) -> None:
        while True:
            news = self._poll()
            is_busy = self._own & set(news.unanswered)
            if not (news.items or is_busy or (and_runs and self._own_runs & set(news.working))):
                return
            time.sleep(_WAIT_SECONDS)

    def _poll(self) -> MessageList:
        with self._screen:
            news = self._channel.read(self._after)
            self._after = news.after
            others = [message for message in news.items if message.id not in self._own]
            redraws = bool(others) and self._at_the_prompt
            if redraws:
                print("\r\x1b[K", end="")
            for message in others:
                self._show(message)
            if redraws:
                readline = sys.modules.get("readline")
                begun = readline.get_line_buffer() if readline else ""
                print(_PROMPT + ("" if begun.endswith("\n") else begun), end="", flush=True)
            return news

    def _show(self, message: MessageObject) -> None:
        self._seen = message.id
        if message.run:
            self._buttons[message.run] = {b.label.lower(): b.command for b in message.buttons}
            if message.reply_to in self._own:
                self._own_runs.add(message.run)
        if message.kind == "person":
            say(f"{message.by}, through {message.channel}: {message.text}", dim=True)
            return
        if message.details:
            say(f"{message.details}\n", dim=True)
        say(message.text, fg=None if message.kind == "model" else "cyan")
        if message.buttons:
            say(f"Type: {' | '.join(button.label for button in message.buttons)}", bold=True)
        say()


@click.command()
@click.option("--server", metavar="URL", help="Attach to this running server.")
def chat(server: str | None) -> None:
    """Talk to the assistant, which starts runs and schedules and brings you their Briefs."""

    if server is not None:
        Chat(RemoteChannel(server, api_token()), carries_runs=False).run()
        return

    open_database()
    try:
        Chat(Channel("terminal"), carries_runs=not has_a_shared_queue()).run()
    finally:
        background.stop()
        stop_worker()
