# Each worktree gets its own Compose project, ports, containers and volumes.
# compose:
#   shared: [mailpit]   # use the main checkout's container for these services
#   start: true         # start the stack at `up`, and wait until it is healthy
