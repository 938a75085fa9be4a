#!/bin/sh
# Written by `wt-env hook install`, for hosts that start hooks without the PATH of your shell.
node=@NODE@
cli=@CLI@
PATH=@PATH@
export PATH

[ -x "$node" ] || node=node
[ -f "$cli" ] && exec "$node" "$cli" "$@"
for moved in "${0%/*}/../../node_modules/.bin/wt-env" wt-env; do
  command -v "$moved" >/dev/null && exec "$moved" "$@"
done
echo "wt-env is no longer at $cli. Install it, then run: wt-env hook install" >&2
