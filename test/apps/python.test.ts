import { describe, expect, test } from 'vitest';
import { planned, scripts } from './planned.ts';

const FASTAPI = 'from fastapi import FastAPI\n\napp = FastAPI(\n  title="Shop",\n)\n';
const FLASK = 'from flask import Flask\n\napp = Flask(__name__)\n';
const MAIN = 'if __name__ == "__main__":\n    ';

const startOf = (files, config?) => {
  const { start, apps } = planned(files, config);
  return [start.join('; ').replaceAll('wt-env run -- ', ''), ...apps];
};

test.each([
  [{ 'main.py': FASTAPI }, 'python3 -m uvicorn main:app --reload', 'fastapi 8000 url'],
  [
    { 'api/app/main.py': FASTAPI, 'api/pyproject.toml': '"fastapi[standard]>=0.115",', 'uv.lock': '' },
    'cd api && uv run fastapi dev',
    'api 8000 url',
  ],
  [
    { 'src/shop/main.py': FASTAPI, 'src/shop/__init__.py': '', 'poetry.lock': '' },
    'poetry run uvicorn shop.main:app --reload --app-dir src',
    'fastapi 8000 url',
  ],
  [
    { 'main.py': `${FASTAPI}PORT = 8100\n${MAIN}uvicorn.run(\n"main:app", port=PORT)\n` },
    'python3 main.py',
    'fastapi 8100 url',
  ],
  [
    { 'main.py': `${FASTAPI}${MAIN}uvicorn.run(app, port=settings.port)\n` },
    'python3 -m uvicorn main:app --reload',
    'fastapi 8000 url',
  ],
  [
    { 'app.py': `${FLASK}${MAIN}app.run(port=int(os.getenv("PORT", 5001)))\n` },
    'python3 app.py',
    'flask 5001 url',
  ],
  [{ 'app.py': FLASK, '.env': 'FLASK_RUN_PORT=5050\n' }, 'python3 -m flask run', 'flask 5050 url'],
  [
    { 'shop/__init__.py': 'def create_app():\n    pass\n', 'requirements.txt': 'Flask==3\r\n' },
    'python3 -m flask --app shop run',
    'flask 5000 url',
  ],
  [{ 'manage.py': '', 'Pipfile.lock': '' }, 'pipenv run python manage.py runserver', 'django 8000 url'],
])('a Python app is found, with its command: %#', (files, ...expected) => {
  expect(startOf(files)).toEqual(expected);
});

test('a file that makes no app, a test and a sample are no apps', () => {
  const files = { 'main.py': '# app = FastAPI()\n', 'tests/app.py': FLASK, 'docs/one/main.py': FASTAPI };
  expect(planned(files).apps).toEqual([]);
});

describe('a task', () => {
  const project = {
    'backend/main.py': FASTAPI,
    'frontend/package.json': scripts('vite'),
    'frontend/.env': 'VITE_API=http://localhost:8001\n',
  };
  const MAKEFILE = `PORT ?= 8001 # the API's
VENV := .venv
.PHONY: dev api web

define HELP
dev: this is only text
endef

dev: install
\t@$(MAKE) -j2 api web
install:
\tuv sync
api:
\tcd backend && \\
\t  $(VENV)/bin/uvicorn main:app --port $(PORT)
web: ; npm --prefix frontend run dev
`;
  const JUSTFILE = `set dotenv-load
port := "8001"

# Starts both
[parallel]
dev: (api "x") web

[working-directory: 'backend']
@api mode host="0.0.0.0":
    uv run --with httpx fastapi dev --host {{host}} --port {{ port }}

web:
    #!/usr/bin/env bash
    cd frontend
    npm run dev
`;
  const asWindowsSaves = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

  test.each([
    [{ Makefile: MAKEFILE }, 'make dev'],
    [{ GNUmakefile: asWindowsSaves(MAKEFILE) }, 'make dev'],
    [{ justfile: JUSTFILE }, 'just dev'],
    [
      {
        Makefile: '-include .env absent.mk $(wildcard mk/*.mk)\n',
        'mk/a.mk': `include Makefile\n${MAKEFILE}`,
      },
      'make dev',
    ],
    [
      { justfile: "import? 'tasks/a.just'\n", 'tasks/a.just': "import 'b.just'\n", 'tasks/b.just': JUSTFILE },
      'just dev',
    ],
    [{ Justfile: asWindowsSaves(JUSTFILE) }, 'just dev'],
    [{ Makefile: MAKEFILE, 'package.json': scripts('make -C . dev') }, 'npm run dev'],
    [
      {
        Makefile:
          'dev:\n\tpip install -e .\nrun:\n\tpython -m uvicorn backend.main:app --port=8001 & cd frontend && npm run dev\n',
      },
      'make run',
    ],
  ])('is followed to its servers: %#', (files, command) => {
    const { start, served, value } = planned({ ...project, ...files });
    expect(start).toEqual([`wt-env run -- ${command}`]);
    expect(served).toEqual(['8001', '5173']);
    expect(value('frontend', 'VITE_API')).toBe('http://localhost:<8001>');
  });

  test.each([
    [
      { 'manage.py': '', Makefile: 'serve:\n\t./manage.py runserver --noreload 0.0.0.0:8010\n' },
      'make serve',
      'serve 8010 url',
    ],
    [
      { 'api/app.py': `${FLASK}app.run(port=5001)\n`, 'api/Makefile': 'run:\n\tpython3 app.py\n' },
      'cd api && make run',
      'api 5001 url',
    ],
    [{ justfile: 'alias dev := go\ngo:\n  gunicorn -b :8020 shop.wsgi\n' }, 'just dev', 'go 8020 url'],
    [{ Makefile: 'run:\n\tgo run .\n', '.env': 'PORT=8080\n' }, 'make run', 'run 8080 url'],
    [
      { 'config.ru': '', 'bin/rails': '', Makefile: 'dev:\n\tbundle exec rails s -p 3001\n' },
      'make dev',
      'rails 3001 url',
    ],
    [{ artisan: '', Makefile: 'serve:\n\tphp artisan serve\n' }, 'make serve', 'laravel 8000 url'],
    [
      { artisan: '', Makefile: 'serve:\n\tphp artisan serve --port=8001\n' },
      'php artisan serve',
      'laravel 8000 url',
    ],
    [{ Makefile: 'run:\n\tcargo run\n' }, 'make run'],
    [
      { 'manage.py': '', Makefile: 'up:\n\tdocker compose up\n' },
      'python3 manage.py runserver',
      'django 8000 url',
    ],
    [{ 'package.json': scripts('vite'), Makefile: 'dev:\n\tnpm run dev\n' }, 'npm run dev', 'vite 5173 url'],
    [
      {
        Makefile:
          'A = $(A) $(B)\nB = $(A)$(A)\ndev: run\n\t$(MAKE) dev run $(B)\nrun: dev\n\t$(MAKE) run; $(MAKE) dev\n',
      },
      '',
    ],
  ])('is the start command only where it starts the most: %#', (files, ...expected) => {
    expect(startOf(files)).toEqual(expected);
  });

  test('gives way, without the redirect, to a command that takes the port', () => {
    const files = { 'main.py': FASTAPI, Makefile: 'dev:\n\tuvicorn main:app --port 8000\n' };
    expect(startOf(files, { redirect: false })).toEqual([
      'python3 -m uvicorn main:app --reload',
      'fastapi 8000 url',
    ]);
  });
});
