import { mkdirSync, symlinkSync } from 'node:fs';
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';
import { findProgram } from '../support/programs.ts';
import { tempRepo } from '../support/sandbox.ts';

export const shop = (tracked = {}, local = {}) => tempRepo(tracked, { '.env': 'PORT=3000\n', ...local });

export const parseToml = (text) => getStaticTOMLValue(parseTOML(text.replace(/^\uFEFF/, '')));

export const stateOf = async (tree) => (await tree.json(['status'])).worktree.state;

/** A PATH like that of an app started from the desktop: git and a shell, but no Node and no wt-env. */
export function poorPath(sandbox, others = []) {
  const directory = sandbox.file(['poor', ...others].join('-'));
  if (sandbox.has(['poor', ...others].join('-'))) return directory;
  mkdirSync(directory);
  for (const name of ['git', 'sh', 'dirname', 'cp', 'ln', ...others])
    symlinkSync(findProgram(name), `${directory}/${name}`);
  return directory;
}

/** Runs a command as hosts do: through a shell, with no terminal and a poor PATH. */
export const asHost = (directory, command, env = {}, input = '') =>
  directory.exec('/bin/sh', ['-c', command], { env: { PATH: poorPath(directory.sandbox), ...env }, input });

/** Fires one of Claude Code's events at the handler that is installed for it. */
export async function fire(repo, directory, event, fields = {}, env = {}) {
  const { command } = JSON.parse(repo.read('.claude/settings.local.json')).hooks[event].at(-1).hooks[0];
  const common = {
    session_id: 's',
    transcript_path: '/t.jsonl',
    cwd: directory.path,
    hook_event_name: event,
  };
  const payload = JSON.stringify({ ...common, ...fields });
  return asHost(directory, command, { CLAUDE_PROJECT_DIR: repo.path, ...env }, payload);
}

export const contextOf = ({ stdout }) => JSON.parse(stdout).hookSpecificOutput.additionalContext;
