import { chownSync, readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { classesIn } from '../../src/features/dependencies/vendored/php-classes.ts';
import { output } from '../support/packages.ts';
import { archived, COMPOSER_ENV, lacksComposer, without } from '../support/php.ts';
import { findProgram, lacks } from '../support/programs.ts';
import { Sandbox } from '../support/sandbox.ts';

const php = (namespace, name) => `<?php\nnamespace ${namespace};\nclass ${name} { const FILE = __FILE__; }\n`;

/** Waits until a new file's time is plainly later than those of the files before it. */
async function later(sandbox) {
  const now = () => statSync(sandbox.write({ clock: '' }).file('clock')).ctimeMs;
  const start = now();
  await vi.waitFor(() => expect(now()).toBeGreaterThan(start + 5), { timeout: 60_000 });
}

test('only what PHP declares counts as a class', () => {
  const text = `<p>class Html</p><?php // class A
    namespace Shop\\Cart; /* class B */ #[Attribute] final class Item { const X = 'class C'; }
    $a = new class extends Item {}; $b = Item::class instanceof X; $c = <<<'TEXT'
      it's class D
      TEXT;
    enum Size: int {} namespace { interface Top {} }`;
  expect(classesIn(text.replaceAll('\n', '\r\n'))).toEqual(['Shop\\Cart\\Item', 'Shop\\Cart\\Size', 'Top']);
});

describe.skipIf(lacksComposer())("Composer's vendor", () => {
  async function project(config = {}) {
    const sandbox = new Sandbox(COMPOSER_ENV);
    const library = (name, version) =>
      archived(
        sandbox,
        `acme/${name}`,
        version,
        { 'src/Lib.php': `${php(name, 'Lib')}// ${version}\n`, [name]: '#!/bin/sh\necho ran\n' },
        { autoload: { 'psr-4': { [`${name}\\`]: 'src' } }, bin: [name] },
      );
    const manifest = {
      repositories: [
        ...(await Promise.all([
          library('first', '1.0.0'),
          library('first', '2.0.0'),
          library('second', '1.0.0'),
        ])),
        { type: 'path', url: 'packages/linked' },
        { type: 'path', url: 'packages/copied', options: { symlink: false } },
        { 'packagist.org': false },
      ],
      require: { 'acme/first': '1.0.0', 'shop/linked': '*', 'shop/copied': '*' },
      autoload: { 'psr-4': { 'App\\': 'app/' }, classmap: ['legacy'] },
      config: { 'classmap-authoritative': true, ...config },
    };
    const local = (name) => ({
      [`packages/${name}/composer.json`]: {
        name: `shop/${name}`,
        version: '1.0.0',
        autoload: { classmap: ['.'] },
      },
      [`packages/${name}/Lib.php`]: php(name, 'Lib'),
    });
    const repo = sandbox.repository({
      '.gitignore': '/vendor\n/lib\n',
      'composer.json': manifest,
      'app/Cart.php': php('App', 'Cart'),
      'app/Old.php': php('App', 'Old'),
      'legacy/a.php': php('Legacy', 'Moved'),
      ...local('linked'),
      ...local('copied'),
    });
    await output(repo, 'composer', 'install');
    await later(sandbox);
    return { sandbox, repo: repo.commit(), manifest, noComposer: without(sandbox, 'composer') };
  }

  /** The file that each class is loaded from, or `null`. */
  async function filesOf(tree, classes, vendor = 'vendor') {
    const code = `set_error_handler(fn ($_, $text) => exit($text)); require '${vendor}/autoload.php';
      echo json_encode(array_map(fn ($name) => class_exists($name) ? $name::FILE : null, array_slice($argv, 1)));`;
    const files = JSON.parse(await output(tree, 'php', '-r', code, ...classes));
    return files.map((file) => file?.replace(`${tree.path}/`, '') ?? null);
  }

  test("S14: with no Composer it is reused, is private, and loads the branch's own code", async () => {
    const { sandbox, repo, noComposer } = await project();
    await output(repo, 'composer', 'require', 'acme/second');
    await later(sandbox);
    // As Sail's installer does.
    for (const path of readdirSync(repo.commit().file('vendor'), { recursive: true }))
      chownSync(repo.file(`vendor/${path}`), process.getuid(), process.getgid());
    repo.write({ 'vendor/acme/by-hand/a.php': '' });

    const tree = repo.addWorktree('login');
    tree.git('rm', '--quiet', 'app/Old.php');
    tree.git('mv', 'legacy/a.php', 'legacy/b.php');
    tree.commit({
      'app/Login.php': php('App', 'Login'),
      'legacy/c.php': php('Legacy', 'Added'),
      'packages/linked/More.php': php('linked', 'More'),
      'packages/copied/More.php': php('copied', 'More'),
    });
    await tree.ok(['up'], noComposer);
    const own = ['App\\Cart', 'App\\Login', 'App\\Old', 'Legacy\\Moved', 'Legacy\\Added'];
    expect(await filesOf(tree, [...own, 'linked\\More', 'copied\\More', 'second\\Lib'])).toEqual([
      ...['app/Cart.php', 'app/Login.php', null, 'legacy/b.php', 'legacy/c.php'],
      ...['packages/linked/More.php', 'vendor/shop/copied/More.php', 'vendor/acme/second/src/Lib.php'],
    ]);
    expect(await output(tree, 'vendor/bin/second')).toBe('ran');
    expect(await output(tree, 'find', 'vendor', '-type', 'f', '-links', '+1', '-o', '-name', 'by-hand')).toBe(
      '',
    );
    expect((await tree.exec('grep', ['-r', `${repo.path}/`, 'vendor'])).stdout).toBe('');

    // An edit is set aside at removal, and reaches neither the main checkout nor the next worktree.
    await sandbox.settle();
    await later(sandbox);
    tree.write({ 'vendor/acme/first/src/Lib.php': '<?php // edited' });
    expect((await repo.ok(['rm', 'login', '--force'], noComposer)).stderr).toContain('vendor/acme/first');
    for (const name of ['second', 'third']) {
      const next = repo.addWorktree(name);
      await next.ok(['up'], noComposer);
      expect(await filesOf(next, ['first\\Lib', 'App\\Old', 'Legacy\\Moved', 'copied\\More'])).toEqual([
        ...['vendor/acme/first/src/Lib.php', 'app/Old.php', 'legacy/a.php', null],
      ]);
    }
    await sandbox.settle();
  });

  test('an edit or another version is never reused: Composer mends it, and without Composer it is named', async () => {
    const { sandbox, repo, manifest, noComposer } = await project({ 'vendor-dir': 'lib' });
    await output(repo, 'composer', 'require', 'acme/second');
    await later(sandbox);
    const edited = repo.commit().file('lib/acme/second/src/Lib.php');
    const { mtime } = statSync(edited);
    repo.write({ 'lib/acme/second/src/Lib.php': '<?php // edited' });
    utimesSync(edited, mtime, mtime);
    await output(repo, 'composer', 'require', 'acme/first:2.0.0', '--no-install');

    const tree = repo.commit({ 'worktree.env.yaml': { spares: 0 } }).addWorktree('login');
    const { status, stderr } = await tree.wt(['up'], noComposer);
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/not installed.*: acme\/first, acme\/second\./),
    ]);
    expect(tree.has('lib/acme/second')).toBe(false);

    const mended = await repo.provision('mended');
    expect([mended.read('lib/acme/first/src/Lib.php'), mended.read('lib/acme/second/src/Lib.php')]).toEqual([
      expect.stringContaining('// 2.0.0'),
      expect.stringContaining('// 1.0.0'),
    ]);

    // Once the main checkout has it, the same command works.
    rmSync(repo.file('lib/acme/second'), { recursive: true });
    await output(repo, 'composer', 'install');
    await tree.ok(['up'], noComposer);
    expect(await filesOf(tree, ['second\\Lib'], 'lib')).toEqual(['lib/acme/second/src/Lib.php']);

    // A new namespace needs a new autoloader.
    const { require } = JSON.parse(tree.read('composer.json'));
    const autoload = { 'psr-4': { 'Shop\\': 'src/' } };
    tree.commit({ 'composer.json': { ...manifest, require, autoload }, 'src/A.php': php('Shop', 'A') });
    expect((await tree.wt(['up'], noComposer)).stderr).toContain('the autoloader');
    await tree.ok(['up']);
    expect(await filesOf(tree, ['Shop\\A'], 'lib')).toEqual(['src/A.php']);
    await tree.ok(['down']);
    expect(tree.git('status', '--porcelain', '--ignored')).toBe('');
  });

  test("an edit to the autoloader's maps reaches no worktree", async () => {
    const { repo } = await project();
    const map = 'vendor/composer/autoload_static.php';
    repo.write({ [map]: `${repo.read(map)}// edited\n` });
    const tree = await repo.commit({ 'worktree.env.yaml': { spares: 0 } }).provision('login');
    expect(tree.read(map)).not.toContain('// edited');
    expect(await filesOf(tree, ['App\\Cart'])).toEqual(['app/Cart.php']);
  });

  test("the project's scripts run on a reused tree, or are said not to have", async () => {
    const { sandbox, repo, manifest, noComposer } = await project();
    repo.commit({ 'composer.json': { ...manifest, scripts: { 'post-install-cmd': 'touch ran' } } });
    rmSync(sandbox.file('archives'), { recursive: true });
    rmSync(sandbox.file('home/.cache'), { recursive: true, force: true });
    expect((await repo.provision('with')).has('ran')).toBe(true);
    const { stderr } = await repo.addWorktree('without').ok(['up'], noComposer);
    expect(stderr).toContain('scripts and plugins of composer.json have not run');
    await sandbox.settle();
  });
});

