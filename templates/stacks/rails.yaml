# Rails takes PORT from the real environment: wt-env run -- bin/rails server
# To bring the worktree's clones up to the branch's migrations:
# setup: [bin/rails db:prepare]
