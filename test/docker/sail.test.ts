import { expect, onTestFinished, test } from 'vitest';
import { engineContents, lacksEngine, repoWithEngine, sh } from '../support/compose.ts';
import { archived, COMPOSER_ENV, lacksComposer, without } from '../support/php.ts';
import { fixedPorts, textAt } from '../support/web.ts';

/** Like Sail's, it sources `.env` and calls Compose. */
const SAIL = '#!/bin/sh\n. ./.env\nexport APP_PORT=${APP_PORT:-80}\nexec docker compose "$@"\n';

const COMPOSE = `services:
    laravel.test:
        image: sail-0.1/app
        command: [httpd, -f, -h, /var/www/html/public]
        stop_signal: KILL
        ports:
            - '\${APP_PORT:-80}:80'
            - '\${VITE_PORT:-5173}:\${VITE_PORT:-5173}'
        environment:
            LARAVEL_SAIL: 1
        volumes:
            - '.:/var/www/html'
    search:
        image: busybox:local
        command: [sleep, '9000']
        stop_signal: KILL
        volumes:
            - './vendor/laravel/sail/README:/init'
        ports:
            - '\${FORWARD_MEILISEARCH_PORT:-7700}:7700'
`;

test.skipIf(lacksEngine() || lacksComposer())(
  "S14: Sail starts beside the main checkout's with no Composer on the host, and its image mends a vendor",
  async () => {
    const [web, vite, search] = await fixedPorts(3);
    const dotEnv = `APP_URL=http://localhost:${web}\nAPP_PORT=${web}\nVITE_PORT=${vite}\nFORWARD_MEILISEARCH_PORT=${search}\n`;
    const repo = repoWithEngine(
      { '.gitignore': '.env\n/vendor\n', artisan: '', 'compose.yaml': COMPOSE, 'public/index.html': 'main' },
      { '.env': dotEnv },
      'sailing',
    );
    const { sandbox } = repo;
    Object.assign(sandbox.env, COMPOSER_ENV);
    const sail = await archived(
      sandbox,
      'laravel/sail',
      '1.0.0',
      { sail: SAIL, README: '' },
      { bin: ['sail'] },
    );
    repo.write({
      'composer.json': { repositories: [sail, { 'packagist.org': false }], require: { 'laravel/sail': '*' } },
    });
    // No image can be pulled, so this one's Composer only shows where and how it was called.
    const image = sandbox.at('image').write({
      Dockerfile: 'FROM busybox:local\nCOPY composer /bin/\n',
      composer: '#!/bin/sh\necho "$@" > vendor/called\n',
    });
    await sh(image, 'docker build -t sail-0.1/app .');
    await sh(repo, 'composer install && vendor/bin/sail up -d');
    onTestFinished(() => sh(repo, 'docker compose down && docker rmi sail-0.1/app'));
    const engine = async () => (await engineContents(repo)).filter((entry) => entry.startsWith('sailing'));
    const before = await engine();
    const noComposer = without(sandbox, 'composer');

    const tree = repo.commit({ 'worktree.env.yaml': { spares: 0 } }).addWorktree('login');
    const { start, worktree } = await tree.commit({ 'public/index.html': 'login' }).json(['up'], noComposer);
    const { APP_URL, VITE_PORT, FORWARD_MEILISEARCH_PORT } = tree.values();
    expect([start, worktree.urls[0], worktree.shared]).toEqual([
      ['wt-env run -- ./vendor/bin/sail up'],
      APP_URL,
      [],
    ]);
    expect(tree.has('vendor/called')).toBe(false);
    await sh(tree, 'vendor/bin/sail up -d');
    expect([await textAt(APP_URL), await textAt(`http://localhost:${web}`)]).toEqual(['login', 'main']);
    expect(await sh(tree, `vendor/bin/sail port laravel.test ${VITE_PORT}`)).toContain(`:${VITE_PORT}`);
    expect(await sh(tree, 'vendor/bin/sail port search 7700')).toContain(`:${FORWARD_MEILISEARCH_PORT}`);
    await repo.ok(['rm', '--force', 'login'], noComposer);

    const next = repo.write({ 'vendor/laravel/sail/README': 'edited' }).addWorktree('next');
    await next.ok(['up'], noComposer);
    expect([next.read('vendor/called'), next.has('vendor/laravel/sail')]).toEqual([
      'install --no-interaction\n',
      false,
    ]);
    await repo.ok(['rm', '--force', 'next'], noComposer);
    expect(await engine()).toEqual(before);
  },
  300_000,
);
