import { basename, dirname, join } from 'node:path';
import type { RequiredLine } from '../../env/plan/env-files.ts';
import type { SharedNotice } from '../../notices.ts';
import { type ComposeCall, type ComposeFiles, type ComposeModel, GUARD_PASS } from '../model.ts';
import { pinsVolume } from './override.ts';

/** A variable that is set while a script of this file runs. For other scripts the guard always applies. */
const RUNNER_VARIABLES: Record<string, string> = {
  'package.json': 'npm_lifecycle_event',
  Makefile: 'MAKELEVEL',
};

const ALWAYS_SET = 'PATH';

/** Scripts that would stop the main checkout's containers, or remove its volumes: Compose goes by name alone. */
function harmfulCalls(compose: ComposeFiles, model: ComposeModel | undefined): ComposeCall[] {
  const pins = model ? pinsVolume(model) : compose.pinsVolume;
  return compose.scripts.filter(
    (call) => call.namesProject || (pins && call.removesVolumes && call.files[0] === compose.files[0]),
  );
}

function guard(file: string, whileSet: string, message: string): RequiredLine {
  return {
    path: join(dirname(file), '.env'),
    name: `WT_COMPOSE_GUARD_${whileSet.toUpperCase()}`,
    raw: `"\${${whileSet}:+\${${GUARD_PASS}:?${message}}}"`,
  };
}

/** No override reaches these calls, but Compose does read the `.env` beside their file, and stops at a `${X:?}`. */
export function scriptGuards(compose: ComposeFiles, model: ComposeModel | undefined): RequiredLine[] {
  const forScript =
    'a script here could harm the stack of the main checkout. Run wt-env up to see the edit that it needs';
  const forStack =
    'this stack would use the named volumes of the main checkout. Remove their name keys, then run wt-env up';
  return [
    ...harmfulCalls(compose, model).map(({ file, files }) =>
      guard(files[0] ?? '', RUNNER_VARIABLES[basename(file)] ?? ALWAYS_SET, forScript),
    ),
    ...compose.others
      .filter((other) => other.pinsVolume)
      .map(({ path }) => guard(path, ALWAYS_SET, forStack)),
  ];
}

/**
 * Calls Compose through wt-env wherever that is installed, and as before elsewhere. If wt-env then fails, so does
 * the script: an override that is passed as `-f "$(…)"` would be empty instead, and Compose would go on without it.
 */
function editedCall({ file, command, isRunByYarn }: ComposeCall): string {
  // Yarn has a shell of its own, which lacks `command`.
  const isInstalled = isRunByYarn ? "sh -c 'command -v wt-env'" : 'command -v wt-env';
  const dollar = basename(file) === 'Makefile' ? '$$' : '$';
  return command.replace(
    /^\w+[ -]compose/,
    (program) => `${dollar}(${isInstalled} >/dev/null && echo wt-env compose || echo ${program})`,
  );
}

export function unsafeScripts(compose: ComposeFiles, model: ComposeModel): SharedNotice[] {
  const harmful = harmfulCalls(compose, model);
  const calls = new Map(
    [...compose.scripts, ...harmful].map((call) => [`${call.file} ${call.command}`, call]),
  );
  return [...calls.values()].map((call): SharedNotice => {
    const { file, command, files } = call;
    if (files[0] !== compose.files[0] && !call.namesProject)
      return { kind: 'other-stack', subject: files[0] ?? file };
    const asWritten = (text: string): string => (file.endsWith('.json') ? text.replaceAll('"', '\\"') : text);
    const edit = { file, from: asWritten(command), to: asWritten(editedCall(call)) };
    return { kind: 'compose-script', subject: file, detail: harmful.includes(call) ? file : undefined, edit };
  });
}
