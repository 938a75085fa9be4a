import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { findProgram } from './programs.ts';
import { cachedFolder } from './run-cache.ts';
import { PROJECT, Sandbox } from './sandbox.ts';

const script = (code) => `#!/usr/bin/env node\n${code}\n`;

// Versions differ in size: Yarn 1 takes files of one size, unpacked in one millisecond, for the same file.
const tool = (version, description) => ({
  manifest: { name: 'tool', version, description, bin: { tool: 'cli.js' }, dependencies: { leaf: '1.0.0' } },
  files: {
    'index.js': `// ${description}\nmodule.exports = 'tool ${version}';\n`,
    'cli.js': script("console.log([__filename, require.resolve('leaf'), process.env.NODE_PATH].join(':'));"),
    'lib/extra.js': '\n',
  },
});

const withPostinstall = (name, code, index) => ({
  manifest: { name, version: '1.0.0', scripts: { postinstall: 'node build.js' } },
  files: { 'build.js': `const fs = require('fs');\n${code}\n`, 'index.js': `module.exports = ${index};\n` },
});

const PACKAGES = [
  tool('1.0.0', 'first'),
  tool('2.0.0', 'second'),
  { manifest: { name: 'leaf', version: '1.0.0' }, files: { 'index.js': "module.exports = 'leaf';\n" } },
  withPostinstall(
    'built',
    `if (process.env.ABORT_INSTALL) process.kill(0, 'SIGKILL');
     fs.writeFileSync('out.json', '"built"');`,
    "require('./out.json')",
  ),
  withPostinstall(
    'located',
    "fs.writeFileSync('out.json', JSON.stringify(__dirname));",
    "require('./out.json')",
  ),
  // Like the real one, it turns the project's schema into a folder beside the installed packages.
  withPostinstall(
    '@prisma/client',
    `fs.mkdirSync('../../.prisma', { recursive: true });
     fs.copyFileSync(process.env.INIT_CWD + '/schema.json', '../../.prisma/client.json');`,
    "require('../../.prisma/client.json')",
  ),
];
const BUILT = ['built', 'located', '@prisma/client'];

