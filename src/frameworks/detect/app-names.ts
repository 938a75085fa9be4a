import { basename } from 'node:path';
import type { App } from '../framework.ts';

/** Lower case and without `:`, so that in a report no name is taken for a variable or a container's port. */
const plain = (text: string): string => text.toLowerCase().replace(/[^\p{L}\d./_-]+/gu, '-');

/** Names each app after its directory. Where that does not tell it apart, its own word from the scripts does. */
export function withNames(apps: App[]): App[] {
  const count = (keys: string[]): Map<string, number> =>
    keys.reduce((counts, key) => counts.set(key, (counts.get(key) ?? 0) + 1), new Map<string, number>());
  const inDirectory = count(apps.filter((app) => !app.isOnRequest).map(({ directory }) => directory));
  const choices = apps.map(({ directory, name, isOnRequest }) => {
    const isAlone = inDirectory.get(directory) === 1 && !isOnRequest;
    if (directory === '.') return [plain(name), plain(name)];
    return (isAlone ? [basename(directory), directory] : [name, `${basename(directory)}/${name}`]).map(plain);
  });
  const short = count(choices.map(([name = '']) => name));
  const taken = new Map<string, number>();
  return apps.map((app, index) => {
    const [first = '', second = ''] = choices[index] ?? [];
    const name = short.get(first) === 1 ? first : second;
    const number = (taken.get(name) ?? 0) + 1;
    taken.set(name, number);
    return { ...app, name: number === 1 ? name : `${name}-${number}` };
  });
}
