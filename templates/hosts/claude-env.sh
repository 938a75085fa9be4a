# wt-env: drops the values of the worktree that the shell was in, and takes those of the one it is in.
eval "${WT_ENV_UNDO-}"
wt_env_root=$(pwd -P 2>/dev/null) || wt_env_root=
while [ -n "$wt_env_root" ] && [ ! -e "$wt_env_root/.git" ]; do wt_env_root=${wt_env_root%/*}; done
if [ -f "$wt_env_root/.git" ] || [ -f "$wt_env_root/.git/wt-env/id" ]; then
  eval "$(@NODE@ @CLI@ hook run claude env 2>/dev/null </dev/null)"
fi
unset wt_env_root
