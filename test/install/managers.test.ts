import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { installedWorkspace, NODE_MANAGERS, output } from '../support/packages.ts';
import { findProgram, lacks } from '../support/programs.ts';
import { Sandbox, tempRepo } from '../support/sandbox.ts';

const GITIGNORE = '.venv/\nvendor/\n.bundle/\n__pycache__/\nnode_modules/\n';
const YARN = NODE_MANAGERS.find(({ name }) => name === 'yarn');

/** Provisions a worktree, hands it to `check`, and sees that `down` leaves it as it was. */
async function roundTrip(repo, check, options) {
  const tree = repo.commit().addWorktree('feature');
  await tree.ok(['up'], options);
  expect(tree.git('status', '--porcelain')).toBe('');
  await check(tree);
  await tree.ok(['down']);
  expect(tree.git('status', '--porcelain', '--ignored')).toBe('');
}

async function pythonProject(pyproject, env) {
  const sandbox = new Sandbox({ PYTHONDONTWRITEBYTECODE: '1', ...env });
  const info = 'greet-1.0.dist-info';
  const wheel = sandbox.at('wheel').write({
    'greet.py': 'word = "hello"\n',
    [`${info}/METADATA`]: 'Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n',
    [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    [`${info}/RECORD`]: `greet.py,,\n${info}/METADATA,,\n${info}/WHEEL,,\n${info}/RECORD,,\n`,
  });
  const repo = sandbox.repository({
    '.gitignore': GITIGNORE,
    'pyproject.toml': pyproject,
    'shop/__init__.py': '',
  });
  await output(
    wheel,
    'python3',
    '-m',
    'zipfile',
    '-c',
    repo.file('greet-1.0-py3-none-any.whl'),
    'greet.py',
    info,
  );
  return repo;
}

const python = (checkout, code) => output(checkout.sandbox, checkout.file('.venv/bin/python'), '-c', code);
const GREET = 'import greet; print(greet.word, greet.__file__)';

describe.skipIf(lacks(findProgram('uv'), 'uv (conda-forge: uv)'))('uv', () => {
  async function syncedProject() {
    const repo = await pythonProject(
      `[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.8"\ndependencies = ["greet"]
       [tool.uv.sources]\ngreet = { path = "greet-1.0-py3-none-any.whl" }\n`,
      { UV_OFFLINE: '1', UV_PYTHON_DOWNLOADS: 'never' },
    );
    await output(repo, 'uv', 'sync');
    return repo.commit();
  }

  test("builds a private environment, without the main checkout's edit to a linked file", async () => {
    const repo = await syncedProject();
    await python(repo, `import greet; open(greet.__file__, 'a').write('word = "edited"')`);
    const check = async (tree) => {
      expect(await python(tree, GREET)).toContain(`hello ${tree.path}/.venv/`);
      expect(await output(tree, 'find', '.venv', '-type', 'f', '-links', '+1')).toBe('');
    };
    await roundTrip(repo, check, { env: { UV_PROJECT_ENVIRONMENT: repo.file('.venv') } });
  });

  test('an edited package is recoverable at down, and one that was only imported is not kept', async () => {
    const tree = await (await syncedProject()).provision('edited');
    await python(tree, `import greet, compileall; compileall.compile_file(greet.__file__)`);
    expect((await tree.json(['down'])).warnings).toEqual([]);
    await tree.ok(['up']);
    await python(tree, `import greet; open(greet.__file__, 'a').write('# my fix')`);
    const [{ subject, detail }] = (await tree.json(['down'])).warnings;
    expect(readFileSync(join(detail, subject), 'utf8')).toContain('# my fix');
  });

  test("rebuilds an environment that a host's script copied", async () => {
    const repo = await syncedProject();
    const tree = repo.addWorktree('copied');
    cpSync(repo.file('.venv'), tree.file('.venv'), { recursive: true, verbatimSymlinks: true });
    await tree.ok(['up']);
    expect(tree.read('.venv/bin/activate')).toContain(tree.file('.venv'));
  });
});

describe.skipIf(lacks(findProgram('poetry'), 'Poetry (Debian: python3-poetry)'))('Poetry', () => {
  async function installedProject() {
    const repo = await pythonProject(
      `[tool.poetry]\nname = "shop"\nversion = "1"\ndescription = ""\nauthors = []
       [tool.poetry.dependencies]\npython = ">=3.8"\ngreet = { path = "greet-1.0-py3-none-any.whl" }\n`,
      { PIP_NO_INDEX: '1', VIRTUALENV_NO_PERIODIC_UPDATE: '1' },
    );
    await repo.exec('poetry', ['install'], { env: { POETRY_VIRTUALENVS_IN_PROJECT: 'true' } });
    return repo;
  }

  test("installs the worktree's code, and not into the main checkout's active environment", async () => {
    const repo = await installedProject();
    const check = async (tree) => {
      expect(await python(tree, GREET)).toContain(`hello ${tree.path}/.venv/`);
      for (const checkout of [tree, repo]) {
        expect(await python(checkout, 'import shop; print(shop.__file__)')).toBe(
          checkout.file('shop/__init__.py'),
        );
      }
    };
    await roundTrip(repo, check, { env: { VIRTUAL_ENV: repo.file('.venv') } });
  });

  test("an environment that a host's script copied loads the worktree's code", async () => {
    const repo = await installedProject();
    const tree = repo.commit().addWorktree('copied');
    cpSync(repo.file('.venv'), tree.file('.venv'), { recursive: true, verbatimSymlinks: true });
    await tree.ok(['up']);
    for (const checkout of [tree, repo])
      expect(await python(checkout, 'import shop; print(shop.__file__)')).toBe(
        checkout.file('shop/__init__.py'),
      );
  });
});

describe.skipIf(lacks(findProgram('bundle'), 'Bundler (Debian: ruby-bundler)'))('Bundler', () => {
  test('installs the locked gems, and refuses a Gemfile that the lockfile does not cover', async () => {
    const repo = tempRepo(
      {
        '.gitignore': GITIGNORE,
        Gemfile: "gem 'greet', path: 'greet'\n",
        'greet/greet.gemspec':
          "Gem::Specification.new('greet', '1.0') { |s| s.summary = 'x'; s.author = 'x'; s.executables = ['greet'] }\n",
        'greet/bin/greet': '#!/usr/bin/env ruby\nputs __dir__\n',
      },
      {},
      { BUNDLE_PATH: 'vendor/bundle' },
    );
    await output(repo, 'bundle', 'install');
    await roundTrip(repo, async (tree) => {
      expect(await output(tree, 'bundle', 'exec', 'greet')).toBe(tree.file('greet/bin'));
    });
    const stale = repo.addWorktree('stale').commit({ Gemfile: '' });
    expect([(await stale.wt(['up'])).status, stale.git('status', '--porcelain')]).toEqual([1, '']);
  });
});

describe.skipIf(lacks(findProgram('composer'), 'Composer (Debian: composer)'))('Composer', () => {
  async function installedProject() {
    const repo = tempRepo(
      {
        '.gitignore': GITIGNORE,
        'composer.json': {
          repositories: [{ type: 'path', url: 'greet' }, { 'packagist.org': false }],
          require: { 'shop/greet': '1.0.0' },
        },
        'greet/composer.json': { name: 'shop/greet', version: '1.0.0', autoload: { files: ['greet.php'] } },
        'greet/greet.php': '<?php echo __FILE__;',
      },
      {},
      { COMPOSER_ALLOW_SUPERUSER: '1', COMPOSER_DISABLE_NETWORK: '1' },
    );
    await output(repo, 'composer', 'install');
    return repo;
  }

  test("a vendor that a host's script copied loads the worktree's classes", async () => {
    const repo = await installedProject();
    const tree = repo.commit().addWorktree('copied');
    cpSync(repo.file('vendor'), tree.file('vendor'), { recursive: true, verbatimSymlinks: true });
    await tree.ok(['up']);
    expect(await output(tree, 'php', 'vendor/autoload.php')).toBe(tree.file('greet/greet.php'));
  });

  test("the autoloader loads the worktree's classes", async () => {
    const repo = await installedProject();
    await roundTrip(repo, async (tree) => {
      expect(await output(tree, 'php', 'vendor/autoload.php')).toBe(tree.file('greet/greet.php'));
    });
  });
});

describe.skipIf(lacks(findProgram('go'), 'Go (conda-forge: go)'))('Go', () => {
  test('downloads the locked modules', async () => {
    const sandbox = new Sandbox({ GOSUMDB: 'off', GOFLAGS: '-modcacherw', GOTOOLCHAIN: 'local' });
    const [name, goMod] = ['example.invalid/greet', 'module example.invalid/greet\n'];
    const versions = sandbox
      .at(`proxy/${name}/@v`)
      .write({ 'v1.0.0.mod': goMod, 'v1.0.0.info': { Version: 'v1.0.0' } });
    sandbox.at(`module/${name}@v1.0.0`).write({ 'go.mod': goMod, 'greet.go': 'package greet\n' });
    const zip = `import zipfile, glob, sys
with zipfile.ZipFile(sys.argv[1], 'w') as z: [z.write(f) for f in glob.glob('*/*/*')]`;
    await output(sandbox.at('module'), 'python3', '-c', zip, versions.file('v1.0.0.zip'));
    sandbox.env.GOPROXY = `file://${sandbox.file('proxy')}`;
    await output(sandbox, 'go', 'telemetry', 'off');
    const repo = sandbox.repository({ 'go.mod': `module shop\n\ngo 1.21\n\nrequire ${name} v1.0.0\n` });
    await output(repo, 'go', 'mod', 'download', name);
    await output(repo, 'go', 'clean', '-modcache');
    await roundTrip(repo, () => expect(sandbox.has(`home/go/pkg/mod/${name}@v1.0.0/greet.go`)).toBe(true));
  });
});

describe.skipIf(lacks(findProgram('cargo'), 'Cargo (Debian: cargo)'))('Cargo', () => {
  test('fetches the locked crates', async () => {
    const sandbox = new Sandbox({ RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup') });
    const crate = (name, rest = '') => ({
      'Cargo.toml': `[package]\nname = "${name}"\nversion = "1.0.0"\n${rest}`,
      'src/lib.rs': '',
    });
    const greet = sandbox.repository(crate('greet'), {}, 'greet');
    const repo = sandbox.repository(
      crate('shop', `[dependencies]\ngreet = { git = "file://${greet.path}" }\n`),
    );
    await repo.exec('cargo', ['generate-lockfile'], { env: { CARGO_HOME: sandbox.file('other-cargo') } });
    await roundTrip(repo, () => expect(readdirSync(sandbox.file('home/.cargo/git/db'))).toHaveLength(1));
  });
});

describe.skipIf(lacks(YARN.path, `${YARN.package} from npm`))("Yarn's Plug'n'Play", () => {
  test("resolves the worktree's own workspaces", async () => {
    const { repo } = await installedWorkspace(YARN, { files: { '.yarnrc.yml': '' } });
    await roundTrip(repo, async (tree) => {
      expect(await output(tree, 'yarn', 'node', '-p', "require('lib')")).toBe(
        tree.file('packages/lib/index.js'),
      );
    });
  });
});

describe('the install setting', () => {
  const locked = { 'package.json': {}, 'package-lock.json': 'npm would refuse this' };

  test('a command replaces the manager, and runs again when the lockfile changes', async () => {
    const config = 'install: mkdir -p node_modules && echo ran >> node_modules/log\n';
    await roundTrip(tempRepo({ ...locked, 'worktree.env.yaml': config }), async (tree) => {
      await tree.ok(['up']);
      await tree.commit({ 'package-lock.json': 'changed' }).ok(['up']);
      expect(tree.read('node_modules/log')).toBe('ran\nran\n');
    });
  });

  test('a dependency directory that the user makes afterwards stays at down', async () => {
    const tree = await tempRepo({ 'worktree.env.yaml': 'install: mkdir node_modules\n' }).provision('later');
    await tree.write({ '.venv/mine': '' }).ok(['down']);
    expect([tree.has('node_modules'), tree.has('.venv/mine')]).toEqual([false, true]);
  });

  test('false installs nothing', async () => {
    const tree = await tempRepo({ ...locked, 'worktree.env.yaml': 'install: false\n' }).provision('bare');
    expect(tree.has('node_modules')).toBe(false);
  });
});
