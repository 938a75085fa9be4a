const php = (code) => `<?php\n${code}\n`;
const provider = (name) => `Illuminate\\${name}\\${name}ServiceProvider::class`;

/** A small Laravel app. Its page queues a job, which writes down the checkout that ran it. */
export const LARAVEL_APP = {
  '.gitignore': '/vendor\n.env\n.phpunit.result.cache\n',
  ...Object.fromEntries(
    ['bootstrap/cache', 'storage/logs', 'storage/framework', 'public'].map((folder) => [
      `${folder}/.gitignore`,
      '*\n!.gitignore\n',
    ]),
  ),
  artisan: php(`$app = require __DIR__.'/bootstrap/app.php';
    exit($app->make(Illuminate\\Contracts\\Console\\Kernel::class)->handle(
      new Symfony\\Component\\Console\\Input\\ArgvInput, new Symfony\\Component\\Console\\Output\\ConsoleOutput));`),
  'server.php': php(`$app = require __DIR__.'/bootstrap/app.php';
    $app->make(Illuminate\\Contracts\\Http\\Kernel::class)->bootstrap();
    if ($_SERVER['REQUEST_URI'] === '/') app('queue')->push(new App\\Note);
    echo basename(__DIR__), ' ', config('app.url');`),
  'bootstrap/app.php': php(`require_once __DIR__.'/../vendor/autoload.php';
    $app = new Illuminate\\Foundation\\Application(dirname(__DIR__));
    $app->singleton(Illuminate\\Contracts\\Http\\Kernel::class, Illuminate\\Foundation\\Http\\Kernel::class);
    $app->singleton(Illuminate\\Contracts\\Console\\Kernel::class, Illuminate\\Foundation\\Console\\Kernel::class);
    $app->singleton(Illuminate\\Contracts\\Debug\\ExceptionHandler::class, Illuminate\\Foundation\\Exceptions\\Handler::class);
    return $app;`),
  'config/app.php': php(`return ['env' => env('APP_ENV'), 'url' => env('APP_URL'), 'providers' => [
    ${['Bus', 'Cache', 'Database', 'Filesystem', 'Queue', 'Redis', 'View'].map(provider).join(', ')},
    Illuminate\\Foundation\\Providers\\ConsoleSupportServiceProvider::class]];`),
  'config/database.php': php(`return ['default' => 'pgsql', 'migrations' => 'migrations',
    'connections' => ['pgsql' => ['driver' => 'pgsql', 'host' => env('DB_HOST'), 'port' => env('DB_PORT'), 'schema' => 'public',
      'database' => env('DB_DATABASE'), 'username' => env('DB_USERNAME'), 'password' => env('DB_PASSWORD')]],
    'redis' => ['client' => 'phpredis', 'default' => ['host' => env('REDIS_HOST'), 'port' => env('REDIS_PORT'),
      'password' => env('REDIS_PASSWORD'), 'database' => 0]]];`),
  'config/cache.php': php("return ['default' => 'redis', 'stores' => ['redis' => ['driver' => 'redis']]];"),
  'config/queue.php': php(`return ['default' => 'redis', 'failed' => ['driver' => null],
    'connections' => ['redis' => ['driver' => 'redis', 'queue' => 'default', 'block_for' => 1]]];`),
  'config/view.php': php("return ['paths' => [], 'compiled' => storage_path('framework')];"),
  'database/migrations/2020_01_01_000000_notes.php':
    php(`return new class extends Illuminate\\Database\\Migrations\\Migration {
    function up() { app('db')->statement('create table notes (text text)'); } };`),
  'app/Note.php': php(`namespace App;
    class Note { function handle() { app('db')->table('notes')->insert(['text' => 'by '.basename(dirname(__DIR__))]); } }`),
  'tests/NoteTest.php': php(`class NoteTest extends Illuminate\\Foundation\\Testing\\TestCase {
    use Illuminate\\Foundation\\Testing\\RefreshDatabase;
    function createApplication() {
      $app = require __DIR__.'/../bootstrap/app.php';
      $app->make(Illuminate\\Contracts\\Console\\Kernel::class)->bootstrap();
      return $app;
    }
    function testStartsEmpty() { $this->assertDatabaseCount('notes', 0); } }`),
};
