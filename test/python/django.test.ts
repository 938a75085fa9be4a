import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { lacksPostgres, startPostgres } from '../support/servers/postgres.ts';
import { lacksRedis, startRedis } from '../support/servers/redis.ts';
import { fixedPorts, textAt } from '../support/web.ts';
import { lacksPython, pythonRepo, startNew, underRun } from './support.ts';

const lacksDjango = lacksPython(
  'django psycopg2 pytest_django celery redis uvicorn',
  'python3-django python3-psycopg2 python3-pytest-django python3-celery python3-redis python3-uvicorn',
);

const ENTRY = `import os\nos.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings.dev")\n`;

const APP = {
  'manage.py': `${ENTRY}from django.core.management import execute_from_command_line\nexecute_from_command_line()\n`,
  'shop/__init__.py': '',
  'shop/settings/__init__.py': '',
  'shop/asgi.py': `${ENTRY}from django.core.asgi import get_asgi_application\napplication = get_asgi_application()\n`,
  'shop/models.py':
    'from django.db import models\n\nclass Note(models.Model):\n    text = models.TextField()\n',
  'shop/urls.py': `from django.db import connections
from django.http import HttpResponse
from django.urls import path

def name_of(alias):
    cursor = connections[alias].cursor()
    cursor.execute("select current_database()")
    return cursor.fetchone()[0]

def notes():
    from .models import Note
    return " ".join([name_of("default"), name_of("stats"), *Note.objects.values_list("text", flat=True)])

urlpatterns = [path("", lambda request: HttpResponse(notes()))]
`,
  'shop/tests.py': `from django.test import TestCase
from .urls import name_of

class Notes(TestCase):
    def test_name(self):
        print("tested in", name_of("default"))
`,
};

