# `php artisan serve` takes SERVER_PORT from the worktree's .env, and APP_URL
# follows it. To migrate the clone and link public/storage:
# setup: [php artisan migrate, php artisan storage:link]
