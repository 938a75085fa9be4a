# After the rest of this hook, provisions a worktree that git has just made. It never fails the checkout.
case ${WT_ENV_CREATING:+nested}${1:-none} in *[!0]*) ;; *)
  wt_env_status=0
  WT_ENV_CREATING=1 @SELF@ "$@" || wt_env_status=$?
  @GUARD@@WT_ENV@ hook run git "$@" </dev/null || true
  exit $wt_env_status ;;
esac
