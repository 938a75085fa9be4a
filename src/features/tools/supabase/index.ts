import { basename, dirname, join } from 'node:path';
import { defaultsFile } from '../../../frameworks/detect/config-files.ts';
import { inDirectory, underRun } from '../../../frameworks/start-commands.ts';
import { digest } from '../../../shared/digest.ts';
import { dockerSelection } from '../../../system/docker/endpoint.ts';
import type { Round } from '../../feature.ts';
import type { Notice, SharedNotice } from '../../notices.ts';
import { carrierIn, configFiles, isLinked, isTracked, mainVariables, textOf } from '../files.ts';
import { asForeign } from '../stacks.ts';
import type { Scripts, Tool, ToolNeeds } from '../tool.ts';
import { FIRST_ISOLATED, readSettings } from './settings.ts';
import { packagedVersion, programOnPath } from './version.ts';

/** The env files that the CLI loads, the strongest first: from `supabase/`, then from the directory above. */
const ENV_FILES = ['.env.development.local', '.env.local', '.env.development', '.env'];
/** The CLI cuts a longer one, which would lose its random end. */
const LONGEST_ID = 40;

const isTooOld = (version: string): boolean =>
  version.localeCompare(FIRST_ISOLATED, 'en', { numeric: true }) < 0;

const envFilesOf = (folder: string): string[] =>
  [folder, dirname(folder)].flatMap((place) => ENV_FILES.map((name) => join(place, name)));

/** Its underscore keeps it apart from every Compose project of ours, and from a hosted project's reference. */
function projectIdFor(original: string, directory: string, slug: string): string {
  const ending = directory === '.' ? `_${slug}` : `_${digest(directory).slice(0, 4)}_${slug}`;
  const readable = original.replace(/[^\w.-]+/g, '_').replace(/^[_.-]+/, '') || 'supabase';
  return readable.slice(0, LONGEST_ID - ending.length) + ending;
}

/** `.env` loads whatever SUPABASE_ENV says, but it loses to a tracked file beside it. */
const carrierFor = (round: Round, folder: string): string | undefined =>
  ENV_FILES.some((name) => isTracked(round, join(folder, name)))
    ? carrierIn(round, folder, ['.env.local', '.env.development.local'])
    : join(folder, '.env');

async function stackOf(round: Round, file: string, isOnlyOne: boolean): Promise<ToolNeeds> {
  const { config, journal, worktree } = round;
  const folder = dirname(file);
  const directory = dirname(folder);
  const { parseConfig } = await import('../parse-config.ts');
  const { value, faultyLine } = await parseConfig(file, textOf(round, file) ?? '');
  const { projectId, ports, urls } = readSettings(value, mainVariables(round, envFilesOf(folder)));
  const warnings: Notice[] = faultyLine
    ? [{ kind: 'unread-supabase-config', subject: `${file}:${faultyLine}` }]
    : [];
  const stack = { file, ports, commands: '`supabase db reset` and `supabase stop`' };
  const foreignStacks = [asForeign(stack)];
  const isAgreed = ports.some(
    ({ original = 0, variables }) =>
      config.sharedPorts.includes(original) || variables.some((name) => config.ports.get(name) === 'shared'),
  );
  if (isAgreed) return { foreignStacks, warnings };

  const key = `supabase-project:${directory}`;
  const earlier = journal.effectsOf('supabase-project').find((effect) => effect.key === key);
  const project =
    earlier?.project ?? projectIdFor(projectId ?? basename(worktree.source), directory, worktree.slug);
  const [packaged, program] = [packagedVersion(round, directory), await programOnPath(earlier?.program)];
  const label = `Supabase project ${project}`;
  const effects: ToolNeeds['effects'] = [
    { kind: 'supabase-project', key, step: 'env', label, project, selection: dockerSelection(), program },
  ];

  const old = [packaged, program?.version].find((version) => version && isTooOld(version));
  if (old) {
    const subject = old === packaged ? "The project's `supabase` package" : 'The `supabase` on your PATH';
    warnings.push({ kind: 'old-supabase', subject, detail: old });
    // Every version fails at once in a directory that does not exist, and prints its name.
    const values = { SUPABASE_WORKDIR: `/dev/null/a-worktree-needs-supabase-${FIRST_ISOLATED}-or-newer` };
    return { foreignStacks, effects, warnings, values };
  }
  const carrier = isLinked(round, join(folder, '.env')) ? undefined : carrierFor(round, folder);
  const start = underRun([...(packaged === undefined ? [] : ['npx']), 'supabase', 'start']);
  return {
    stacks: [
      {
        ...stack,
        values: { SUPABASE_PROJECT_ID: project },
        carrier,
        // One exported project id would serve every stack of the repository.
        isExported: isOnlyOne,
        start: inDirectory(directory, start),
      },
    ],
    defaults: [{ ...defaultsFile(file, urls, directory), carrier }],
    shared: carrier ? [] : [{ kind: 'supabase-without-file', subject: file }],
    effects,
    warnings,
  };
}

/** Scripts that name a stack themselves, and so get past the worktree's project id. */
function namedStacks(scripts: Scripts): SharedNotice[] {
  return [...scripts].flatMap(([subject, text]) => {
    const [detail] =
      text.match(/\bsupabase stop\b[^\n;&|"]*--(?:all|project-id[ =][\w.-]+)|\bsupabase_db_[\w.-]+/) ?? [];
    return detail ? { kind: 'supabase-by-name', subject, detail } : [];
  });
}

/** The CLI knows a stack by its project id alone, so the worktree's `supabase db reset` would empty the main checkout's. */
export const supabase: Tool = async (round, scripts) => {
  const found = configFiles(round, 'config').filter((file) => basename(dirname(file)) === 'supabase');
  if (found.length === 0) return [];
  // Of several in one folder, the CLI takes .json, then .jsonc, then .toml.
  const files = found.sort().filter((file, index) => dirname(file) !== dirname(found[index - 1] ?? ''));
  const stacks = await Promise.all(files.map((file) => stackOf(round, file, files.length === 1)));
  return [...stacks, { shared: namedStacks(scripts) }];
};
