import { dirname } from 'node:path';
import type { ConfigReader } from '../framework.ts';
import { defaultsFile } from './config-files.ts';

const PROXY_TARGET =
  /(?:\btarget|\bdestination|["'])\s*:\s*(?:(?:process\.)?env\.(\w+)\s*(?:\?\?|\|\|)\s*)?((["'`])((?:http|ws)s?:\/\/(?:localhost|127\.0\.0\.1):(\d+))([^"'`\n]*)\3)/g;

/** A dev server that proxies to a fixed port would send the worktree's requests to the main checkout. */
export const readProxyTargets: ConfigReader = (text, path, { envFiles, hardCoded }) => {
  const directory = dirname(path);
  const code = text.replace(/^\s*\/\/.*/gm, '');
  for (const [, variable, from = '', , origin = '', port, rest] of code.matchAll(PROXY_TARGET)) {
    if (variable) envFiles.push(defaultsFile(path, { [variable]: origin + rest }, directory));
    else {
      // Each target needs a variable of its own.
      const earlier = hardCoded.filter(({ edit }) => edit?.file === path).length;
      const to = `process.env.PROXY${earlier === 0 ? '' : earlier + 1}_URL ?? ${from}`;
      const edit = rest?.includes('${') ? undefined : { file: path, from, to };
      hardCoded.push({ kind: 'local-service', subject: origin + rest, detail: port, edit, directory });
    }
  }
};
