import type { Framework } from './framework.ts';

export const gunicorn = {
  name: 'Gunicorn',
  language: 'python',
  script: {
    command: /gunicorn\b/,
    port: 8000,
    readsPort: 'environment',
    portFiles: ['gunicorn.conf.py'],
    readPort: (text) => Number(text.match(/^bind\b.*:(\d+)["']/m)?.[1]) || undefined,
  },
} satisfies Framework;
