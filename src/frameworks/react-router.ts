import type { Framework } from './framework.ts';
import { vite } from './vite.ts';

export const reactRouter = {
  name: 'React Router',
  script: { ...vite.script, command: /\b(?:react-router dev|remix vite:dev)/ },
  template: vite.template,
} satisfies Framework;
