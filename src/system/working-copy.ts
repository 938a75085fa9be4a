import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { WtEnvError } from '../shared/errors.ts';
import { exec } from './exec.ts';
import { listIgnored, listTracked, type TrackedFiles } from './git/files.ts';
import { splitNul } from './git/run.ts';

export type Vcs = 'git' | 'hg' | 'svn' | 'none';

interface WorkingCopy {
  tracked(root: string): Promise<TrackedFiles>;
  /** Root-relative. A wholly ignored directory may be one entry, `name/`. */
  ignored(root: string): Promise<string[]>;
}

async function output(program: string, args: string[], cwd: string): Promise<string> {
  const { status, stdout, stderr } = await exec(program, args, { cwd });
  if (status === 0) return stdout;
  throw new WtEnvError(`${program} ${args[0]} failed in ${cwd}: ${stderr.trim()}`, {
    hint: `Fix what ${program} reports, then run the command again.`,
  });
}

const hgStatus = async (root: string, kinds: string): Promise<string[]> =>
  splitNul(await output('hg', ['status', kinds, '--no-status', '--print0'], root));

async function svnStatus(root: string, flag: string, line: RegExp): Promise<string[]> {
  const listing = await output('svn', ['status', flag, '--ignore-externals'], root);
  return [...listing.matchAll(line)].map((match) => match[1] ?? '');
}

/** With no version control nothing is known to be ignored, so every file is a candidate. */
function listEverything(root: string, directory = ''): string[] {
  return readdirSync(join(root, directory), { withFileTypes: true }).flatMap((entry) => {
    const path = directory + entry.name;
    if (!entry.isDirectory()) return [path];
    return /^(\.|node_modules$)/.test(entry.name) ? [`${path}/`] : listEverything(root, `${path}/`);
  });
}

export const WORKING_COPIES: Record<Vcs, WorkingCopy> = {
  git: { tracked: listTracked, ignored: listIgnored },
  hg: {
    tracked: async (root) => ({ checkedOut: await hgStatus(root, '-acm'), skipped: [] }),
    ignored: async (root) => {
      // Mercurial lists every file of an ignored directory, and dependencies hold env files of their own.
      const paths = await hgStatus(root, '-i');
      return [
        ...new Set(paths.map((path) => path.replace(/^((?:.*?\/)??(?:node_modules|\.venv)\/).*/s, '$1'))),
      ];
    },
  },
  svn: {
    tracked: async (root) => ({
      checkedOut: await svnStatus(root, '--verbose', /^[ AMR].{8} *\S+ +\S+ \S+ +(.+)$/gm),
      skipped: [],
    }),
    ignored: (root) => svnStatus(root, '--no-ignore', /^I.{7}(.+)$/gm),
  },
  none: {
    tracked: async () => ({ checkedOut: [], skipped: [] }),
    ignored: async (root) => listEverything(root),
  },
};
