import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withScratch } from '../scratch.ts';
import { checkIgnore } from './files.ts';

/**
 * The gitignore-style pattern that selects each matching path. Git does the matching in an empty
 * repository, where the project's own ignore rules cannot join in.
 */
export async function matchPatterns(patterns: string[], paths: string[]): Promise<Map<string, string>> {
  return withScratch(async (scratch) => {
    for (const folder of ['objects', 'refs', 'info', 'tree']) mkdirSync(join(scratch, folder));
    writeFileSync(join(scratch, 'HEAD'), 'ref: refs/heads/none\n');
    writeFileSync(join(scratch, 'info/exclude'), `${patterns.join('\n')}\n`);
    const options = ['--git-dir=..', '--work-tree=.', '-c', 'core.excludesFile=/dev/null'];
    return checkIgnore(join(scratch, 'tree'), paths, options);
  });
}
