# wt-env puts this folder first on a worktree's PYTHONPATH, so every Python runs this file, of any version.
import os
import sys


def _start():
    try:
        if sys.version_info >= (3, 8):
            import _wt_env

            _wt_env.start()
    finally:
        # The program gets the sys.path and the sitecustomize that it would have without wt-env.
        folder = os.path.dirname(os.path.abspath(__file__))
        sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]
        ours = sys.modules.pop(__name__)
        try:
            import sitecustomize  # noqa: F401
        except ImportError as error:
            if "sitecustomize" not in str(error):
                raise
        finally:
            sys.modules.setdefault("sitecustomize", ours)


_start()
