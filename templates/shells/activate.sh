# In ~/.bashrc: eval "$(wt-env activate bash)". In ~/.zshrc: eval "$(wt-env activate zsh)"
__wt_env_ask() {
  if [ -x @NODE@ ] && [ -f @CLI@ ]; then
    @NODE@ @CLI@ shell-values sh "$@"
  elif command -v wt-env >/dev/null; then
    command wt-env shell-values sh "$@"
  elif [ -n "$5" ]; then
    echo "wt-env is no longer installed, so commands here use the main checkout's ports and data." >&2
  fi
}
