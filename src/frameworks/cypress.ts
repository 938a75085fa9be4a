import { dirname } from 'node:path';
import { LOCAL_HOST } from '../shared/local-host.ts';
import { defaultsFile } from './detect/config-files.ts';
import { codeOf } from './detect/fixed-port.ts';
import { type ConfigReader, configFilesOf, type Framework } from './framework.ts';

/** It beats `baseUrl` in the config file. Component tests ignore both. */
export const BASE_URL_VARIABLE = 'CYPRESS_BASE_URL';
export const CYPRESS_CONFIGS = [...configFilesOf('cypress'), 'cypress.json'];

/** What comes before the URL in `baseUrl: '…'` and `baseUrl: process.env.BASE_URL || '…'`. */
export const BASE_URL_LEAD = String.raw`\bbaseUrl["']?\s*:\s*(?:[\w.]+\s*(?:\|\||\?\?)\s*)*["'\x60]`;
const BASE_URL = new RegExp(
  String.raw`${BASE_URL_LEAD}(https?://(?:${LOCAL_HOST}):\d+[^\s$"'\x60]*)["'\x60]`,
  'g',
);

const read: ConfigReader = (text, path, { envFiles }) => {
  const code = codeOf(text);
  const [url, ...others] = new Set([...code.matchAll(BASE_URL)].map((match) => match[1]));
  // Of several, the config picks one as it runs. The scan names them.
  if (url && others.length === 0)
    envFiles.push({
      ...defaultsFile(path, { [BASE_URL_VARIABLE]: url }, dirname(path)),
      isOnlyExported: true,
    });
};

export const cypress = {
  name: 'Cypress',
  configFiles: [{ endings: CYPRESS_CONFIGS, read }],
} satisfies Framework;
