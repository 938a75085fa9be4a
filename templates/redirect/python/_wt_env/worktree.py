"""Finds the worktree in which this process began, and its table, as src/preload/worktree.ts does for Node."""

import os
import sys
from os.path import dirname, exists, isfile, join

# The `redirect` folder of wt-env's state.
FOLDER = dirname(dirname(dirname(os.path.abspath(__file__))))

_said = set()


def say(text):
    """Tells the user once. It bypasses sys.stderr, which test runners replace and inspect."""
    if text not in _said:
        _said.add(text)
        try:
            os.write(2, os.fsencode("wt-env: %s\n" % text))
        except OSError:
            pass


def read(path):
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).strip()
    except OSError:
        return ""


def is_within(folder, path):
    return (path + "/").startswith(folder + "/")


class Worktree:
    def __init__(self, root, start, table_file):
        self.root = root
        self.directory = start[len(root) + 1 :] or "."
        self.table_file = table_file
        self.version = self.known = None

    def table(self):
        """The table as it is now, or as it last was."""
        import json

        try:
            stats = os.stat(self.table_file)
            version = (stats.st_ino, stats.st_size, stats.st_mtime_ns)
            if version != self.version:
                with open(self.table_file, "rb") as file:
                    self.known = json.load(file)
                self.version = version
        except (OSError, ValueError):
            # A process that outlives `down` must not turn to the main checkout's servers.
            pass
        return self.known if self.known and self.known["isOn"] else None

    def ask(self, use, port):
        """Has wt-env claim a port, if it should be claimed. Gives whether some program holds that port."""
        import json
        import subprocess

        command = json.loads(read(join(FOLDER, "command.json")) or "[]")
        # An upgrade may have removed the Node and the wt-env that were last used.
        if not command or not all(map(exists, command)):
            command = ["wt-env"]
        request = json.dumps({"use": use, "port": port, "directory": self.directory})
        env = dict(os.environ, XDG_STATE_HOME=dirname(dirname(FOLDER)), NODE_OPTIONS="")
        try:
            done = subprocess.run(
                [*command, "claim-port", request], cwd=self.root, env=env, input=b"", capture_output=True
            )
            if done.returncode == 0:
                return json.loads(done.stdout)["isHeld"]
            cause = done.stderr.decode(errors="replace").strip()
        except OSError as error:
            cause = error
        raise OSError(
            "wt-env could not check port %d for this worktree: %s\n"
            "Run `wt-env up` there, or set `redirect: false` in worktree.env.yaml." % (port, cause)
        )


def _around(start):
    """The worktree around a directory, and whether that directory is in a checkout at all."""
    root, is_in_checkout = start, False
    while root != dirname(root):
        git = join(root, ".git")
        is_in_checkout = is_in_checkout or exists(git)
        is_linked = isfile(git)
        if is_linked:
            git = join(root, read(git)[len("gitdir: ") :])
        for folder in (join(git, "wt-env"), ".hg/wt-env", ".svn/wt-env", ".wt-env"):
            name = read(join(root, folder, "id"))
            if name and "/" not in name:
                table_file = join(FOLDER, "tables", name + ".json")
                return (Worktree(root, start, table_file) if exists(table_file) else None), True
        # A submodule has no id either, but belongs to the worktree around it.
        if is_linked and exists(join(git, "commondir")):
            break
        root = dirname(root)
    return None, is_in_checkout


def find_worktree():
    """By the process's directory. When that is in no checkout, as a test's temporary one is, by its script's."""
    try:
        worktree, is_in_checkout = _around(os.getcwd())
    except OSError:
        return None
    script = getattr(sys, "argv", [""])[0]
    return worktree if is_in_checkout or not isfile(script) else _around(dirname(os.path.realpath(script)))[0]
