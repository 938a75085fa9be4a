import { join } from 'node:path';
import { readText } from '../system/files.ts';
import { type Framework, PORT_FLAG } from './framework.ts';

const MAKES_APP =
  /^\w+(?: *:[^=\n]+)? *= *(?:(?:flask\.)?Flask|(?:create|make)_app)\(|^def (?:create|make)_app\(/m;
const USES_FLASK = /\bflask\b/i;

export const flask = {
  name: 'Flask',
  language: 'python',
  script: {
    command: /flask(?: \S+)*? run\b/,
    port: 5000,
    portVariable: 'FLASK_RUN_PORT',
    // With python-dotenv it loads `.env` and `.flaskenv`.
    readsPort: 'file',
    portArguments: PORT_FLAG,
  },
  python: {
    runs: (call, context) =>
      /^(?:app|application|socketio|\w+_app\(\))\.run$/.test(call) && USES_FLASK.test(context),
    start({ code, path, manifest, folder }) {
      if (!MAKES_APP.test(code) || !USES_FLASK.test(code + manifest)) return;
      const isFound =
        /^(?:app|wsgi)\.py$/.test(path) || readText(join(folder, '.flaskenv'))?.includes('FLASK_APP');
      return ['flask', ...(isFound ? [] : ['--app', path.replace(/\/__init__\.py$/, '')]), 'run'];
    },
  },
} satisfies Framework;
