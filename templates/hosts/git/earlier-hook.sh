#!/bin/sh
# The hook that was here is now post-checkout-before-wt-env. Through this link it still sees its own name.
earlier=$(dirname "$0")/before-wt-env/post-checkout
if [ -x "$earlier" ]; then exec "$earlier" "$@"; fi
