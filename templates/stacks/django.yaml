# Django takes its port as an argument, which `wt-env run` adds to runserver.
# To bring the worktree's clone up to the branch's migrations:
# setup: [python3 manage.py migrate]
