import type { Framework } from './framework.ts';

export const createReactApp = {
  name: 'Create React App',
  script: { command: /\breact-scripts start/, port: 3000, readsPort: 'file', loader: 'next' },
} satisfies Framework;
