# wt-env: gives each command the values of the worktree that it runs in.
if [ -f @SCRIPT@ ]; then
  __wt_env_ask() { @NODE@ @CLI@ hook run claude env "$@" 2>/dev/null; }
  . @SCRIPT@
fi
