# Next.js takes PORT from the real environment, never from an env file.
# Start it with: wt-env run -- npm run dev
# Cookies ignore ports. A host name per worktree keeps their sessions apart:
# env:
#   NEXT_PUBLIC_APP_URL: http://${WT_HOST}:${PORT}