describe.skipIf(lacksDjango || lacksPostgres() || lacksRedis())('Django, unedited', () => {
  let server: Awaited<ReturnType<typeof startPostgres>>;
  const SOURCES = ['shop', 'stats', 'shop_ci', 'other'];
  beforeAll(async () => {
    server = await startPostgres();
    for (const name of SOURCES)
      await server.createDatabase(
        name,
        `create table shop_note (id serial, text text); insert into shop_note (text) values ('of-${name}')`,
      );
  });
  afterAll(() => server.stop());

  const contents = async () => ({
    names: await server.databases(),
    rows: await Promise.all(SOURCES.map((name) => server.query(name, 'select * from shop_note'))),
  });

  function base(name = '"shop"') {
    const { host, port, user, password } = server.address('');
    return `import os
SECRET_KEY = "x"
ALLOWED_HOSTS = ["*"]
ROOT_URLCONF = "shop.urls"
INSTALLED_APPS = ["shop"]
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
SERVER = {"ENGINE": "django.db.backends.postgresql", "HOST": "${host}", "PORT": ${port}, "USER": "${user}", "PASSWORD": "${password}"}
DATABASES = {"default": {**SERVER, "NAME": ${name}, "TEST": {"NAME": "shop_ci"}}}
`;
  }

  test("two worktrees serve, test, work and flush, and the main checkout's data stays", async () => {
    const [port] = await fixedPorts(1);
    const redis = await startRedis();
    const repo = pythonRepo({
      ...APP,
      'requirements.txt': 'django\ncelery[redis]\n',
      Makefile: `dev:\n\tpython3 manage.py runserver ${port}\ntest:\n\tPYTHONPATH=. python3 -m pytest -s --ds=shop.settings.dev shop/tests.py\n`,
      'shop/settings/base.py': base(),
      'shop/settings/dev.py': `from .base import *\nDATABASES["stats"] = dict(SERVER, NAME="stats")\nCELERY_BROKER_URL = "${redis.url(0)}"\n`,
      'shop/settings/second.py': 'from .dev import *\nDATABASES["default"]["NAME"] = "other"\n',
      'shop/worker.py': `${ENTRY}from celery import Celery
app = Celery("shop")
app.config_from_object("django.conf:settings", namespace="CELERY")

@app.task
def note():
    from .models import Note
    Note.objects.create(text="worked")
`,
    });
    try {
      const main = repo.start('make', ['dev']);
      const before = await contents();
      const [auth, billing] = [await startNew(repo, 'auth'), await startNew(repo, 'billing')];
      for (const { worktree, started, start, shared } of [auth, billing]) {
        expect([start, shared]).toEqual([['wt-env run -- make dev'], []]);
        const own = `${worktree.name}_\\w+`;
        expect(await textAt(worktree.urls[0], started[0])).toMatch(
          new RegExp(`^shop_${own} stats_${own} of-shop$`),
        );
      }

      const { tree, worktree } = auth;
      const clone = worktree.databases.DJANGO_DATABASE;
      expect(await underRun(tree, 'python3 manage.py test --keepdb')).toContain(`tested in test_${clone}`);
      expect(await underRun(tree, 'make test')).toContain(`tested in test_${clone}`);
      const show = 'shell -c "from shop.urls import notes; print(notes())"';
      expect(await underRun(tree, `python3 manage.py ${show} --settings shop.settings.second`)).toMatch(
        /^other_auth_.* of-other$/,
      );

      await underRun(
        tree,
        'python3 manage.py flush --noinput && python3 -m celery -A shop.worker call shop.worker.note',
      );
      const worker = tree.start(
        'wt-env',
        'run -- python3 -m celery -A shop.worker worker -P solo --without-mingle'.split(' '),
      );
      await expect
        .poll(() => textAt(worktree.urls[0], worker), { timeout: 120_000 })
        .toMatch(/stats_\w+ worked$/);
      expect(await textAt(billing.worktree.urls[0])).toMatch(/ of-shop$/);
      expect(await textAt(`http://127.0.0.1:${port}`, main)).toBe('shop stats of-shop');

      for (const name of ['auth', 'billing']) await repo.ok(['rm', name]);
      await expect.poll(contents, { timeout: 120_000 }).toEqual(before);
      expect(await redis.send(0, 'DBSIZE')).toBe(0);
    } finally {
      await redis.stop();
    }
  }, 400_000);

  test("a default gives way to the app's env file, and unusual settings need no server", async () => {
    const [dead] = await fixedPorts(1);
    const unused = `"postgresql://127.0.0.1:${dead}/unused"`;
    const repo = pythonRepo(
      {
        'api/app/config.py': `URL = os.getenv("DATABASE_URL", ${unused})\n`,
        'tests/settings.py': `DATABASES = {"default": dj_database_url.parse(${unused})}\n`,
        'tests/other_settings.py': base('"not_made_yet"'),
      },
      { 'api/.env': `DATABASE_URL=${server.url('shop')}\n` },
    );
    const { worktree } = await repo.json(['new', 'auth']);
    expect(
      Object.values(worktree.databases)
        .map((name) => String(name).split('_auth')[0])
        .sort(),
    ).toEqual(['not_made_yet', 'shop']);
    await repo.ok(['rm', 'auth']);
  });

  test('a name that the shell exports is cloned for an ASGI server, and one that is computed is refused', async () => {
    const options = { env: { POSTGRES_DB: 'shop' } };
    const repo = pythonRepo({
      ...APP,
      'shop/settings/dev.py': `${base('os.environ["POSTGRES_DB"]')}DATABASES["stats"] = {**SERVER, "NAME": "STATS".lower()}\n`,
    });
    const { shared } = await repo.json(['new', 'auth'], options);
    expect(shared).toMatchObject([{ kind: 'computed-database', detail: 'shop/settings/dev.py:9' }]);
    const tree = repo.at('../shop.worktrees/auth');
    const ask = [
      'run',
      '--',
      'python3',
      '-c',
      'import shop.asgi, shop.urls as u; print(u.name_of("default")); u.name_of("stats")',
    ];
    expect(await tree.wt(ask, options)).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^shop_auth_/),
      stderr: expect.stringContaining('this worktree has no copy of the database stats'),
    });

    tree.write({
      'worktree.env.yaml': { databases: { DJANGO_STATS_DATABASE: { source: server.url('stats') } } },
    });
    expect((await tree.json(['up'])).shared).toEqual([]);
    expect((await tree.ok(ask, options)).stdout).toMatch(/^shop_auth_/);

    // The same goes for one that a service file names.
    const { host, port } = server;
    const services = repo.sandbox
      .write({ services: `[own]\nhost=${host}\nport=${port}\ndbname=stats\n` })
      .file('services');
    tree.write({
      'shop/settings/dev.py': `${base('"shop"')}DATABASES["stats"] = {**SERVER, "NAME": "", "OPTIONS": {"service": "own"}}\n`,
    });
    const askStats = ask.with(-1, 'import shop.asgi, shop.urls as u; print(u.name_of("stats"))');
    expect((await tree.ok(askStats, { env: { PGSERVICEFILE: services } })).stdout).toMatch(/^stats_auth_/);
    await repo.ok(['rm', '--force', 'auth']);
  });
});
