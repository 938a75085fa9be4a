# The worktree's .env gets its own SERVER_PORT, or APP_PORT with Sail, and
# APP_URL follows it. To migrate the clone:
# setup: [php artisan migrate]
