# The port, the database and the install are detected. Only the migration needs saying:
# it runs against the worktree's clone, so a branch's new tables stay in that branch.
setup: [npm run migrate]
