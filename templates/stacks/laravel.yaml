# The worktree's .env gets its own SERVER_PORT, or APP_PORT with Sail, and
# APP_URL follows it. To migrate the clone and link public/storage:
# setup: [php artisan migrate, php artisan storage:link]
