import { runBackgroundJob } from '../commands/background.ts';

void runBackgroundJob(JSON.parse(process.argv[2] ?? ''));
