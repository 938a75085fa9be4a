import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { lacksCompose, modelOf } from '../support/compose.ts';
import { tempRepo } from '../support/sandbox.ts';
import { journalsOf } from '../support/snapshot.ts';

test.skipIf(lacksCompose())("`up` rewrites an override in 0.1.0's layout, and reports no edit", async () => {
  const repo = tempRepo({ 'compose.yaml': 'services:\n  web: { image: x, ports: [8080:80] }\n' });
  const tree = repo.addWorktree('login');
  await tree.ok(['up']);
  const inAdminDirectory = (await tree.ok(['compose', 'override'])).stdout.trim();
  const model = await modelOf(tree);
  const present = tree.read('compose.override.yaml');
  const ports = JSON.stringify(model.services.web.ports);
  const old = present.replace(/ {2}web:\n(?: {4}.*\n)+/, `  "web":\n    ports: !override ${ports}\n`);
  expect(old).not.toBe(present);
  const [journal] = journalsOf(repo.sandbox);
  writeFileSync(
    journal,
    readFileSync(journal, 'utf8').replaceAll(JSON.stringify(present), JSON.stringify(old)),
  );
  writeFileSync(inAdminDirectory, old);
  tree.write({ 'compose.override.yaml': old });
  expect(await modelOf(tree)).toEqual(model);

  const { warnings } = await tree.json(['up']);

  expect(warnings.map(({ kind }) => kind)).not.toContain('set-aside');
  expect([tree.read('compose.override.yaml'), readFileSync(inAdminDirectory, 'utf8')]).toEqual([
    present,
    present,
  ]);
});
