import { type Framework, PORT_FLAG } from './framework.ts';

const MAKES_APP =
  /^(\w+)(?: *:[^=\n]+)? *= *(?:\w+\.)?(FastAPI|Starlette|Litestar|(?:create|get|make)_app\w*)\(/m;
/** `fastapi dev` needs these extras, and finds only these files by itself. */
const HAS_COMMAND = /fastapi(?:-cli|\[[^\]]*\b(?:standard|all)\b| *= *\{.*\b(?:standard|all)\b)/i;
const USUAL_FILE = /^(?:app\/)?(?:main|app|api)\.py$/;

/** With any other app that uvicorn serves. */
export const fastapi = {
  name: 'FastAPI',
  language: 'python',
  script: {
    command: /(?:uvicorn|fastapi (?:dev|run))\b/,
    port: 8000,
    // `fastapi dev` passes its own port on to uvicorn, so only an argument or the redirect moves both commands.
    readsPort: 'nowhere',
    portArguments: PORT_FLAG,
  },
  python: {
    runs: (call) => call === 'uvicorn.run',
    start({ code, path, module, manifest }) {
      const [, name, maker = ''] = code.match(MAKES_APP) ?? [];
      const isFactory = maker.includes('_');
      if (!name || (isFactory && !/fastapi/i.test(/\bflask\b/.test(code) ? '' : code + manifest))) return;
      if (HAS_COMMAND.test(manifest)) return ['fastapi', 'dev', ...(USUAL_FILE.test(path) ? [] : [path])];
      return [
        'uvicorn',
        `${module}:${name}`,
        '--reload',
        ...(path.startsWith('src/') ? ['--app-dir', 'src'] : []),
      ];
    },
  },
} satisfies Framework;
