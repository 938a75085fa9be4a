# Worktrees check out these directories and the files at the root. The main checkout keeps everything.
sparse: [apps/api, packages/greeting]
