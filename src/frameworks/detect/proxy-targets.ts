import { dirname } from 'node:path';
import type { ConfigReader } from '../framework.ts';
import { defaultsFile } from './config-files.ts';
import { codeOf } from './fixed-port.ts';

const PROXY_TARGET =
  /(?:\btarget|\bdestination|["'])\s*:\s*(?:process\.)?env\.(\w+)\s*(?:\?\?|\|\|)\s*(["'`])((?:http|ws)s?:\/\/(?:localhost|127\.0\.0\.1):\d+[^"'`\n]*)\2/g;

/** A proxy's target that is a variable's default, as in `process.env.API_URL ?? 'http://localhost:4000'`. */
export const readProxyTargets: ConfigReader = (text, path, { envFiles }) => {
  for (const [, variable = '', , url] of codeOf(text).matchAll(PROXY_TARGET))
    envFiles.push(defaultsFile(path, { [variable]: url }, dirname(path)));
};
