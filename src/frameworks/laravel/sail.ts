import { join } from 'node:path';
import { readText } from '../../system/files.ts';

const COMPOSE_FILES = ['compose.yaml', 'compose.yml', 'docker-compose.yml', 'docker-compose.yaml'];

/** What Sail's Compose file in a directory says. `undefined` when the directory has none. */
export function sailOf(directory: string): { image: string | undefined } | undefined {
  const text = COMPOSE_FILES.map((name) => readText(join(directory, name))).find(Boolean) ?? '';
  if (!/^[^#\n]*(?:LARAVEL_SAIL|laravel\/sail\/runtimes)/m.test(text)) return undefined;
  return { image: text.match(/^\s*image:\s*["']?(sail-[\w.]+\/app[\w:.-]*)/m)?.[1] };
}
