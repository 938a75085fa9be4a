import { dirname } from 'node:path';
import { APP_FILES } from '../frameworks/detect-apps.ts';
import { SETTINGS_FILES } from '../frameworks/detect-settings.ts';
import { SCRIPT_FILES } from './compose/look/calls.ts';
import { isComposeFile } from './compose/look/files.ts';
import { envMode, isEnvFile } from './env/file-names.ts';

/** The few tracked files that detection reads, out of what may be a hundred thousand. */
export interface ProjectFiles {
  envFiles: string[];
  project: string[];
  composeFiles: string[];
  scripts: string[];
  /** Where Prisma resolves a relative `file:` URL: beside its config if it has one, else beside its schema. */
  prismaDirectories: string[];
}

const PROJECT_FILES = new Set([...APP_FILES, ...SETTINGS_FILES]);

const SHELL_SCRIPT =
  /^(?:(?:bin|scripts?|tools|docker)\/)?[^/]+\.sh$|^(?:bin|scripts?)\/(?:dev|setup|start|up|down)$/;

/** Projects inside the project, which nobody starts with it. */
const ASIDE =
  /(?:^|\/)(?:_*fixtures?_*|testdata|examples?|samples?|templates?|playgrounds?|node_modules|vendor|third[-_]party)\//i;

export function findProjectFiles(paths: string[]): ProjectFiles {
  const found: ProjectFiles = {
    envFiles: [],
    project: [],
    composeFiles: [],
    scripts: [],
    prismaDirectories: [],
  };
  for (const path of paths) {
    const name = path.slice(path.lastIndexOf('/') + 1);
    if (SCRIPT_FILES.includes(name) || SHELL_SCRIPT.test(path)) found.scripts.push(path);
    if (PROJECT_FILES.has(name)) found.project.push(path);
    else if (isComposeFile(name)) found.composeFiles.push(path);
    else if (name === 'schema.prisma') found.prismaDirectories.push(dirname(path));
    else if (name === 'prisma.config.ts') found.prismaDirectories.unshift(dirname(path));
    else if (name.includes('env') && isEnvFile(path) && envMode(path) !== 'production')
      found.envFiles.push(path);
  }
  const wanted = (list: string[]): string[] => list.filter((path) => !ASIDE.test(path));
  return {
    envFiles: wanted(found.envFiles),
    project: wanted(found.project),
    composeFiles: wanted(found.composeFiles),
    scripts: wanted(found.scripts),
    prismaDirectories: wanted(found.prismaDirectories),
  };
}
