import { runBackgroundJob } from '../commands/background.ts';

await runBackgroundJob(JSON.parse(process.argv[2] ?? ''));
