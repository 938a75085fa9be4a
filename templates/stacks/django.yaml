# Django's port and databases are the worktree's own under `wt-env run`, with no edit.
# To bring the worktree's clone up to the branch's migrations:
# setup: [python3 manage.py migrate]
