import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CONFIG_FILE } from '../config/load-config.ts';
import { FRAMEWORKS, TEMPLATES, type TemplateName } from '../frameworks/index.ts';
import { usedHosts } from '../hosts/used-hosts.ts';
import { UsageError } from '../shared/errors.ts';
import type { InitReport } from '../shared/setup-reports.ts';
import { lstatIfPresent } from '../system/files.ts';
import { packagedFile } from '../system/packaged-file.ts';
import { openCheckout } from '../worktree/checkout.ts';
import type { CommonOptions } from '../worktree/options.ts';
import { installHooks } from './hook.ts';
import { starterConfig, templatesFor } from './init/starter-config.ts';
import { describeDetected } from './preview/detected.ts';
import { preview } from './preview/preview.ts';

export interface InitOptions extends CommonOptions {
  /** Used instead of the detected templates. */
  template?: TemplateName | undefined;
  /** Installs the hooks of the hosts that the repository uses. */
  hooks?: boolean | undefined;
}

const SCHEMA_FILE = 'worktree.env.schema.json';
const INSTALLED_SCHEMA = `./node_modules/wt-env/${SCHEMA_FILE}`;

function templateText(name: TemplateName, root: string): string {
  const file = FRAMEWORKS.find(({ template }) => template?.name === name)?.template?.file?.(root) ?? name;
  return packagedFile(`templates/stacks/${file}.yaml`);
}

/** Returns the paths that it created. It overwrites nothing, not even a broken link. */
function createFiles(root: string, files: Record<string, string>): string[] {
  const absent = Object.entries(files).filter(([path]) => !lstatIfPresent(join(root, path)));
  for (const [path, text] of absent) writeFileSync(join(root, path), text, { flag: 'wx' });
  return absent.map(([path]) => path);
}

/** Reports what a new worktree would get, and writes a commented config unless there is one. */
export async function init({ cwd, signal, template, hooks = false }: InitOptions = {}): Promise<InitReport> {
  if (template !== undefined && !TEMPLATES.includes(template))
    throw new UsageError(`There is no template "${template}".`, {
      hint: `The templates are ${TEMPLATES.join(', ')}.`,
    });
  const checkout = await openCheckout(cwd);
  const { root } = checkout;
  const previewed = await preview(checkout, signal);
  const {
    listings: { tracked },
    facts: { env: facts },
  } = previewed.round;
  const detected = describeDetected(previewed);
  const templates = template ? [template] : templatesFor(detected, tracked.checkedOut);

  // The schema is the project's own copy: a path into a global install would be wrong for colleagues.
  const isDependency = existsSync(join(root, INSTALLED_SCHEMA));
  const config = starterConfig(
    isDependency ? INSTALLED_SCHEMA : `./${SCHEMA_FILE}`,
    detected,
    templates.map((name) => templateText(name, root)),
  );
  const files = { [CONFIG_FILE]: config, ...(!isDependency && { [SCHEMA_FILE]: packagedFile(SCHEMA_FILE) }) };
  // Hooks come first: if a host's config file cannot be edited, `init` stops before it has written anything.
  const changes = hooks && checkout.commonDir ? (await installHooks({ cwd: root })).hooks : [];
  const written = facts.config.file === undefined ? createFiles(root, files) : [];
  return {
    version: 1,
    file: facts.config.file ?? join(root, CONFIG_FILE),
    written,
    templates,
    detected,
    hosts: await usedHosts(checkout),
    hooks: changes,
    shared: previewed.summary.shared,
    warnings: previewed.warnings,
    failures: previewed.failures,
  };
}
