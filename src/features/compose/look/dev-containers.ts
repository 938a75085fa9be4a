import { dirname, join } from 'node:path';
import type { ComposeReader } from './files.ts';

export const DEV_CONTAINER_CONFIG = /^(?:\.devcontainer\/(?:[^/]+\/)?|\.)devcontainer\.json$/;

export const isInDevContainerFolder = (path: string): boolean => /(?:^|\/)\.devcontainer\//.test(path);

/** The Compose files of each dev container that has some. */
export async function devContainerFiles(read: ComposeReader, configs: string[]): Promise<string[][]> {
  const withFiles = configs.filter((path) => read(path)?.includes('dockerComposeFile'));
  if (withFiles.length === 0) return [];
  // The package's main file is a UMD build, whose `require` calls a bundler cannot follow.
  const { parse } = await import('jsonc-parser/lib/esm/main.js');
  return withFiles
    .map((path) =>
      [parse(read(path) ?? '')?.dockerComposeFile]
        .flat()
        .flatMap((file) => (typeof file === 'string' ? join(dirname(path), file) : [])),
    )
    .filter((files) => files.length > 0 && files.every(read));
}