describe.skipIf(lacks(findProgram('bundle'), 'Bundler (Debian: ruby-bundler)'))("Bundler's path", () => {
  test('is reused without the edited gem, the unlocked one and the one that knows its own path', async () => {
    const sandbox = new Sandbox();
    // Each build leaves a line in the sandbox, and `located` also writes down where it is.
    const extconf = (name) => `File.write("#{Dir.home}/built", "${name}\\n", mode: 'a')
      File.write('../lib/${name}.rb', "puts '#{File.expand_path('../lib')}'") if '${name}' == 'located'
      File.write('Makefile', "# #{Dir.pwd}\\nall:\\ninstall:\\nclean:\\n")`;
    const names = ['plain', 'edited', 'located', 'dropped'];
    for (const name of names) {
      sandbox.write({
        [`gems/${name}/lib/${name}.rb`]: 'puts __dir__',
        [`gems/${name}/ext/extconf.rb`]: extconf(name),
      });
    }
    const build = `require 'rubygems/package'; require 'rubygems/indexer'; Dir.mkdir('gems')
      ARGV.each { |name| Dir.chdir(name) { Gem::Package.build(Gem::Specification.new(name, '1.0') { |s|
        s.summary = s.author = 'x'; s.files = Dir['*/*']; s.extensions = ['ext/extconf.rb'] }, true, false, "../gems/#{name}-1.0.gem") } }
      Gem::Indexer.new('.').generate_index`;
    await output(sandbox.at('gems'), 'ruby', '-e', build, ...names);
    const gemfile = (list) =>
      `source 'file://${sandbox.file('gems')}'\n${list.map((name) => `gem '${name}'\n`).join('')}`;
    const repo = sandbox.repository(
      {
        '.gitignore': '/.bundle\n/vendor/gems\n',
        Gemfile: gemfile(names),
        'worktree.env.yaml': { spares: 0 },
      },
      { '.bundle/config': '---\r\nBUNDLE_PATH: "vendor/gems"\r\n' },
    );
    await output(repo, 'bundle', 'install');
    await output(repo.write({ Gemfile: gemfile(names.slice(0, 3)) }), 'bundle', 'lock', '--local');
    const home = `vendor/gems/ruby/${readdirSync(repo.file('vendor/gems/ruby'))[0]}`;
    await later(sandbox);
    repo.commit().write({ [`${home}/gems/edited-1.0/lib/edited.rb`]: 'puts "edited"' });
    sandbox.write({ 'home/built': '' });

    const tree = await repo.provision('login');
    expect(sandbox.read('home/built').trim().split('\n').sort()).toEqual(['edited', 'located']);
    expect(
      await output(
        tree,
        'bundle',
        'exec',
        'ruby',
        '-e',
        'ARGV.each { |name| require name }',
        ...names.slice(0, 3),
      ),
    ).toBe(
      ['plain', 'edited', 'located'].map((name) => tree.file(`${home}/gems/${name}-1.0/lib`)).join('\n'),
    );
    expect(tree.has(`${home}/gems/dropped-1.0`)).toBe(false);
    expect((await tree.exec('grep', ['-r', `${repo.path}/`, 'vendor'])).stdout).toBe('');
    await tree.ok(['down']);
    expect(tree.git('status', '--porcelain', '--ignored')).toBe('');
  });
});