/** A registry on loopback that serves `PACKAGES`. */
async function startRegistry(sandbox) {
  const responses = new Map();
  const server = createServer((request, response) => {
    const body = responses.get(decodeURIComponent(request.url));
    response.writeHead(body ? 200 : 404).end(Buffer.isBuffer(body) ? body : JSON.stringify(body ?? {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  for (const { manifest, files } of PACKAGES) {
    const { name, version } = manifest;
    const folder = sandbox.at(`registry/${name}-${version}`);
    folder.at('package').write({ 'package.json': manifest, ...files });
    const pack = (to) =>
      execFileSync('tar', ['-czf', join(to, 'package.tgz'), 'package'], { cwd: folder.path });
    const tarball = readFileSync(
      join(cachedFolder(`tarball-${name.replace('/', '-')}-${version}`, pack), 'package.tgz'),
    );
    const path = `/${name}/-/${name.split('/').at(-1)}-${version}.tgz`;
    const hash = (algorithm, encoding) => createHash(algorithm).update(tarball).digest(encoding);
    const dist = {
      tarball: url + path,
      shasum: hash('sha1', 'hex'),
      integrity: `sha512-${hash('sha512', 'base64')}`,
    };
    const { versions, time } = responses.get(`/${name}`) ?? {};
    responses.set(path, tarball).set(`/${name}`, {
      name,
      'dist-tags': { latest: version },
      versions: { ...versions, [version]: { ...manifest, hasInstallScript: BUILT.includes(name), dist } },
      time: { ...time, [version]: '2020-01-01T00:00:00.000Z' },
    });
  }
  return url;
}

/** `WT_ENV_TEST_MANAGERS` names a folder with one `npm install --prefix` for each manager. */
function findManager(name, program, version = /./) {
  const folder = process.env.WT_ENV_TEST_MANAGERS;
  const path = findProgram(program, folder ? [join(folder, name, 'node_modules/.bin')] : []);
  const isOwn = folder && path?.startsWith(join(folder, name, '/'));
  const isRight = isOwn || (path && version.test(spawnSync(path, ['--version'], { cwd: '/' }).stdout));
  return isRight ? path : undefined;
}

const ALLOW_BUILDS = { allowBuilds: Object.fromEntries(BUILT.map((name) => [name, true])) };

const pnpm = (name, major, settings) => ({
  name,
  program: 'pnpm',
  package: `pnpm@${major}`,
  link: 'workspace:*',
  version: new RegExp(`^${major}\\.`),
  files: { 'pnpm-workspace.yaml': { packages: ['packages/*'], ...settings } },
});

export const NODE_MANAGERS = [
  { name: 'npm', program: 'npm', package: 'npm', link: '*', compilesSlowly: true },
  { ...pnpm('pnpm', 10, { onlyBuiltDependencies: BUILT }), compilesSlowly: true },
  { ...pnpm('pnpm-11', 11, ALLOW_BUILDS), needsNewNode: true },
  pnpm('pnpm-12', 12, ALLOW_BUILDS),
  { name: 'yarn-classic', program: 'yarn', package: 'yarn@1', link: '*', version: /^1\./ },
  {
    name: 'yarn',
    program: 'yarn',
    package: '@yarnpkg/cli-dist@4',
    link: 'workspace:*',
    version: /^[^1]/,
    compilesSlowly: true,
    files: { '.yarnrc.yml': 'nodeLinker: node-modules\nnmMode: hardlinks-global\nenableScripts: true\n' },
  },
  {
    name: 'bun',
    program: 'bun',
    package: 'bun@1',
    link: 'workspace:*',
    manifest: { trustedDependencies: BUILT },
  },
].map((manager) => ({ ...manager, path: findManager(manager.name, manager.program, manager.version) }));

export const NPM = NODE_MANAGERS[0];
export const managerNamed = (name) => NODE_MANAGERS.find((manager) => manager.name === name);

/** The start of the shell command that runs a manager. */
function launcherOf({ name, path, compilesSlowly }) {
  // A version manager's shim may be a shell script.
  if (!compilesSlowly || !/\.c?js$/.test(realpathSync(path))) return 'exec';
  const preload = join(PROJECT, 'test/support/compile-cache.cjs');
  return `WT_ENV_TEST_COMPILE_CACHE="${cachedFolder(`code-${name}`)}" exec node --require "${preload}"`;
}

/** A workspace whose main checkout the user has installed. `calls()` takes the manager's runs since. */
export async function installedWorkspace(manager, { root = {}, app = {}, files = {} } = {}) {
  const sandbox = new Sandbox();
  const registry = await startRegistry(sandbox);
  Object.assign(sandbox.env, {
    npm_config_registry: registry,
    pnpm_config_registry: registry,
    pnpm_config_update_notifier: 'false',
    YARN_REGISTRY: manager.name === 'yarn-classic' ? registry : undefined,
    BUN_CONFIG_REGISTRY: registry,
    DO_NOT_TRACK: '1',
  });
  const newNode = manager.needsNewNode && process.env.WT_ENV_TEST_NODE24_BIN;
  const start = `${newNode ? `PATH="${newNode}:$PATH" ` : ''}${launcherOf(manager)} "$HOME/manager" "$@"`;
  sandbox.write({
    'home/.yarnrc': 'disable-self-update-check true\n',
    'home/.yarnrc.yml': `npmRegistryServer: "${registry}"\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\n`,
    [`bin/${manager.program}`]: `#!/bin/sh\necho "$*" >> "$HOME/calls"\n${start}\n`,
  });
  symlinkSync(manager.path, sandbox.file('home/manager'));
  const repo = sandbox.repository({
    '.gitignore': 'node_modules/\n.yarn/\n.pnp.*\n*.log\n.env\n.env.*\n',
    'package.json': {
      name: 'shop',
      private: true,
      workspaces: ['packages/*'],
      scripts: { tool: 'tool' },
      ...manager.manifest,
      ...root,
      dependencies: { tool: '1.0.0', built: '1.0.0', lib: manager.link, ...root.dependencies },
    },
    'packages/lib/package.json': { name: 'lib', version: '1.0.0', bin: { lib: 'cli.js' } },
    'packages/lib/index.js': 'module.exports = __filename;\n',
    'packages/lib/cli.js': script('console.log(__filename);'),
    'packages/app/package.json': {
      name: 'app',
      version: '1.0.0',
      dependencies: { tool: '2.0.0', lib: manager.link },
      ...app,
    },
    ...manager.files,
    ...files,
  });
  const calls = () => {
    const lines = sandbox.read('home/calls').split('\n').filter(Boolean);
    sandbox.write({ 'home/calls': '' });
    return lines;
  };
  /** The user's own install, which updates the lockfile. */
  const install = async (checkout = repo) => {
    await output(checkout, manager.program, 'install');
    checkout.commit();
    calls();
  };
  await install();
  return { sandbox, repo, calls, install };
}

export async function output(checkout, program, ...args) {
  const { status, stdout, stderr } = await checkout.exec(program, args);
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${stdout}${stderr}`);
  return stdout.trim();
}

/** What `require(name)` gives in a directory. */
export const required = (checkout, name) => output(checkout, process.execPath, '-p', `require('${name}')`);

const PROBE = `console.log(JSON.stringify([
  require('tool'), require('built'), require('lib'),
  require(require.resolve('tool', { paths: ['packages/app'] })),
]))`;

/** The workspace's packages and programs are the locked ones, and all of them are this checkout's. */
export async function expectOwnPackages(tree) {
  const loaded = JSON.parse(await output(tree, process.execPath, '-e', PROBE));
  expect(loaded).toEqual(['tool 1.0.0', 'built', tree.file('packages/lib/index.js'), 'tool 2.0.0']);
  expect(await output(tree, tree.file('node_modules/.bin/lib'))).toBe(tree.file('packages/lib/cli.js'));
  const paths = (await output(tree, tree.file('node_modules/.bin/tool'))).split(':').filter(Boolean);
  expect(paths.length).toBeGreaterThan(1);
  expect(paths.filter((path) => !path.startsWith(`${tree.path}/`))).toEqual([]);
  expect(await output(tree, 'find', '.', '-type', 'f', '-links', '+1', '-o', '-lname', '/*')).toBe('');
  expect(tree.git('status', '--porcelain')).toBe('');
}
