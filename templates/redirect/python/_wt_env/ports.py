"""Decides which port this process really uses when it asks for one, as src/preload/ports.ts does for Node."""

import os
import sys
import time

from .worktree import is_within, say

FIRST_UNPRIVILEGED_PORT = 1024
FIRST_SYSTEM_PORT = 32768
# Ports that a probe found free, for the child process that is then told to listen there.
PROBED_VARIABLE = "WT_ENV_PROBED"
MAX_PROBED = 50

# These run the project's code wherever they are installed, and may bind a port before they have loaded any of it.
RUNNERS = set(
    "uvicorn gunicorn hypercorn daphne granian fastapi flask django django-admin http.server celery rq pytest".split()
)


def numbers_in(text):
    return [int(word) for word in text.split(",") if word.isdigit()]


def program_name():
    spec = getattr(sys.modules.get("__main__"), "__spec__", None)
    return spec.name.replace(".__main__", "") if spec else os.path.basename(sys.argv[0])


def is_test():
    return "_pytest" in sys.modules or program_name() == "unittest" or sys.argv[1:2] == ["test"]


def is_project_code(root):
    """As opposed to a global tool that was only started in the worktree."""
    # A login's fixed port is registered with the provider.
    if "login" in sys.argv[1:3] and not is_test():
        return False
    if program_name() in RUNNERS or sys.argv[0] in ("", "-", "-c"):
        return True
    # Poetry and Pipenv keep the project's environment outside it.
    if os.environ.get("VIRTUAL_ENV") == sys.prefix or is_within(root, sys.prefix):
        return True
    # By its __dict__, since asking a lazy module for an attribute would load it.
    modules = [module for module in list(sys.modules.values()) if type(module) is type(sys)]
    files = [vars(module).get("__file__") or "/" for module in modules]
    # Alembic, for one, runs the project's files without importing them.
    frame = sys._getframe()
    while frame:
        files.append(frame.f_code.co_filename)
        frame = frame.f_back
    return any(is_within(root, os.path.abspath(file)) for file in files if not str(file).startswith("<"))


class Ports:
    def __init__(self, worktree):
        self.worktree = worktree
        # `run --shared` names them in this option.
        option = os.environ.get("NODE_OPTIONS", "").partition("--conditions=wt-env-shared:")[2]
        self.shared_once = numbers_in(option.split(" ")[0])
        # Until when a dial to each port needs no further look.
        self.passes_until = {}
        # Those on which this process listens unmoved.
        self.kept = set()
        self.is_project = False

    def table(self):
        """The table, if the redirect acts on this process."""
        self.is_project = self.is_project or is_project_code(self.worktree.root)
        return self.worktree.table() if self.is_project else None

    def app_here(self, apps):
        """The one that this process is: the nearest above its directory, and of those the one whose framework it loads."""
        here = [app for app in apps if app["directory"] == "." or is_within(app["directory"], self.worktree.directory)]
        return max(here, key=lambda app: (app["directory"].strip("."), app["program"] in sys.modules), default=None)

    def moved(self, table, port, use):
        """The worktree's port for one that the table has."""
        if port in table["shared"]:
            return None
        app = self.app_here([app for app in table["apps"] if app["original"] == port])
        if app and (use == "listen" or app["dialsItself"]):
            return app["port"]
        return table["ports"].get(str(port)) or table.get("claimed", {}).get(str(port))

    def original_of(self, table, port):
        """The main checkout's port, for one of the worktree's."""
        originals = map(int, [*table["ports"], *table.get("claimed", {})])
        return next((one for one in originals if self.moved(table, one, "listen") == port), None)

    def may_claim(self, table, port):
        left_alone = [
            *self.kept,
            *table["untouched"],
            *table["ports"].values(),
            *table.get("claimed", {}).values(),
            *(app["port"] for app in table["apps"]),
            *numbers_in(os.environ.get(PROBED_VARIABLE, "")),
        ]
        is_fixed = port < FIRST_SYSTEM_PORT or port in table["highPorts"]
        return port >= FIRST_UNPRIVILEGED_PORT and is_fixed and port not in left_alone

    def keep(self, port, is_probe):
        self.kept.add(port)
        if is_probe:
            probed = [*numbers_in(os.environ.get(PROBED_VARIABLE, "")), port]
            os.environ[PROBED_VARIABLE] = ",".join(map(str, probed[-MAX_PROBED:]))

    def announced(self, asked, moved):
        if moved and not is_test():
            say("port %d is %d in this worktree." % (asked, moved))
        return moved or asked

    def to_listen_on(self, port, is_probe=False):
        table = port and self.table()
        if not table:
            return port
        moved = self.moved(table, port, "listen")
        if is_probe:
            return moved or port
        # A test's server is private to it, and the test may assert its port.
        if not moved and self.may_claim(table, port) and not is_test():
            self.worktree.ask("listen", port)
            moved = self.moved(self.table(), port, "listen")
        return self.announced(port, moved)

    def to_dial(self, port):
        table = self.table()
        if not table or port in self.kept or port in self.shared_once:
            return port
        # An env file may have given it the worktree's port for one that is shared this time.
        if self.shared_once and self.original_of(table, port) in self.shared_once:
            return self.original_of(table, port)
        moved = self.moved(table, port, "dial")
        if not moved and self.may_claim(table, port) and self.passes_until.get(port, 0) < time.monotonic():
            is_held = self.worktree.ask("dial", port)
            # Another checkout's app may yet take a port that is free.
            self.passes_until[port] = float("inf") if is_held else time.monotonic() + 1
            moved = self.moved(self.table(), port, "dial")
        return self.announced(port, moved)

    def explain_refusal(self, port):
        table = self.table()
        original = table and self.original_of(table, port)
        if original:
            say(
                "nothing listens on {1}, this worktree's port for {0}. To use the main checkout's server, run "
                "`wt-env run --shared {0} -- COMMAND`, or put `{0}: shared` under `ports:` in "
                "worktree.env.yaml.".format(original, port)
            )
