import { dirname, join, relative, resolve } from 'node:path';
import { OWN_LABEL } from '../../features/compose/docker/containers.ts';
import { devContainerFiles } from '../../features/compose/look/dev-containers.ts';
import { gitLinkOf } from '../../features/compose/look.ts';
import { repositoryMounts } from '../../features/compose/plan/git-mounts.ts';
import { PROJECT } from '../../features/compose/plan/projects.ts';
import { readerIn } from '../../features/compose/route/call.ts';
import { stackOfCall } from '../../features/compose/route/isolate.ts';
import { realPath } from '../../system/files.ts';
import { lookAround, recordEngine, worktreeAt } from './worktree.ts';

function optionOf(args: string[], name: string): string | undefined {
  const index = args.indexOf(name);
  return index < 0
    ? args.find((word) => word.startsWith(`${name}=`))?.slice(name.length + 1)
    : args[index + 1];
}

/**
 * The variables for the Dev Containers CLI. It finds its container by the project's name, which it takes from the
 * environment or the workspace's `.env`. Both hold the first stack's, and the dev container may be another.
 */
export async function routeDevContainer(args: string[]): Promise<Record<string, string>> {
  const workspace = realPath(resolve(optionOf(args, '--workspace-folder') ?? '.'));
  const found = await worktreeAt([workspace]);
  if (!found) return {};
  const { root } = found.checkout;
  const stated = optionOf(args, '--override-config') ?? optionOf(args, '--config');
  const configs = stated
    ? [realPath(resolve(stated))]
    : ['.devcontainer/devcontainer.json', '.devcontainer.json'].map((name) => join(workspace, name));
  const [files] = await devContainerFiles(
    readerIn(root),
    configs.map((path) => relative(root, path)),
  );
  const round = files && (await lookAround(found.checkout, found.journal));
  if (!round?.config.compose || !files) return {};
  const known = round.facts.compose.stacks.find(({ compose }) => compose.files.join() === files.join());
  const call = { files, directory: dirname(files[0] ?? ''), envFiles: [], name: undefined };
  return { [PROJECT]: (known ?? (await stackOfCall(round, call))).project };
}

/** Docker reads `--mount` as a line of CSV. */
const asField = (text: string): string => `"${text.replaceAll('"', '""')}"`;

/** A dev container without Compose comes from `docker run`. It gets the repository, and a label for teardown. */
export async function routeDevContainerRun(args: string[]): Promise<string[]> {
  const folder = optionOf(
    args.filter((word) => word.includes('=')),
    'devcontainer.local_folder',
  );
  const found = folder && (await worktreeAt([folder]));
  if (!found) return args;
  const { checkout, journal } = found;
  const round = await lookAround(checkout, journal);
  if (round.config.compose === false || !(await recordEngine(checkout, round))) return args;
  const given = args
    .filter((_word, index) => args[index - 1] === '--mount')
    .map((mount) =>
      ['source|src', 'target|dst|destination'].map(
        (key) => mount.match(`(?:^|,)"?(?:${key})=([^,"]+)`)?.[1] ?? '',
      ),
    );
  const inside = given.find(([source]) => source && realPath(source) === checkout.root)?.[1];
  const link = gitLinkOf(checkout.root);
  const mounts = (link && inside ? repositoryMounts(checkout.root, inside, link) : [])
    .filter(({ target }) => !given.some(([, taken]) => taken === target))
    .map(({ source, target, read_only }) => [
      'type=bind',
      `source=${source}`,
      `target=${target}`,
      ...(read_only ? ['readonly'] : []),
    ])
    .flatMap((fields) => ['--mount', fields.map(asField).join(',')]);
  return ['run', '--label', `${OWN_LABEL}=${round.facts.compose.project}`, ...mounts, ...args.slice(1)];
}
