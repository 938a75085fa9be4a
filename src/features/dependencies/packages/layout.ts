import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ancestorsOf, isWithin } from '../../../shared/paths.ts';
import { linkedAncestor } from '../../../system/containment.ts';
import { entriesOf, listIfPresent, lstatIfPresent } from '../../../system/files.ts';
import type { Install } from '../installs.ts';

/* A tree is all the `node_modules` directories of one install, or its `vendor`. Paths are relative to the checkout, or to a spare. */

/** pnpm's and Bun's folders of packages, each entry with a `node_modules` of its own. */
export const STORES = ['.pnpm', '.bun'];

const MANAGERS_OWN =
  /^\.(bin|pnpm|bun|modules\.yaml|package-(lock|map)\.json|yarn-integrity|yarn-state\.yml|pnpm-workspace-state.*)$/;

/** Caches and generated code, such as `.vite` and `.prisma`: they describe one checkout's source. */
export const isGenerated = (name: string): boolean => name.startsWith('.') && !MANAGERS_OWN.test(name);

export const mainDirectory = (install: Install): string =>
  install.tree ?? join(install.directory, 'node_modules');

/** A path that a manager's config gives relative to `directory`, if it is a folder of its own in the checkout. */
export function placeInCheckout(directory: string, path: string): string | undefined {
  const place = join(directory, path).replace(/\/+$/, '');
  return /^[/~]|\$/.test(path) || /^\.\.(\/|$)/.test(place) || isWithin(place, directory) || place === '.'
    ? undefined
    : place;
}

/** Those of the tree's directories that exist. */
export function treeDirectories(base: string, install: Install): string[] {
  return [mainDirectory(install), ...install.members.map((member) => join(member, 'node_modules'))].filter(
    (path) => lstatIfPresent(join(base, path))?.isDirectory(),
  );
}

/** Those of any manager's outputs that exist and hold packages. What lies behind a link is not the checkout's. */
export function packageDirectories(base: string, outputs: string[]): string[] {
  return [...new Set(outputs)].filter(
    (path) =>
      !/(^|\/)(\.husky\/_|\.yarn\/cache)$/.test(path) &&
      lstatIfPresent(join(base, path))?.isDirectory() &&
      !linkedAncestor(base, path),
  );
}

/**
 * The smallest thing around `path` that a manager can put back: a package, a store entry, a link or a bin.
 * `undefined` for the folders that only hold such things.
 */
export function unitOf(directory: string, path: string): string | undefined {
  const names = path.slice(directory.length + 1).split('/');
  let length = 0;
  if (STORES.includes(names[0] ?? '')) length = names[1] === 'node_modules' ? 2 : 1;
  if (length !== 1 && /^(@|\.bin$)/.test(names[length] ?? '')) length++;
  return names[length] ? join(directory, ...names.slice(0, length + 1)) : undefined;
}

interface Contents {
  packages: string[];
  /** Links to packages and to programs. */
  links: string[];
  /** The files in which pnpm keeps absolute paths. The other managers' bins are relative links. */
  located: string[];
}

export function listContents(base: string, directories: string[]): Contents {
  const contents: Contents = { packages: [], links: [], located: [] };
  const visit = (directory: string): void => {
    const inStore = STORES.includes(basename(directory));
    for (const entry of entriesOf(join(base, directory))) {
      const { name } = entry;
      const path = `${directory}/${name}`;
      const isLocated = directory.endsWith('/.bin') || name.startsWith('.pnpm-workspace-state');
      if (isLocated && entry.isFile()) contents.located.push(path);
      if (entry.isSymbolicLink() && !isGenerated(name)) contents.links.push(path);
      if (!entry.isDirectory() || isGenerated(name)) continue;
      if (inStore) visit(name === 'node_modules' ? path : `${path}/node_modules`);
      else if (/^[@.]/.test(name)) visit(path);
      else {
        contents.packages.push(path);
        if (lstatIfPresent(join(base, path, 'node_modules'))?.isDirectory()) visit(`${path}/node_modules`);
      }
    }
  };
  directories.forEach(visit);
  return contents;
}

/** The manifest of each package that the project's own code can load, and the folders of programs. */
export function keyFilesOf(base: string, install: Install): string[] {
  const within = (directory: string): string[] =>
    listIfPresent(`${base}/${directory}`).flatMap((name) => {
      if (name.startsWith('.')) return name === '.bin' ? `${directory}/${name}` : [];
      return name.startsWith('@') ? within(`${directory}/${name}`) : `${directory}/${name}/package.json`;
    });
  return treeDirectories(base, install)
    .flatMap(within)
    .filter((path) => existsSync(`${base}/${path}`));
}

/** The link that an install would write through. `npm ci` empties the target of a linked `node_modules`. */
export function linkedOutput(root: string, outputs: string[]): string | undefined {
  const paths = new Set(outputs.flatMap((output) => [...ancestorsOf(output), output]));
  return [...paths].find((path) => lstatIfPresent(join(root, path))?.isSymbolicLink());
}
